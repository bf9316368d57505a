"""A logarithmic axis of times or rates, whose ticks carry their units."""

import math
from collections.abc import Callable, Sequence

from matplotlib.axis import Axis

from plots import style, words


def limits(values: Sequence[float], spare: float) -> tuple[float, float]:
    """From a power of ten to at least the next, with the last `spare` of the axis left empty."""
    low = math.floor(math.log10(min(values, default=10) / 1.25))
    high = math.log10(max(values, default=10))
    return 10.0**low, 10.0 ** max(low + 1.0, low + (high - low) / (1 - spare))


def mark(
    axis: Axis,
    ends: tuple[float, float],
    most_labels: float,
    largest: float,
    spell: Callable[[float], str] = words.duration,
) -> None:
    """A grid line at each power of ten to just past `largest`, labelled as room allows."""
    low, high = (math.log10(end) for end in ends)
    decades = range(round(low), min(math.floor(high + 1e-9), math.ceil(math.log10(largest))) + 1)
    stride = math.ceil((high - low) / most_labels)
    # Every third decade reads as µs, ms, s; a scale needs two labels.
    phase = 0 if stride == 3 and len(decades) > 5 else decades[0]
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
    axis.grid(color=style.GRID, linewidth=0.6)
