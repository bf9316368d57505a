"""Figures of the series that a case records: by cycle, by round and by epoch."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from plots import notes, style, text, words
from plots.chart import Chart, Panel
from plots.page import Cell, Page
from plots.scale import Scale

PLOT_HEIGHT = 1.9
MOST_MARKERS = 8
_EPOCH_LOOKS = {
    "total": style.Look(style.INK, ""),
    "live": style.Look("#0072b2", "", "--"),
    "limbo": style.Look("#d55e00", "", "-."),
}


@dataclass(frozen=True)
class Curve:
    label: str
    look: style.Look
    places: Sequence[float]
    values: Sequence[float]


@dataclass(frozen=True)
class Plot:
    """What a panel holds."""

    axis_name: str
    curves: Sequence[Curve]
    remark: str


def by_cycle(chart: Chart) -> Figure:
    return _figure(chart, lambda panel: _by_backend(chart, panel, "cycle", first=1))


def by_round(chart: Chart) -> Figure:
    return _figure(chart, lambda panel: _by_backend(chart, panel, "round", first=0))


def by_epoch(chart: Chart) -> Figure:
    return _figure(chart, _bytes_by_epoch)


def _by_backend(chart: Chart, panel: Panel, axis_name: str, first: int) -> Plot:
    cases = {case.backend: case for case in panel.cases}
    curves, remarks = [], []
    for backend in style.ordered(cases):
        case, label = cases[backend], chart.label(backend)
        values = case.series.get(panel.measure.key, ()) if case.is_ok else ()
        if values:
            places = range(first, first + len(values))
            curves.append(Curve(label, chart.looks[backend], places, values))
            remarks.append(notes.marks(case) and label + notes.marks(case))
        else:
            remarks.append(f"{label}: {notes.why_absent(case, panel.measure)}")
    return Plot(axis_name, curves, words.joined(*remarks))


def _bytes_by_epoch(panel: Panel) -> Plot:
    """An exhausted case is drawn too, since it shows how the heap ran out."""
    (case,) = panel.cases
    epochs = case.series.get("epoch", ())
    curves = [
        Curve(name, look, epochs, [value or math.nan for value in values])
        for name, look in _EPOCH_LOOKS.items()
        if (values := case.series.get(f"{name}_bytes", ())) and len(values) == len(epochs)
    ]
    remark = notes.marks(case) if case.is_ok and curves else notes.why_absent(case, panel.measure)
    return Plot("epoch", curves, remark)


def _figure(chart: Chart, plot_of: Callable[[Panel], Plot]) -> Figure:
    plots = [plot_of(panel) for panel in chart.panels]
    remarks = iter(plots)
    chart = chart.with_panels(
        lambda panel: replace(panel, title=words.joined(panel.title, next(remarks).remark))
    )
    height, left, below = map(text.scaled, (PLOT_HEIGHT, 0.85, 0.44))
    page = Page(chart, Cell(2.3, height, left, below))
    entries = {curve.label: curve for plot in plots for curve in plot.curves}
    legend = [_line(replace(curve, places=[], values=[]), 0) for curve in entries.values()]
    values = [value for plot in plots for curve in plot.curves for value in curve.values]
    values = [value for value in values if not math.isnan(value)]

    for slot, plot in zip(page.compose(chart.title, legend, chart.notes), plots, strict=True):
        axes, measure = slot.axes, slot.panel.measure
        Scale(measure.unit, values, spare=0.05).upright(axes, height)
        axes.tick_params(axis="y", labelleft=slot.starts_row and bool(values))
        if slot.starts_row:
            axes.set_ylabel(measure.axis_label)
        _draw(axes, plot)
    return page.figure


def _draw(axes: Axes, plot: Plot) -> None:
    axes.set_xlabel(plot.axis_name)
    if not plot.curves:
        axes.set_xticks([])
        return
    for index, curve in enumerate(plot.curves):
        axes.add_line(_line(curve, index))
    first = min(min(curve.places) for curve in plot.curves)
    last = max(max(curve.places) for curve in plot.curves)
    margin = 0.05 * (last - first) or 0.5
    axes.set_xlim(first - margin, last + margin)
    found = MaxNLocator(5, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10]).tick_values(
        first - margin, last + margin
    )
    ticks = [round(tick) for tick in found if first <= tick <= last]
    axes.set_xticks(ticks, [words.short_count(tick) for tick in ticks])


def _line(curve: Curve, index: int) -> Line2D:
    """Markers are staggered, so that lines that coincide all show."""
    stride = 1 + len(curve.values) // MOST_MARKERS
    return curve.look.line(curve.places, curve.values, curve.label, (index % stride, stride))
