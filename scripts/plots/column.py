"""Lays a chart out again for a paper's column: one panel across, on as many pages as it takes."""

from collections.abc import Callable, Iterator
from dataclasses import replace

from matplotlib.figure import Figure

from plots import route_charts
from plots.chart import Chart, Kind, Row
from plots.page import TooTallError

MOST_SPLITS = 9


def pages(chart: Chart, paint: Callable[[Chart], Figure]) -> Iterator[Figure]:
    parts = route_charts.narrowed(chart, MOST_SPLITS) if chart.kind is Kind.SPLITS else [chart]
    for part in parts:
        rows = [Row(row.heading, [each]) for row in part.rows for each in row.panels if each.cases]
        yield from _fitted(replace(part, rows=rows, is_column=True), paint)


def _fitted(chart: Chart, paint: Callable[[Chart], Figure]) -> Iterator[Figure]:
    rows = chart.rows

    def awkwardness(cut: int) -> tuple[bool, float]:
        """The best cut is between two headings, and near the middle."""
        return rows[cut].heading == rows[cut - 1].heading, abs(2 * cut - len(rows) - 0.5)

    try:
        yield paint(chart)
    except TooTallError:
        cut = min(range(1, len(rows)), key=awkwardness)
        yield from _fitted(replace(chart, rows=rows[:cut]), paint)
        yield from _fitted(replace(chart, rows=rows[cut:]), paint)
