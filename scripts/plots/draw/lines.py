"""Draws panels of lines, with the cases that have no value in a strip above each."""

import math
from collections.abc import Callable, Hashable, Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.transforms import blended_transform_factory

from plots import notes, style
from plots.draw import theme
from plots.draw.axes import Horizontal, mark_intervals, mark_values
from plots.draw.page import Page
from plots.figures.chart import Chart, Panel
from plots.measures import Measure
from plots.model import Case

STRIP_ROW = 0.16
STATUS_SIZE = 7
# Any other status goes by its first letter.
_LETTERS = {"crashed": "X", "out-of-memory": "M", "zero": "0", "no baseline": "B"}

# Its place on the axis, its text and its case.
Status = tuple[Hashable, str, Case]


class Series(NamedTuple):
    label: str
    look: style.Look
    # Its place in the legend.
    rank: tuple[int, ...]
    cases: Mapping[Hashable, Case]
    # A level line is carried across the panel.
    is_level: bool = False
    # What it shows, if not the panel's measure.
    measure: Measure | None = None


def line(label: str, look: style.Look, xs: Sequence[float], ys: Sequence[float]) -> Line2D:
    """Not clipped, since a zero lies on the panel's edge."""
    return Line2D(xs, ys, label=label, ms=5, linewidth=1.3, clip_on=False, **look._asdict())


def figure(chart: Chart, axis: Horizontal, series_of: Callable[[Panel], list[Series]]) -> Figure:
    series = [sorted(series_of(panel), key=lambda each: each.rank) for panel in chart.panels]
    failing = [
        [each for each in own if not all(map(panel.measure.has, each.cases.values()))]
        for panel, own in zip(chart.panels, series, strict=True)
    ]
    strip_rows = max(map(len, failing))
    per_backend = chart.has_scale_per_backend
    scales = ({(p.measure.scale_key, p.measure.label) for p in row.panels} for row in chart.rows)
    mixes_scales = any(len(own) > 1 for own in scales)
    left = theme.lines(4.4)
    page = Page(chart, axis.width, left, left if mixes_scales or per_backend else 0.3)
    statuses, status_note = _status_letters(chart)
    entries = {each.rank: each for own in series for each in own}
    legend = [line(each.label, each.look, [], []) for _, each in sorted(entries.items())]

    height = theme.lines(12.5) + axis.depth
    slots = page.panels(height, legend, [status_note, *chart.notes], STRIP_ROW * strip_rows)
    for (panel, axes, starts_row), own, failed in zip(slots, series, failing, strict=True):
        measure = panel.measure
        values = [
            value
            for other in chart.panels
            if other.measure.scale_key == measure.scale_key
            and (not per_backend or other.cases[0].backend == panel.cases[0].backend)
            for case in other.cases
            for value in other.measure.extent(case)
        ]
        axes.tick_params(axis="y", labelleft=starts_row or mixes_scales or per_backend)
        mark_values(axes.yaxis, measure, values, most_ticks=10)
        axes.yaxis.label.set_visible(starts_row or mixes_scales)
        axis.mark(axes, page.panel_width, starts_row)
        for each in own:
            _draw_series(axes, axis, each, each.measure or measure)
        for row, each in enumerate(failed):
            absent = ((x, case) for x, case in each.cases.items() if not measure.has(case))
            words = [(x, statuses[notes.why_absent(case, measure)], case) for x, case in absent]
            _draw_statuses(page, axes, axis, strip_rows - row, each.look, words)
    return page.figure


def _draw_series(axes: Axes, axis: Horizontal, series: Series, measure: Measure) -> None:
    colour, marker, _ = series.look
    for run in axis.runs:
        if own := [x for x in run if x in series.cases]:
            # NaN breaks the line, which would otherwise suggest a value for the failed case.
            found = (measure.of(series.cases[x]) for x in own)
            values = [math.nan if value is None else value for value in found]
            axes.add_artist(line(series.label, series.look, [axis.places[x] for x in own], values))
    drawn = {axis.places[x]: case for x, case in series.cases.items() if measure.has(case)}
    mark_intervals(axes.yaxis, colour, {x: measure.interval(case) for x, case in drawn.items()})
    for x, case in series.cases.items():
        value = measure.of(case)
        if value and series.is_level:
            axes.axhline(value, color=colour, linewidth=1, zorder=1.5)
        if value is not None and notes.marks(case):
            place = (axis.places[x], value)
            # Hollow, and the mark in its colour, to tell it from its neighbours.
            axes.plot(*place, marker=marker, color=colour, mfc="white", ms=5, zorder=3)
            mark = axes.annotate(notes.marks(case), place, (3, 0), textcoords="offset points")
            mark.set(color=colour, weight="bold")


def _status_letters(chart: Chart) -> tuple[dict[str, str], str]:
    """By the reason that a case has no value, and the footnote that explains them."""
    absent = ((c, measure) for _, own, measure in chart.panels for c in own if not measure.has(c))
    reasons = sorted({notes.why_absent(*each) for each in absent})
    letters = {reason: _LETTERS.get(reason, reason[:1].upper()) for reason in reasons}
    key = ", ".join(f"{letter}:\N{NO-BREAK SPACE}{reason}" for reason, letter in letters.items())
    return letters, key and f"Above a panel: cases with no value, in a row for each line ({key})."


def _draw_statuses(
    page: Page, axes: Axes, axis: Horizontal, row: int, look: style.Look, words: Sequence[Status]
) -> None:
    """In a row of the strip, counted from 1 at the top of the panel."""
    figure, y, above = page.figure, (row - 0.35) * STRIP_ROW, page.inches_from(axes.transAxes)
    strip = blended_transform_factory(axes.transData, above)
    band = Rectangle((0, y - 0.45 * STRIP_ROW), axis.width, 0.9 * STRIP_ROW, transform=strip)
    figure.add_artist(band).set(color=look.color, alpha=0.15, linewidth=0)
    figure.add_artist(line("", look, [-0.11], [y])).set_transform(above)
    for x, word, case in words:
        status = figure.text(axis.places[x], y, word, transform=strip, size=STATUS_SIZE)
        status.set(ha="center", va="center_baseline", color=notes.status_colour(case))
