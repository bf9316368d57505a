"""An axis of SM splits, evenly spaced, with a row of labels for each role."""

from collections.abc import Sequence

from matplotlib.axes import Axes

from plots import style, text, words
from plots.results import UNPLACED, Placement

COLUMN_WIDTH = 0.29
# In columns.
RUN_GAP = 0.5
NARROWEST = 2.35
ROLES = ("app SMs", "manager", "collector")


class SplitAxis:
    """Positions are inches from the panel's left edge."""

    def __init__(self, runs: Sequence[Sequence[Placement]]) -> None:
        self.runs = runs
        self._columns = sum(map(len, runs)) + RUN_GAP * len(runs)
        has_service = any(split.manager is not None for run in runs for split in run)
        self._roles = ROLES if has_service else ROLES[:1]
        self.least_width = max(NARROWEST, self._columns * COLUMN_WIDTH)
        self.depth = 0.1 + len(self._roles) * text.line_height(text.small())

    def positions(self, width: float) -> dict[Placement, float]:
        places: dict[Placement, float] = {}
        for index, run in enumerate(self.runs):
            for split in run:
                column = len(places) + 0.5 + RUN_GAP * (index + 0.5)
                places[split] = column * width / self._columns
        return places

    def mark(self, axes: Axes, width: float, starts_row: bool) -> None:
        places = self.positions(width)
        axes.set_xlim(0, width)
        axes.set_xticks(list(places.values()), [""] * len(places))
        half = (0.5 + RUN_GAP / 2) * width / self._columns
        for run in self.runs[1::2]:
            ends = places[run[0]] - half, places[run[-1]] + half
            axes.axvspan(*ends, color=style.BAND, linewidth=0, zorder=0)
        for row, role in enumerate(self._roles):
            if starts_row:
                _write(axes, -0.04, row, role, "right", style.MUTED)
            for split, place in places.items():
                _write(axes, place, row, _count(split, row), "center", style.INK)


def _count(split: Placement, role: int) -> str:
    if split[role] is not None:
        return words.plain(str(split[role]), 4)
    return "all" if split == UNPLACED and role == 0 else "\N{EN DASH}"


def _write(axes: Axes, place: float, row: int, label: str, side: str, colour: str) -> None:
    drop = (row + 1.3) * text.line_height(text.small()) * text.POINTS_PER_INCH
    axes.annotate(
        label,
        (place, 0),
        xycoords=axes.get_xaxis_transform(),
        xytext=(0, -drop),
        textcoords="offset points",
        annotation_clip=False,
        ha=side,
        size=text.small(),
        color=colour,
    )
