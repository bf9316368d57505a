"""Bounds the time spent drawing a large sweep, which grows with its panels."""

import math
from collections.abc import Callable, Hashable, Sequence
from itertools import chain, zip_longest

from plots import column
from plots.chart import Chart, Kind
from plots.settings import grouped

# Up to this many cases get every figure.
MOST_CASES = 2000
MOST_PANELS = 112
# A figure costs about as much as this many panels before it has any.
PANELS_PER_FRAME = 3
# A workload's own figure comes before these.
_SECONDARY = (Kind.SIZE, Kind.THREADS, Kind.SPLITS, Kind.WORK, Kind.COLD_WARM)

Key = Callable[[int], Hashable]


def sample(charts: Sequence[Chart]) -> list[Chart]:
    """Devices, workloads and kinds of figure take turns. No result affects the choice."""
    kinds = [*(kind for kind in Kind if kind not in _SECONDARY), *_SECONDARY]
    ranked = sorted(range(len(charts)), key=lambda index: kinds.index(charts[index].kind))
    keys: list[Key] = [
        lambda index: charts[index].device,
        lambda index: charts[index].shared.get("workload"),
        lambda index: charts[index].kind,
    ]
    chosen: list[int] = []
    left = MOST_PANELS
    for index in _in_turn(ranked, keys):
        cost = _cost(charts[index])
        if cost <= left or not chosen:
            chosen.append(index)
            left -= cost
    return [charts[index] for index in sorted(chosen)]


def _cost(chart: Chart) -> int:
    """A PDF draws each panel once for every few splits."""
    repeats = math.ceil(sum(map(len, chart.split_runs)) / column.MOST_SPLITS)
    return len(chart.panels) * max(1, repeats) + PANELS_PER_FRAME


def _in_turn(indices: Sequence[int], keys: Sequence[Key]) -> Sequence[int]:
    """One from each group of the first key, whose own order follows from the other keys."""
    if not keys:
        return indices
    queues = [_in_turn(own, keys[1:]) for own in grouped(indices, keys[0]).values()]
    return [index for index in chain.from_iterable(zip_longest(*queues)) if index is not None]
