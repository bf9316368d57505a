"""Turns a chart into a figure, or into pages for a paper's column, and those into files."""

import gc
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from io import BytesIO

from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from plots.draw import curves, dots, line_figures, theme
from plots.draw.page import TooTallError
from plots.figures.chart import Chart, Row
from plots.figures.route_figures import SPLITS_IN_A_COLUMN, narrowed

FORMATS = ("png", "svg", "pdf")
# Any other kind is of backends: as lines if it has a parameter on its axis, else as dots.
_PAINTERS: dict[str, Callable[[Chart], Figure]] = {
    "verdicts": dots.verdicts,
    "splits": line_figures.of_splits,
    "work": line_figures.of_routes,
    "callback": line_figures.of_routes,
    "fragmentation-occupancy": dots.occupancy,
    **dict.fromkeys(curves.STEPS, curves.figure),
}
# A PDF places each glyph itself, and subsetting the tables for that takes as long as a figure.
getattr(subset.Options, "_drop_tables_default", []).extend(["GSUB", "GPOS", "GDEF", "MATH", "kern"])


def draw(chart: Chart) -> Figure:
    return _PAINTERS.get(chart.kind, line_figures.of_backends if chart.along else dots.values)(
        chart
    )


def column_pages(chart: Chart) -> Iterator[Figure]:
    """One panel across, on as many pages as it takes."""
    for part in narrowed(chart, SPLITS_IN_A_COLUMN) if chart.split_runs else [chart]:
        rows = [Row(row.heading, [each]) for row in part.rows for each in row.panels if each.cases]
        yield from _fitted(replace(part, rows=rows, is_column=True))


def _fitted(chart: Chart) -> Iterator[Figure]:
    rows = chart.rows

    def awkwardness(cut: int) -> tuple[bool, float]:
        """The best cut is between two headings, and near the middle."""
        return rows[cut].heading == rows[cut - 1].heading, abs(2 * cut - len(rows) - 0.5)

    try:
        yield draw(chart)
    except TooTallError:
        cut = min(range(1, len(rows)), key=awkwardness)
        yield from _fitted(replace(chart, rows=rows[:cut]))
        yield from _fitted(replace(chart, rows=rows[cut:]))


def render(chart: Chart, formats: Collection[str]) -> dict[str, bytes]:
    gc.collect()  # Earlier figures hold their pixels in cycles.
    files = {suffix: BytesIO() for suffix in FORMATS if suffix in formats}
    if files.keys() - {"pdf"}:
        with theme.applied():
            figure = draw(chart)
            if "png" in files:
                figure.savefig(files["png"], format="png")
            if "svg" in files:
                figure.savefig(files["svg"], format="svg", metadata={"Date": None})
    if "pdf" in files:
        with theme.applied(True), PdfPages(files["pdf"], metadata={"CreationDate": None}) as pdf:
            for page in column_pages(chart):
                pdf.savefig(page)
    return {suffix: file.getvalue() for suffix, file in files.items()}
