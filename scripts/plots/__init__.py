"""Figures from results: `reader` reads cases, `charts` arranges them, `render` draws them."""
