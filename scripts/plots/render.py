"""Turns a chart into a figure, and a figure into the contents of files."""

import warnings
from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from io import BytesIO

import matplotlib.style
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from plots import column, curves, dots, line_figures, occupancy, style, text
from plots.chart import Chart, Kind

FORMATS = ("png", "svg", "pdf")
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
    "font.size": text.USUAL_BODY,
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


# Publishers refuse type below about 7 points, and Type 3 fonts.
_COLUMN_THEME = {
    "figure.titlesize": 9,
    "font.size": 7.5,
    "axes.labelsize": 7,
    "xtick.labelsize": 7,
    "ytick.labelsize": 7,
    "pdf.fonttype": 42,
}


@dataclass(frozen=True)
class Rendering:
    # Empty if there is only a PDF.
    title: str
    files: Mapping[str, bytes]


@contextmanager
def theme(is_column: bool = False) -> Iterator[None]:
    """Sets aside the user's matplotlibrc, since the layout depends on the fonts."""
    settings = {**_THEME, **(_COLUMN_THEME if is_column else {})}
    with matplotlib.style.context(["default", settings]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing from")
        yield


def render(chart: Chart, formats: Collection[str]) -> Rendering:
    files = {suffix: BytesIO() for suffix in FORMATS if suffix in formats}
    paint, title = PAINTERS[chart.kind], ""
    if files.keys() - {"pdf"}:
        with theme():
            figure = paint(chart)
            title = str(figure.get_label())
            if "png" in files:
                figure.savefig(files["png"], format="png")
            if "svg" in files:
                figure.savefig(files["svg"], format="svg", metadata={"Date": None})
    if "pdf" in files:
        with theme(is_column=True), PdfPages(files["pdf"], metadata={"CreationDate": None}) as pdf:
            for page in column.pages(chart, paint):
                pdf.savefig(page)
    return Rendering(title, {suffix: file.getvalue() for suffix, file in files.items()})
