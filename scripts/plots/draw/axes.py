"""The axis of values, whose ticks carry their units, and the axes of parameters and splits."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from plots import labels, style
from plots.draw import theme
from plots.measures import Interval, Measure
from plots.model import FILL_OF, UNPLACED, Case, Input, Placement
from plots.settings import value_order

SCALE_WIDTH = 2.35
_NAMES = {"size": "size per thread", "work": "work in multiply-adds"}


def mark_values(
    axis: Axis, measure: Measure, values: Sequence[float], most_ticks: float, spare: float = 0.05
) -> None:
    """Logarithmic, or linear from zero. The share `spare` at the far end is left empty."""
    axes, unit, name = axis.axes, measure.unit, "x" if axis is axis.axes.xaxis else "y"
    bins = max(2, round(most_ticks * (1 - spare)))
    if unit.is_logarithmic:
        low = math.floor(math.log10(min(values, default=10) / 1.25))
        span = max(1, math.log10(max(values, default=10)) - low)
        ends = 10.0**low, 10.0 ** (low + span / (1 - spare))
        last = min(ends[1], 10.0 ** math.ceil(low + span))
        # Every third decade reads as µs, ms, s.
        base, steps = (2.0, [1, 2, 5, 10]) if unit.is_binary else (10.0, [1, 2, 3, 6, 10])
        locator = MaxNLocator(bins, integer=True, steps=steps)
        powers = locator.tick_values(*(round(math.log(end, base), 6) for end in (ends[0], last)))
        ticks = [base ** round(power) for power in powers]
        # One collection is drawn in the time of one minor tick.
        multiples = range(1, 10 if span <= 2.5 else 2) if not unit.is_binary else []
        found = (each * 10.0 ** (low + step) for step in range(int(span) + 2) for each in multiples)
        rules = [rule for rule in found if rule <= last]
        across = axes.get_xaxis_transform() if name == "x" else axes.get_yaxis_transform()
        grid = (axes.vlines if name == "x" else axes.hlines)(rules, 0, 1)
        grid.set(transform=across, color=style.GRID, linewidth=0.4, zorder=0.5, in_layout=False)
    else:
        last, bins = max([1, *values]), min(bins, 6)
        ends = 0, last / (1 - spare)
        step = 2.0 ** max(0, math.ceil(math.log2(last / bins)))
        ticks = [index * step for index in range(bins + 1)]
        if not unit.is_binary:
            ticks = list(MaxNLocator(bins, steps=[1, 2, 2.5, 5, 10]).tick_values(0, last))
    axes.set(**{f"{name}scale": "log" if unit.is_logarithmic else "linear", f"{name}lim": ends})
    ticks = [tick for tick in ticks if values and ends[0] * 0.999 <= tick <= last * 1.001]
    axis.set_ticks([], minor=True)
    axis.set_ticks(ticks, [unit.spell(tick) if tick else "0" for tick in ticks])
    axis.grid(True)
    axis.set_label_text(measure.label + " (log scale)" * unit.is_logarithmic)


def mark_intervals(axis: Axis, colour: str, intervals: Mapping[float, Interval]) -> None:
    """Error bars along the axis of values, by their places on the other axis."""
    axes, is_level = axis.axes, axis is axis.axes.xaxis
    # One line, which NaN breaks into bars, is drawn sooner than a collection.
    points = [(end, at) for at, ends in intervals.items() if ends for end in (*ends, math.nan)]
    if points:
        values, places = zip(*points, strict=True)
        xs, ys, cap = (values, places, "|") if is_level else (places, values, "_")
        bars = Line2D(xs, ys, color=colour, marker=cap, markersize=8.5, markeredgewidth=0.8)
        bars.set(gid="intervals", zorder=1.9, linewidth=0.8, solid_capstyle="butt")
        axes.add_artist(bars)


class Horizontal(NamedTuple):
    """Places run from 0 to `width`, which is also the least width of a panel in inches."""

    name: str
    width: float
    places: Mapping[Hashable, float]
    texts: Mapping[Hashable, str]
    # Every value, in the runs that a line may join.
    runs: Sequence[Sequence[Hashable]]
    bands: Sequence[tuple[float, float]] = ()
    upright: Sequence[Hashable] = ()
    # What the lines of each label are, if they are several things.
    roles: str = ""

    @property
    def depth(self) -> float:
        """Of the labels and the name."""
        level = max(text.count("\n") + 1 for text in self.texts.values())
        upright = (theme.width(self.texts[each], theme.small()) for each in self.upright)
        name = theme.lines(1.4 if self.name else 0.4)
        return max([theme.lines(level, theme.small()), *upright]) + name

    def mark(self, axes: Axes, panel_width: float, starts_row: bool) -> None:
        """A label that would touch the one before it is left out, but every split has its own."""
        shown, end, size = {}, -math.inf, theme.small()
        for value in sorted(self.places, key=self.places.__getitem__):
            text, centre = self.texts[value], self.places[value] * panel_width / self.width
            level = max(theme.width(line, size) for line in text.split("\n")) + 0.07
            half = (theme.lines(0.8, size) if value in self.upright else level) / 2
            shown[value] = text if self.roles or centre - half >= end else ""
            end = centre + half if shown[value] else end
        axes.set(xlim=(0, self.width), xlabel=self.name)
        axes.set_xticks([self.places[value] for value in shown], list(shown.values()))
        for value, label in zip(shown, axes.get_xticklabels(), strict=True):
            label.set_rotation(90 * (value in self.upright))
        for band in self.bands:
            axes.axvspan(*band, color=style.BAND, linewidth=0, zorder=0)
        if self.bands and not self.roles:
            # The scale ends short of the band.
            start = 0 if self.bands[0][0] else self.width - SCALE_WIDTH
            axes.spines["bottom"].set_bounds(start, start + SCALE_WIDTH)
        if self.roles and starts_row:
            roles = axes.annotate(self.roles, (0, 0), (-3, -7), "axes fraction", "offset points")
            roles.set(ha="right", va="top", size=size, color=style.MUTED)


def of_parameter(parameter: str, cases: Sequence[Case]) -> Horizontal:
    """Logarithmic, beside a band for zero and mixed sizes. Fills are evenly spaced instead."""
    ordered = sorted({c.params[parameter] for c in cases if parameter in c.params}, key=value_order)
    places: dict[Hashable, float] = {}
    texts: dict[Hashable, str] = {}
    if parameter == "fill":
        for index, fill in enumerate(ordered):
            places[fill] = (index + 0.5) * SCALE_WIDTH / len(ordered)
            texts[fill] = f"{labels.plain(str(fill), 8)}%"
        whole = labels.plain(str(cases[0].params.get(FILL_OF)), 12)
        return Horizontal(f"share of {whole} (not to scale)", SCALE_WIDTH, places, texts, [ordered])

    numbers = {each: number for each in ordered if (number := labels.whole_number(each))}
    apart = [value for value in ordered if value not in numbers]
    is_upright = len(apart) > 2 or any(isinstance(value, Input) for value in apart)
    slot = 0.17 if is_upright else 0.3 if parameter == "work" else 0.55
    band = slot * len(apart)
    width = SCALE_WIDTH + band + 0.1 * bool(apart)
    # No work comes before some work; mixed sizes come after the fixed ones.
    band_start = 0 if parameter == "work" else width - band
    scale_start = 0 if band_start else width - SCALE_WIDTH
    low, high = min(numbers.values(), default=1), max(numbers.values(), default=1)
    for value, number in numbers.items():
        share = math.log(number / low) / (math.log(high / low) or 1)
        places[value] = scale_start + SCALE_WIDTH * (0.1 + 0.8 * share)
        texts[value] = labels.size(value) if parameter == "size" else labels.short_count(number)
    for index, value in enumerate(apart):
        places[value] = band_start + (index + 0.5) * slot
        text = labels.size(value, 12) if parameter == "size" else labels.plain(str(value), 8)
        texts[value] = text if is_upright else text.replace("\N{EN DASH}", " to\n")
    name = f"{_NAMES.get(parameter, parameter)} (log scale)"
    runs = [list(numbers), *([value] for value in apart)]
    bands = [(band_start, band_start + band)] if apart else []
    return Horizontal(name, width, places, texts, runs, bands, apart if is_upright else [])


def of_splits(runs: Sequence[Sequence[Placement]]) -> Horizontal:
    """Evenly spaced, with a line of labels for each role. Every second run is shaded."""
    has_service = any(split.manager is not None for run in runs for split in run)
    roles = ["app SMs", "manager", "collector"][: 3 if has_service else 1]
    columns = sum(len(run) + 0.5 for run in runs)
    step = max(0.29, SCALE_WIDTH / columns)
    places: dict[Hashable, float] = {}
    texts: dict[Hashable, str] = {}
    for index, run in enumerate(runs):
        for split in run:
            places[split] = (len(places) + 0.75 + 0.5 * index) * step
            counts = (Placement("all") if split == UNPLACED else split)[: len(roles)]
            cells = ("\N{EN DASH}" if sms is None else labels.plain(str(sms), 4) for sms in counts)
            texts[split] = "\n".join(cells)
    bands = [(places[run[0]] - 0.75 * step, places[run[-1]] + 0.75 * step) for run in runs[1::2]]
    return Horizontal("", columns * step, places, texts, runs, bands, roles="\n".join(roles))
