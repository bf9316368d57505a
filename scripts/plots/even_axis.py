"""An axis of one parameter whose values are evenly spaced."""

import math
from collections.abc import Callable, Iterable, Sequence

from matplotlib.axes import Axes

from plots import text
from plots.results import Value
from plots.settings import value_order

TICK_GAP = 0.07


class EvenAxis:
    """Positions are inches from the panel's left edge."""

    least_width = 2.2
    depth = 0.44

    def __init__(self, name: str, values: Iterable[Value], spell: Callable[[Value], str]) -> None:
        self._name = name
        self._labels = {value: spell(value) for value in sorted(set(values), key=value_order)}

    @property
    def runs(self) -> Sequence[Sequence[Value]]:
        return [list(self._labels)]

    def positions(self, width: float) -> dict[Value, float]:
        step = width / len(self._labels)
        return {value: (index + 0.5) * step for index, value in enumerate(self._labels)}

    def mark(self, axes: Axes, width: float, starts_row: bool) -> None:
        labels = list(self._labels.values())
        room = max(text.width(label, text.small()) for label in labels) + TICK_GAP
        stride = math.ceil(room * len(labels) / width)
        axes.set_xlim(0, width)
        axes.set_xticks(list(self.positions(width).values())[::stride], labels[::stride])
        axes.set_xlabel(f"{self._name} (not to scale)")
