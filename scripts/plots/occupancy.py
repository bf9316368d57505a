"""The map of the heap: a strip for each backend, dark where its live blocks lie."""

from matplotlib import colormaps
from matplotlib.figure import Figure
from matplotlib.patches import Patch, Rectangle

from plots import dots, notes, style, text, words
from plots.chart import Chart
from plots.page import Cell, Page

STRIP_WIDTH = 5.2
ROW_HEIGHT = 0.3
HALF_STRIP = 0.38
QUARTERS = (0, 0.25, 0.5, 0.75, 1)
_SHADES = colormaps["Blues"]


def figure(chart: Chart) -> Figure:
    page = Page(
        chart, Cell(STRIP_WIDTH, *dots.row_room(chart, ROW_HEIGHT), below=text.scaled(0.42))
    )
    legend = [
        Patch(facecolor=_SHADES(float(share)), edgecolor=style.MUTED, linewidth=0.5, label=label)
        for share in QUARTERS
        for label in [f"{words.percentage(share)} live"]
    ]
    for slot in page.compose(chart.title, legend, chart.notes):
        axes = slot.axes
        for row, case in dots.rows(chart, slot, lambda case: bool(case.series.get("occupancy"))):
            extent = (0, 1, row + HALF_STRIP, row - HALF_STRIP)
            shares = [case.series["occupancy"]]
            axes.imshow(
                shares, _SHADES, aspect="auto", interpolation="none", vmin=0, vmax=1, extent=extent
            )
            frame = Rectangle((0, row - HALF_STRIP), 1, 2 * HALF_STRIP, clip_on=False)
            frame.set(fill=False, edgecolor=style.MUTED, linewidth=0.5)
            axes.add_patch(frame)
            dots.label(axes, row, 1, notes.marks(case), offset=2)
        axes.set(xlim=(0, 1), xlabel="place in the address range")
        axes.set_xticks(QUARTERS, [words.percentage(share) for share in QUARTERS])
    return page.figure
