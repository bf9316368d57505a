"""Figures of time against a parameter, with a line for each backend."""

import math
from collections.abc import Mapping, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from plots import notes, style, text, time_axis, words
from plots.charts import Chart, Panel
from plots.page import Cell, Page
from plots.parameter_axis import PADDING, ParameterAxis
from plots.results import FLOOR, Backend, Case, Value

PANEL_WIDTH = 2.35
PLOT_HEIGHT = 2.3
STRIP_ROW = 0.16
TICK_ROOM = 0.22
STATUS_SIZE = 7.5


def against_parameter(chart: Chart) -> Figure:
    parameter = chart.kind.value
    axis = ParameterAxis(parameter, (case.params[parameter] for case in chart.cases))
    strip_rows = max(len(_backends_without_time(panel)) for panel in chart.panels)
    strip_height = STRIP_ROW * strip_rows + 0.06 if strip_rows else 0
    cell = Cell(PANEL_WIDTH + axis.width_apart, PLOT_HEIGHT + strip_height, 0.72, axis.depth)
    page = Page(chart, cell)
    places = axis.positions(page.panel_width)
    statuses, own_notes = _status_labels(chart, axis.closest_spacing(page.panel_width))
    if axis.width_apart:
        own_notes.append("Shaded: not on the scale. A range is a uniform mix of sizes.")
    times = [case.warm_us for case in chart.cases if case.warm_us]
    ends = time_axis.limits(times, spare=0.05)
    legend = [_line(backend, [], []) for backend in chart.backends]

    for slot in page.compose(f"Warm time against {parameter}", legend, own_notes):
        axes = slot.axes
        if strip_rows:
            strip = _split_off_strip(axes, strip_height / cell.height, strip_rows)
            strip.set_xlim(0, page.panel_width)
            _draw_statuses(strip, slot.panel, parameter, places, statuses)
        axes.set(yscale="log", ylim=ends)
        time_axis.mark(axes.yaxis, ends, PLOT_HEIGHT / TICK_ROOM, ends[1])
        axes.tick_params(axis="y", labelleft=slot.starts_row and bool(times))
        if slot.starts_row:
            axes.set_ylabel("time (log scale)")
        axis.mark(axes, page.panel_width)
        for backend in chart.backends:
            own = [case for case in slot.panel.cases if case.backend == backend]
            _draw_backend(axes, {case.params[parameter]: case for case in own}, axis, places)
    return page.figure


def _line(backend: Backend, places: Sequence[float], times: Sequence[float]) -> Line2D:
    look = style.look(backend)
    return Line2D(
        places,
        times,
        color=look.colour,
        marker=look.marker,
        markersize=5,
        linewidth=1.3,
        linestyle="--" if backend.name == FLOOR else "-",
        label=words.backend(backend),
    )


def _draw_backend(
    axes: Axes, cases: Mapping[Value, Case], axis: ParameterAxis, places: Mapping[Value, float]
) -> None:
    values = [value for value in places if value in cases]
    on_scale = [value for value in values if axis.is_on_scale(value)]
    for run in [on_scale, *([value] for value in values if not axis.is_on_scale(value))]:
        if run:
            # NaN breaks the line, which would otherwise suggest a time for the failed case.
            times = [cases[value].warm_us or math.nan for value in run]
            axes.add_line(_line(cases[run[0]].backend, [places[value] for value in run], times))
    for value, case in cases.items():
        if case.warm_us and notes.marks(case):
            place = (places[value], case.warm_us)
            # Hollow, and the mark in its colour, to tell it from its neighbours.
            look = style.look(case.backend)
            axes.plot(*place, marker=look.marker, color=look.colour, mfc="white", ms=5, zorder=3)
            axes.annotate(
                notes.marks(case),
                place,
                xytext=(3, 0),
                textcoords="offset points",
                color=look.colour,
                weight="bold",
            )


def _backends_without_time(panel: Panel) -> list[Backend]:
    backends = {case.backend for case in panel.cases if case.warm_us is None}
    return sorted(backends, key=style.backend_order)


def _status_labels(chart: Chart, spacing: float) -> tuple[dict[str, str], list[str]]:
    """Whole words where they fit and letters where not, and the footnote that explains them."""
    reasons = sorted({notes.why_no_time(case) for case in chart.cases if case.warm_us is None})
    if not reasons:
        return {}, []
    note = "Above a panel: cases that have no time, in a row for each backend"
    room = min(spacing - 0.04, 3 * PADDING)
    if all(text.width(reason, STATUS_SIZE) <= room for reason in reasons):
        return {reason: reason for reason in reasons}, [note + "."]
    letters = {reason: notes.STATUS_LETTERS.get(reason, "?") for reason in reasons}
    key = ", ".join(f"{letter}:\N{NO-BREAK SPACE}{reason}" for reason, letter in letters.items())
    return letters, [f"{note} ({key})."]


def _split_off_strip(axes: Axes, share: float, rows: int) -> Axes:
    """Takes the top of the panel, off the time scale, for the statuses."""
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, width, height * (1 - share)))
    strip = axes.inset_axes((0, 1.025, 1, share / (1 - share) - 0.025))
    strip.set_ylim(rows - 0.5, -0.5)
    strip.set_axis_off()
    return strip


def _draw_statuses(
    strip: Axes,
    panel: Panel,
    parameter: str,
    places: Mapping[Value, float],
    labels: Mapping[str, str],
) -> None:
    for row, backend in enumerate(_backends_without_time(panel)):
        look = style.look(backend)
        strip.axhspan(row - 0.45, row + 0.45, color=look.colour, alpha=0.15, linewidth=0)
        strip.plot(-0.11, row, marker=look.marker, color=look.colour, ms=5, clip_on=False)
        for case in panel.cases:
            if case.backend == backend and case.warm_us is None:
                label = labels[notes.why_no_time(case)]
                half = text.width(label, STATUS_SIZE) / 2 + 0.02
                centre = min(max(places[case.params[parameter]], half), strip.get_xlim()[1] - half)
                colour = notes.status_colour(case)
                strip.text(
                    centre,
                    row,
                    label,
                    ha="center",
                    va="center_baseline",
                    size=STATUS_SIZE,
                    color=colour,
                )
