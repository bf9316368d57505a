"""Figures from results: `results` reads cases, `charts` arranges them, `render` draws them."""
