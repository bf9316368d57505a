"""Draws panels of lines, with the cases that have no value in a strip above each."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Generic, Protocol, TypeVar

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plots import notes, style, text
from plots.chart import Chart, Panel
from plots.measures import Measure, Unit
from plots.page import COLUMN_GAP, Cell, Page
from plots.results import Case
from plots.scale import Scale

PLOT_HEIGHT = 2.3
STRIP_ROW = 0.16
WIDEST_STATUS = 0.72

X = TypeVar("X")


class HorizontalAxis(Protocol[X]):
    """Lengths are inches."""

    least_width: float
    depth: float

    @property
    def runs(self) -> Sequence[Sequence[X]]:
        """Every value, in the runs that a line may join."""

    def positions(self, width: float) -> dict[X, float]: ...

    def mark(self, axes: Axes, width: float, starts_row: bool) -> None: ...


@dataclass(frozen=True)
class Series(Generic[X]):
    label: str
    look: style.Look
    # Its place in the legend.
    rank: tuple[int, ...]
    cases: Mapping[X, Case]
    # A baseline is carried across the panel.
    is_baseline: bool = False


def figure(
    chart: Chart,
    title: str,
    axis: HorizontalAxis[X],
    series_of: Callable[[Panel], list[Series[X]]],
    own_notes: Sequence[str],
    series_noun: str,
) -> Figure:
    series = [sorted(series_of(panel), key=lambda each: each.rank) for panel in chart.panels]
    gaps = [
        [each for each in own if _without_value(each, panel.measure)]
        for panel, own in zip(chart.panels, series, strict=True)
    ]
    strip_rows = max(map(len, gaps))
    strip_height = STRIP_ROW * strip_rows + 0.06 if strip_rows else 0
    is_wide = any(panel.measure.unit in (Unit.PER_SECOND, Unit.BYTES) for panel in chart.panels)
    left = text.scaled(0.87 if is_wide else 0.72) + 0.05 * chart.is_column
    gap = left - 0.1 if chart.has_scale_per_backend else COLUMN_GAP
    gap = left if _mixes_scales(chart) else gap
    cell = Cell(axis.least_width, text.scaled(PLOT_HEIGHT) + strip_height, left, axis.depth, gap)
    page = Page(chart, cell)
    places = axis.positions(page.panel_width)
    statuses, status_notes = _status_labels(
        chart, sorted(places.values()), page.panel_width, series_noun
    )
    entries = {each.rank: each for own in series for each in own}
    legend = [each.look.line([], [], each.label) for _, each in sorted(entries.items())]

    slots = page.compose(title, legend, [*status_notes, *own_notes])
    for slot, own, own_gaps in zip(slots, series, gaps, strict=True):
        axes, measure = slot.axes, slot.panel.measure
        if strip_rows:
            strip = _split_off_strip(axes, strip_height / cell.height, strip_rows)
            strip.set_xlim(0, page.panel_width)
            _draw_statuses(strip, own_gaps, measure, places, statuses)
        _mark_scale(axes, chart, slot.panel, slot.starts_row)
        axis.mark(axes, page.panel_width, slot.starts_row)
        for each in own:
            _draw_series(axes, each, measure, axis.runs, places)
    return page.figure


def _mark_scale(axes: Axes, chart: Chart, panel: Panel, starts_row: bool) -> None:
    measure, per_backend = panel.measure, chart.has_scale_per_backend
    values = [
        value
        for other in chart.panels
        if other.measure.scale_key == measure.scale_key
        and (not per_backend or other.cases[0].backend == panel.cases[0].backend)
        for case in other.cases
        if (value := other.measure.of(case)) is not None
    ]
    Scale(measure.unit, values, spare=0.05).upright(axes, text.scaled(PLOT_HEIGHT))
    is_named = starts_row or _mixes_scales(chart)
    axes.tick_params(axis="y", labelleft=(is_named or per_backend) and bool(values))
    if is_named:
        axes.set_ylabel(measure.axis_label)


def _mixes_scales(chart: Chart) -> bool:
    return any(len({panel.measure.scale_key for panel in row.panels}) > 1 for row in chart.rows)


def _draw_series(
    axes: Axes,
    series: Series[X],
    measure: Measure,
    runs: Sequence[Sequence[X]],
    places: Mapping[X, float],
) -> None:
    look = series.look
    for run in runs:
        if own := [x for x in run if x in series.cases]:
            # NaN breaks the line, which would otherwise suggest a value for the failed case.
            found = (measure.of(series.cases[x]) for x in own)
            values = [math.nan if value is None else value for value in found]
            line = look.line([places[x] for x in own], values, series.label)
            # A zero lies on the panel's edge.
            line.set_clip_on(False)
            axes.add_line(line)
    for x, case in series.cases.items():
        value = measure.of(case)
        if value and series.is_baseline:
            axes.axhline(value, color=look.colour, linewidth=1, zorder=1.5)
        if value is not None and notes.marks(case):
            place = (places[x], value)
            # Hollow, and the mark in its colour, to tell it from its neighbours.
            axes.plot(*place, marker=look.marker, color=look.colour, mfc="white", ms=5, zorder=3)
            axes.annotate(
                notes.marks(case),
                place,
                xytext=(3, 0),
                textcoords="offset points",
                color=look.colour,
                weight="bold",
            )


def _status_size() -> float:
    return min(7.5, text.small())


def _without_value(series: Series[X], measure: Measure) -> dict[X, Case]:
    return {x: case for x, case in series.cases.items() if measure.of(case) is None}


def _status_labels(
    chart: Chart, places: Sequence[float], width: float, series_noun: str
) -> tuple[dict[str, str], list[str]]:
    """Whole words where they fit and letters where not, and the footnote that explains them."""
    reasons = sorted(
        {
            notes.why_absent(case, panel.measure)
            for panel in chart.panels
            for case in panel.cases
            if panel.measure.of(case) is None
        }
    )
    if not reasons:
        return {}, []
    note = f"Above a panel: cases that have no value, in a row for each {series_noun}"
    widest = max(text.width(reason, _status_size()) for reason in reasons)
    centres = [_centre(place, widest, width) for place in places]
    if widest <= min([WIDEST_STATUS, *(right - left - 0.04 for left, right in pairwise(centres))]):
        return {reason: reason for reason in reasons}, [note + "."]
    letters = {reason: notes.STATUS_LETTERS.get(reason, "?") for reason in reasons}
    key = ", ".join(f"{letter}:\N{NO-BREAK SPACE}{reason}" for reason, letter in letters.items())
    return letters, [f"{note} ({key})."]


def _centre(place: float, label_width: float, panel_width: float) -> float:
    half = label_width / 2 + 0.02
    return min(max(place, half), panel_width - half)


def _split_off_strip(axes: Axes, share: float, rows: int) -> Axes:
    """Takes the top of the panel, off the scale, for the statuses."""
    left, bottom, width, height = axes.get_position().bounds
    axes.set_position((left, bottom, width, height * (1 - share)))
    strip = axes.inset_axes((0, 1.025, 1, share / (1 - share) - 0.025))
    strip.set_ylim(rows - 0.5, -0.5)
    strip.set_axis_off()
    return strip


def _draw_statuses(
    strip: Axes,
    series: Sequence[Series[X]],
    measure: Measure,
    places: Mapping[X, float],
    labels: Mapping[str, str],
) -> None:
    for row, each in enumerate(series):
        look = each.look
        strip.axhspan(row - 0.45, row + 0.45, color=look.colour, alpha=0.15, linewidth=0)
        strip.plot(-0.11, row, marker=look.marker, color=look.colour, ms=5, clip_on=False)
        for x, case in _without_value(each, measure).items():
            label = labels[notes.why_absent(case, measure)]
            strip.text(
                _centre(places[x], text.width(label, _status_size()), strip.get_xlim()[1]),
                row,
                label,
                ha="center",
                va="center_baseline",
                size=_status_size(),
                color=notes.status_colour(case),
            )
