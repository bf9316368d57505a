"""Figures of the series that a case records: by cycle, by round and by epoch."""

import math
from collections.abc import Sequence

from matplotlib.figure import Figure

from plots import labels, notes, style
from plots.draw import theme
from plots.draw.axes import SCALE_WIDTH, mark_values
from plots.draw.lines import line
from plots.draw.page import Page
from plots.figures.chart import Chart, Panel

MOST_MARKERS = 8
# What the horizontal axis of each kind of figure counts.
STEPS = {"capacity-cycles": "cycle", "fragmentation-rounds": "round", "reclaim-epochs": "epoch"}
# The arguments of `line`.
Curve = tuple[str, style.Look, Sequence[float], Sequence[float]]


def figure(chart: Chart) -> Figure:
    step = STEPS[chart.kind]
    plots: list[list[Curve]] = []

    def with_remarks(panel: Panel) -> Panel:
        curves, remarks = _by_epoch(panel) if step == "epoch" else _by_backend(chart, panel, step)
        plots.append(curves)
        return panel._replace(title=labels.joined(panel.title, *remarks))

    page = Page(chart.with_panels(with_remarks), SCALE_WIDTH, theme.lines(4.6))
    looks = {label: look for curves in plots for label, look, _, _ in curves}
    values = [y for curves in plots for *_, ys in curves for y in ys if not math.isnan(y)]
    legend = [line(label, look, [], []) for label, look in looks.items()]
    slots = page.panels(theme.lines(12.7), legend, chart.notes)
    for (panel, axes, starts_row), curves in zip(slots, plots, strict=True):
        axes.tick_params(axis="y", labelleft=starts_row)
        mark_values(axes.yaxis, panel.measure, values, most_ticks=9)
        axes.yaxis.label.set_visible(starts_row)
        axes.set_xlabel(step)
        for index, curve in enumerate(curves):
            # Markers are staggered, so that lines that coincide all show.
            stride = 1 + len(curve[-1]) // MOST_MARKERS
            axes.add_line(line(*curve)).set_markevery((index % stride, stride))
        axes.autoscale(axis="x")
        axes.locator_params("x", nbins=4, integer=True, min_n_ticks=1, steps=[1, 2, 5, 10])
        axes.xaxis.set_major_formatter(lambda x, _: labels.short_count(round(x)))
        axes.tick_params(axis="x", bottom=bool(curves), labelbottom=bool(curves))
    return page.figure


def _by_backend(chart: Chart, panel: Panel, step: str) -> tuple[list[Curve], list[str]]:
    cases = {case.backend: case for case in panel.cases}
    first = 1 if step == "cycle" else 0
    curves, remarks = list[Curve](), []
    for backend in style.ordered(cases):
        case, label = cases[backend], chart.label(backend)
        if case.is_ok and (values := case.series.get(panel.measure.key)):
            curves.append((label, chart.looks[backend], range(first, first + len(values)), values))
            remarks.append(notes.marks(case) and label + notes.marks(case))
        else:
            remarks.append(f"{label}: {notes.why_absent(case, panel.measure)}")
    return curves, remarks


def _by_epoch(panel: Panel) -> tuple[list[Curve], list[str]]:
    """An exhausted case is drawn too, since it shows how the heap ran out."""
    (case,) = panel.cases
    epochs = case.series.get("epoch", ())
    curves: list[Curve] = [
        (name, look, epochs, [value or math.nan for value in values])
        for name, look in style.EPOCH_LOOKS.items()
        if (values := case.series.get(f"{name}_bytes", ())) and len(values) == len(epochs)
    ]
    is_drawn = case.is_ok and curves
    return curves, [notes.marks(case) if is_drawn else notes.why_absent(case, panel.measure)]
