"""Bounds the time spent drawing a large sweep, which grows with its panels."""

from collections.abc import Sequence
from itertools import chain, zip_longest

from plots.chart import Chart
from plots.settings import grouped

# Up to this many cases get every figure.
MOST_CASES = 2000
MOST_PANELS = 160
# A figure costs about as much as this many panels before it has any.
PANELS_PER_FRAME = 3


def sample(charts: Sequence[Chart]) -> list[Chart]:
    """Devices, kinds of figure and workloads take turns. No result affects the choice."""

    def turn(index: int) -> object:
        chart = charts[index]
        return chart.device, chart.kind, chart.shared.get("workload")

    queues = grouped(range(len(charts)), turn).values()
    by_device = grouped(queues, lambda queue: charts[queue[0]].device).values()
    chosen: list[int] = []
    left = MOST_PANELS
    for index in _in_turn([_in_turn(own) for own in by_device]):
        cost = len(charts[index].panels) + PANELS_PER_FRAME
        if cost <= left or not chosen:
            chosen.append(index)
            left -= cost
    return [charts[index] for index in sorted(chosen)]


def _in_turn(queues: Sequence[Sequence[int]]) -> list[int]:
    return [index for index in chain.from_iterable(zip_longest(*queues)) if index is not None]
