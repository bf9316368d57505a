"""Bounds the time spent drawing a large sweep, which grows with its panels."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, zip_longest

from plots.figures.chart import Chart
from plots.figures.charts import KINDS
from plots.figures.route_figures import SPLITS_IN_A_COLUMN
from plots.settings import grouped

# Up to this many cases get every figure.
MOST_CASES = 2000
MOST_PANELS = 112
# A figure costs about as much as this many panels before it has any.
PANELS_PER_FRAME = 3


def sample(charts: Sequence[Chart]) -> list[Chart]:
    """Devices, workloads and kinds of figure take turns. No result affects the choice."""
    ranked = sorted(charts, key=lambda chart: KINDS.index(chart.kind))
    chosen: set[str] = set()
    left = MOST_PANELS
    for chart in _in_turn(
        ranked, lambda c: c.cases[0].device, lambda c: c.shared.get("workload"), lambda c: c.kind
    ):
        # A PDF draws each panel once for every few splits.
        repeats = math.ceil(sum(map(len, chart.split_runs)) / SPLITS_IN_A_COLUMN)
        cost = len(chart.panels) * max(1, repeats) + PANELS_PER_FRAME
        if cost <= left or not chosen:
            chosen.add(chart.name)
            left -= cost
    return [chart for chart in charts if chart.name in chosen]


def _in_turn(charts: Sequence[Chart], *keys: Callable[[Chart], Hashable]) -> Sequence[Chart]:
    """One from each group of the first key, whose own order follows from the other keys."""
    if not keys:
        return charts
    queues = [_in_turn(own, *keys[1:]) for own in grouped(charts, keys[0]).values()]
    return list(filter(None, chain.from_iterable(zip_longest(*queues))))
