"""Turns a chart into a figure, and a figure into files."""

import warnings
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path

import matplotlib.style
from matplotlib.figure import Figure

from plots import curves, dots, line_figures, occupancy, style
from plots.chart import Chart, Kind

PAINTERS: dict[Kind, Callable[[Chart], Figure]] = {
    Kind.COMPARISON: dots.comparison,
    Kind.COLD_WARM: dots.cold_against_warm,
    Kind.SIZE: line_figures.backends_against_parameter,
    Kind.THREADS: line_figures.backends_against_parameter,
    Kind.SPLITS: line_figures.rate_over_splits,
    Kind.WORK: line_figures.time_against_work,
    Kind.CALLBACK: line_figures.callback_against_threads,
    Kind.LATENCY: dots.by_measure,
    Kind.LATENCY_FILL: line_figures.backends_against_fill,
    Kind.CAPACITY: dots.by_measure,
    Kind.CAPACITY_SIZE: line_figures.backends_against_parameter,
    Kind.CAPACITY_CYCLES: curves.by_cycle,
    Kind.FRAGMENTATION: dots.by_measure,
    Kind.FRAGMENTATION_ROUNDS: curves.by_round,
    Kind.OCCUPANCY: occupancy.figure,
    Kind.PARTICLES: dots.by_measure,
    Kind.OUTPUT: dots.by_measure,
    Kind.GRAPH: dots.by_measure,
    Kind.RECLAIM: dots.by_measure,
    Kind.RECLAIM_EPOCHS: curves.by_epoch,
    Kind.STAGING: dots.by_measure,
    Kind.STAGING_TILES: line_figures.backends_against_parameter,
}

_THEME = {
    # Names come from the results file, where `$` is no formula.
    "text.parse_math": False,
    "text.hinting": "no_hinting",
    "text.color": style.INK,
    "figure.titlesize": 13,
    "font.size": 9.5,
    "axes.axisbelow": True,
    "axes.edgecolor": style.MUTED,
    "axes.labelcolor": style.MUTED,
    "axes.labelpad": 3,
    "axes.labelsize": 8.5,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "xtick.color": style.MUTED,
    "xtick.labelcolor": style.INK,
    "xtick.labelsize": 8.5,
    "ytick.color": style.MUTED,
    "ytick.labelcolor": style.INK,
    "ytick.labelsize": 8.5,
    "legend.borderaxespad": 0,
    "legend.borderpad": 0,
    "legend.columnspacing": 1.6,
    "legend.frameon": False,
    "legend.handlelength": 2.4,
    "legend.labelspacing": 0.4,
    "savefig.dpi": 200,
    # With no date either, the same results give the same files.
    "svg.hashsalt": "gpumalloc",
}


@contextmanager
def theme() -> Iterator[None]:
    """Sets aside the user's matplotlibrc, since the layout depends on the fonts."""
    with matplotlib.style.context(["default", _THEME]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def write(chart: Chart, directory: Path) -> list[Path]:
    png, svg = (directory / f"{chart.name}.{suffix}" for suffix in ("png", "svg"))
    with theme():
        figure = PAINTERS[chart.kind](chart)
        figure.savefig(png)
        figure.savefig(svg, metadata={"Date": None})
    return [png, svg]
