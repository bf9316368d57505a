"""An axis of values whose ticks carry their units: logarithmic, or linear from zero."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.axis import Axis, XAxis
from matplotlib.ticker import MaxNLocator

from plots import style, text
from plots.measures import Unit

LABEL_GAP = 0.12


@dataclass(frozen=True)
class Scale:
    unit: Unit
    values: Sequence[float]
    # The share of the axis, at its far end, that is left empty.
    spare: float

    @property
    def ends(self) -> tuple[float, float]:
        if not self.unit.is_logarithmic:
            return 0, self._largest / (1 - self.spare)
        low = math.floor(math.log10(min(self.values, default=10) / 1.25))
        high = math.log10(self._largest)
        return 10.0**low, 10.0 ** (low + max(1.0, high - low) / (1 - self.spare))

    def across(self, axes: Axes, width: float) -> None:
        """Ticks stop just past the largest value, since the rest is for labels."""
        axes.set(xscale=self._kind, xlim=self.ends)
        room = text.width("100 MiB" if self.unit is Unit.BYTES else "100 ms", text.small())
        self._mark(axes.xaxis, width / (room + LABEL_GAP), self._largest)

    def upright(self, axes: Axes, height: float) -> None:
        axes.set(yscale=self._kind, ylim=self.ends)
        room = 0.22 if self.unit.is_logarithmic else 0.3
        self._mark(axes.yaxis, height / room, self.ends[1])

    @property
    def _kind(self) -> str:
        return "log" if self.unit.is_logarithmic else "linear"

    @property
    def _largest(self) -> float:
        if self.unit.is_logarithmic:
            return max(self.values, default=10)
        return max([1, *self.values])

    def _mark(self, axis: Axis, most_labels: float, largest: float) -> None:
        mark = self._mark_decades if self.unit.is_logarithmic else self._mark_steps
        mark = self._mark_doublings if self.unit is Unit.BYTES_OVER_DECADES else mark
        mark(axis, most_labels, largest)
        axis.grid(color=style.GRID, linewidth=0.6)

    def _mark_decades(self, axis: Axis, most_labels: float, largest: float) -> None:
        ends = self.ends
        low, high = (math.log10(end) for end in ends)
        # A label at the very end would run into the first of the panel beside it.
        margin = (high - low) / most_labels / 2 if isinstance(axis, XAxis) else 0
        last = min(math.floor(high - margin + 1e-9), math.ceil(math.log10(largest)))
        decades = range(round(low), last + 1)
        stride = math.ceil((high - low) / most_labels)
        # Every third decade reads as µs, ms, s; a scale needs two labels.
        phase = 0 if stride == 3 and len(decades) > 5 else decades[0]
        spell = self.unit.spell
        axis.set_ticks(
            [10.0**decade for decade in decades],
            [spell(10.0**each) if (each - phase) % stride == 0 else "" for each in decades],
        )
        if len(decades) <= 3:
            steps = [step * 10.0**decade for decade in decades for step in range(2, 10)]
            between = [step for step in steps if step < ends[1]]
        else:
            between = []
        axis.set_ticks(between, [""] * len(between), minor=True)

    def _mark_doublings(self, axis: Axis, most_labels: float, largest: float) -> None:
        low, high = math.ceil(math.log2(self.ends[0])), math.floor(math.log2(largest))
        stride = next((each for each in (1, 2, 5) if high - low < each * most_labels), 10)
        ticks = [2.0**power for power in range(max(low, 0), high + 1) if power % stride == 0]
        axis.set_ticks(ticks, [self.unit.spell(tick) for tick in ticks])
        axis.set_ticks([], minor=True)

    def _mark_steps(self, axis: Axis, most_labels: float, largest: float) -> None:
        most_steps = max(1, int(most_labels * largest / self.ends[1]))
        if self.unit is Unit.BYTES:
            step = 2.0 ** max(0, math.ceil(math.log2(largest / (most_steps + 0.99))))
            step *= 2 if step < self.ends[1] / most_labels and 2 * step <= largest else 1
            ticks = [index * step for index in range(int(largest / step) + 1)]
        else:
            locator = MaxNLocator(most_steps, steps=[1, 2, 2.5, 5, 10])
            ticks = [tick for tick in locator.tick_values(0, self._largest) if tick <= largest]
        axis.set_ticks(ticks, [self.unit.spell(tick) if tick else "0" for tick in ticks])
