"""A logarithmic axis of one parameter, and beside it the values that have no place on it."""

import math
from collections.abc import Iterable, Sequence
from itertools import pairwise

from matplotlib.axes import Axes

from plots import style, text, words
from plots.results import Input, Value
from plots.settings import value_order

PADDING = 0.24
BAND_GAP = 0.1
TICK_GAP = 0.07
MOST_LEVEL_LABELS = 2
SCALE_WIDTH = 2.35
NARROW_BAND = 1.3
_NAMES = {"size": "size per thread", "work": "work in multiply-adds"}


class ParameterAxis:
    """Positions are inches from the panel's left edge, so that labels can be fitted to them."""

    def __init__(self, parameter: str, values: Iterable[Value], is_narrow: bool) -> None:
        self._parameter = parameter
        ordered = sorted(set(values), key=value_order)
        self._numbers = {each: number for each in ordered if (number := words.whole_number(each))}
        # Mixed sizes, and zero.
        self._apart = [value for value in ordered if value not in self._numbers]
        has_files = any(isinstance(value, Input) for value in self._apart)
        self._upright = len(self._apart) > MOST_LEVEL_LABELS or has_files
        # No work comes before some work; mixed sizes come after the fixed ones.
        self._apart_first = parameter == "work"
        self._slot = 0.17 if self._upright else 0.3 if self._apart_first else 0.55
        if is_narrow and self._apart:
            self._slot = min(self._slot, NARROW_BAND / len(self._apart))
        self.width_apart = self._slot * len(self._apart) + BAND_GAP if self._apart else 0.0
        self.least_width = SCALE_WIDTH + self.width_apart
        labels = map(self._label_apart, self._apart)
        longest = max((text.width(label, text.small()) for label in labels), default=0)
        self.depth = 0.32 + (longest if self._upright else 0.26 if self._apart else 0.12)

    @property
    def runs(self) -> Sequence[Sequence[Value]]:
        return [list(self._numbers), *([value] for value in self._apart)]

    def positions(self, width: float) -> dict[Value, float]:
        scale_start, scale_end = self._scale_ends(width)
        logs = [math.log(number) for number in self._numbers.values()]
        low, high = min(logs, default=0), max(logs, default=0)
        stretch = (scale_end - scale_start - 2 * PADDING) / ((high - low) or 1)
        places = {
            value: scale_start + PADDING + (math.log(number) - low) * stretch
            for value, number in self._numbers.items()
        }
        for index, value in enumerate(self._apart):
            places[value] = self._band(width)[0] + (index + 0.5) * self._slot
        return places

    def mark(self, axes: Axes, width: float, starts_row: bool) -> None:
        places = self.positions(width)
        labels = self._scale_labels(places)
        stride = math.ceil(text.small() / text.POINTS_PER_INCH / self._slot)
        for value in self._apart[::stride]:
            label = self._label_apart(value)
            labels[value] = label if self._upright else label.replace("\N{EN DASH}", " to\n")
        axes.set_xlim(0, width)
        axes.set_xticks(list(places.values()), [labels.get(value, "") for value in places])
        name = _NAMES.get(self._parameter, self._parameter)
        scale = self._scale_ends(width)
        axes.set_xlabel(f"{name} (log scale)", x=sum(scale) / width / 2)
        if not self._apart:
            return
        band = self._band(width)
        between = sorted([*scale, *band])[1:3]
        axes.axvspan(*band, color=style.BAND, linewidth=0, zorder=0)
        axes.axvspan(between[0], between[1], color="white", linewidth=0, zorder=1)
        axes.spines["bottom"].set_bounds(*scale)
        if self._upright:
            for tick in axes.get_xticklabels()[len(self._numbers) :]:
                tick.set_rotation(90)

    def _scale_ends(self, width: float) -> tuple[float, float]:
        return (self.width_apart, width) if self._apart_first else (0, width - self.width_apart)

    def _band(self, width: float) -> tuple[float, float]:
        start, end = self._scale_ends(width)
        return (0, start - BAND_GAP) if self._apart_first else (end + BAND_GAP, width)

    def _label_apart(self, value: Value) -> str:
        if isinstance(value, Input):
            return words.file_name(value, 12)
        return words.size(value) if self._parameter == "size" else words.plain(str(value), 8)

    def _scale_labels(self, places: dict[Value, float]) -> dict[Value, str]:
        """Every value if there is room, else every second, and so on."""
        spell = words.byte_count if self._parameter == "size" else words.short_count
        labels = {value: spell(number) for value, number in self._numbers.items()}

        def collide(left: Value, right: Value) -> bool:
            widths = text.width(labels[left], text.small()) + text.width(
                labels[right], text.small()
            )
            return places[right] - places[left] < widths / 2 + TICK_GAP

        stride = 1
        while any(collide(*pair) for pair in pairwise(list(labels)[::stride])):
            stride += 1
        return {value: labels[value] for value in list(labels)[::stride]}
