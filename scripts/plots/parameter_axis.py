"""A logarithmic axis of sizes or threads, and beside it the values that have no place on it."""

import math
from collections.abc import Iterable
from itertools import pairwise

from matplotlib.axes import Axes

from plots import style, text, words
from plots.results import Value
from plots.settings import value_order

PADDING = 0.24
TICK_GAP = 0.07
MOST_LEVEL_LABELS = 2


class ParameterAxis:
    """Positions are inches from the panel's left edge, so that labels can be fitted to them."""

    def __init__(self, parameter: str, values: Iterable[Value]) -> None:
        self._parameter = parameter
        ordered = sorted(set(values), key=value_order)
        self._numbers = {each: number for each in ordered if (number := words.whole_number(each))}
        # Mixed sizes, and zero.
        self._apart = [value for value in ordered if value not in self._numbers]
        self._upright = len(self._apart) > MOST_LEVEL_LABELS
        self._slot = 0.17 if self._upright else 0.55
        self.width_apart = self._slot * len(self._apart) + 0.1 if self._apart else 0.0
        longest = max((text.width(words.size(each), text.SMALL) for each in self._apart), default=0)
        self.depth = 0.32 + (longest if self._upright else 0.26 if self._apart else 0.12)

    def is_on_scale(self, value: Value) -> bool:
        return value in self._numbers

    def positions(self, width: float) -> dict[Value, float]:
        scale_end = width - self.width_apart
        low, high = math.log(min(self._numbers.values())), math.log(max(self._numbers.values()))
        stretch = (scale_end - 2 * PADDING) / ((high - low) or 1)
        places = {
            value: PADDING + (math.log(number) - low) * stretch
            for value, number in self._numbers.items()
        }
        for index, value in enumerate(self._apart):
            places[value] = scale_end + 0.1 + (index + 0.5) * self._slot
        return places

    def closest_spacing(self, width: float) -> float:
        places = sorted(self.positions(width).values())
        return min(right - left for left, right in pairwise(places))

    def mark(self, axes: Axes, width: float) -> None:
        places = self.positions(width)
        labels = self._scale_labels(places)
        for value in self._apart:
            label = words.size(value)
            labels[value] = label if self._upright else label.replace("\N{EN DASH}", " to\n")
        axes.set_xlim(0, width)
        axes.set_xticks(list(places.values()), [labels.get(value, "") for value in places])
        name = "size per thread" if self._parameter == "size" else self._parameter
        axes.set_xlabel(f"{name} (log scale)", x=(width - self.width_apart) / width / 2)
        if not self._apart:
            return
        scale_end = width - self.width_apart
        axes.axvspan(scale_end + 0.1, width, color=style.BAND, linewidth=0, zorder=0)
        axes.axvspan(scale_end, scale_end + 0.1, color="white", linewidth=0, zorder=1)
        axes.spines["bottom"].set_bounds(0, scale_end)
        if self._upright:
            for tick in axes.get_xticklabels()[len(self._numbers) :]:
                tick.set_rotation(90)

    def _scale_labels(self, places: dict[Value, float]) -> dict[Value, str]:
        """Every value if there is room, else every second, and so on."""
        spell = words.byte_count if self._parameter == "size" else words.short_count
        labels = {value: spell(number) for value, number in self._numbers.items()}

        def collide(left: Value, right: Value) -> bool:
            widths = text.width(labels[left], text.SMALL) + text.width(labels[right], text.SMALL)
            return places[right] - places[left] < widths / 2 + TICK_GAP

        stride = 1
        while any(collide(*pair) for pair in pairwise(list(labels)[::stride])):
            stride += 1
        return {value: labels[value] for value in list(labels)[::stride]}
