"""Turns a chart into a figure, or into pages for a paper's column, and those into files."""

import gc
from collections.abc import Callable, Collection, Iterator
from dataclasses import replace
from io import BytesIO

from fontTools import subset  # type: ignore[import-untyped]
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure

from plots.draw import dots, epochs, line_figures, theme
from plots.figures.chart import Chart, Row
from plots.figures.route_figures import SPLITS_IN_A_COLUMN, narrowed

FORMATS = ("png", "svg", "pdf")
CAPTIONS = "txt"
# Any other kind is of backends: as lines if it has a parameter on its axis, else as dots.
_PAINTERS: dict[str, Callable[[Chart], Figure]] = {
    "verdicts": dots.verdicts,
    "splits": line_figures.of_splits,
    "work": line_figures.of_routes,
    "callback": line_figures.of_routes,
    "fragmentation-occupancy": dots.occupancy,
    "reclaim-epochs": epochs.figure,
}
# A PDF places each glyph itself, and subsetting the tables for that takes as long as a figure.
getattr(subset.Options, "_drop_tables_default", []).extend(["GSUB", "GPOS", "GDEF", "MATH", "kern"])


def draw(chart: Chart) -> Figure:
    usual = line_figures.of_backends if chart.along else dots.values
    return _PAINTERS.get(chart.kind, usual)(chart)


def column_pages(chart: Chart) -> Iterator[Figure]:
    """A page for each panel. Its label is its caption."""
    for part in narrowed(chart, SPLITS_IN_A_COLUMN) if chart.split_runs else [chart]:
        for heading, panels in part.rows:
            for panel in (each for each in panels if each.cases):
                yield draw(replace(part, rows=[Row(heading, [panel])], is_column=True))


def batches(formats: Collection[str]) -> list[set[str]]:
    """The formats that share a drawing, in the order of their files."""
    return [batch for batch in (set(formats) - {"pdf"}, set(formats) & {"pdf"}) if batch]


def render(chart: Chart, formats: Collection[str]) -> dict[str, bytes]:
    gc.collect()  # Earlier figures hold their pixels in cycles.
    files = {suffix: BytesIO() for suffix in FORMATS if suffix in formats}
    if files.keys() - {"pdf"}:
        with theme.applied():
            figure = draw(chart)
            if "png" in files:
                # The usual level takes half as long again, and gives no smaller file.
                figure.savefig(files["png"], format="png", pil_kwargs={"compress_level": 3})
            if "svg" in files:
                figure.savefig(files["svg"], format="svg", metadata={"Date": None})
    if "pdf" in files:
        with theme.applied(True), PdfPages(files["pdf"], metadata={"CreationDate": None}) as pdf:
            captions = files[CAPTIONS] = BytesIO()
            for page in column_pages(chart):
                pdf.savefig(page)
                captions.write(f"Page {pdf.get_pagecount()}\n{page.get_label()}\n\n".encode())
                # A page is freed sooner while it is still in the processor's cache.
                del page
                gc.collect(0)
    return {suffix: file.getvalue() for suffix, file in files.items()}
