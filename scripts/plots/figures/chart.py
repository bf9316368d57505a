"""What a figure holds, before anything is drawn, and how its panels fill rows and figures."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple, TypeVar

from plots import labels, style
from plots.measures import TIME, Measure
from plots.model import Backend, Case, Placement, Value
from plots.settings import Setting, grouped, value_order

MOST_ROWS = 6

T = TypeVar("T")


class Panel(NamedTuple):
    """Its cases include the floor."""

    title: str
    cases: Sequence[Case]
    measure: Measure = TIME


class Row(NamedTuple):
    """Rows in sequence that have one heading stand under it together."""

    heading: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Chart:
    # The kind starts the file's name.
    kind: str
    name: str
    title: str
    shared: Mapping[str, Value]
    rows: Sequence[Row]
    notes: Sequence[str] = ()
    # The parameter on the horizontal axis, if the figure is of lines.
    along: str = ""
    # The axis of a `splits` figure, in the runs that a line may join.
    split_runs: Sequence[Sequence[Placement]] = ()
    # Those of the whole file, so that its figures agree.
    looks: Mapping[Backend, style.Look] = field(default_factory=dict)
    baseline: Backend | None = None
    is_column: bool = False

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row.panels]

    @property
    def cases(self) -> list[Case]:
        return [case for panel in self.panels for case in panel.cases]

    @property
    def backends(self) -> list[Backend]:
        return style.ordered(case.backend for case in self.cases)

    @property
    def has_scale_per_backend(self) -> bool:
        """Where routes are compared, one slow backend would flatten every other's lines."""
        backends = {case.backend for case in self.cases if not case.is_floor}
        return self.kind in ("splits", "work") and len(backends) > 1

    @property
    def has_several_floors(self) -> bool:
        return any(case.is_floor and case.backend.tag_place for case in self.cases)

    @property
    def baseline_name(self) -> str:
        assert self.baseline
        is_one_of_several = self.baseline.is_floor and self.has_several_floors
        return "each case's own " * is_one_of_several + self.label(self.baseline)

    def with_panels(self, change: Callable[[Panel], Panel]) -> "Chart":
        rows = [Row(row.heading, [change(panel) for panel in row.panels]) for row in self.rows]
        return replace(self, rows=rows)

    def label(self, backend: Backend) -> str:
        return labels.backend(backend, self.looks, longest=24 if self.is_column else 40)


def chunks(items: Sequence[T], length: int) -> list[Sequence[T]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


def rows_of(panels: Sequence[Panel], heading: str = "", across: int = 0) -> list[Row]:
    return [Row(heading, chunk) for chunk in chunks(panels, across or _columns(len(panels)))]


def _columns(panels: int) -> int:
    """Three columns put the nine modes in a row for each route."""
    return panels if panels <= 4 else 3


def settings_per_figure(panels_each: int, share_rows: bool) -> int:
    if share_rows:
        return max(1, MOST_ROWS * 3 // panels_each)
    return max(1, MOST_ROWS // math.ceil(panels_each / _columns(panels_each)))


def figure_sized(
    settings: list[Setting], room: Callable[[Sequence[Setting]], int]
) -> Iterator[tuple[list[str], Sequence[Setting]]]:
    """Splits until each part fits a figure, and says for its file name what sets each apart."""
    if not settings:
        return
    most = room(settings)
    if len(settings) <= most:
        yield [], settings
        return

    names = dict.fromkeys(name for setting in settings for name in setting.fields)
    values = {name: {setting.fields.get(name) for setting in settings} for name in names}
    varying = [name for name in names if len(values[name]) > 1]
    name = min(varying, key=lambda name: (name != "workload", len(values[name])))
    by_value = grouped(settings, lambda setting: setting.fields.get(name))
    lone = []
    for value in sorted(by_value, key=value_order):
        if len(by_value[value]) == 1:
            lone += by_value[value]
            continue
        own = [] if value is None else [labels.field_slug(name, value)]
        for further, part in figure_sized(by_value[value], room):
            yield own + further, part
    for page in chunks(lone, math.ceil(len(lone) / math.ceil(len(lone) / most))) if lone else []:
        first, last = (page[end].fields.get(name, "none") for end in (0, -1))
        until = f"-to-{labels.value_slug(name, last)}" if len(page) > 1 else ""
        yield [labels.field_slug(name, first) + until], page


def shared_and_captions(settings: Sequence[Setting]) -> tuple[dict[str, Value], list[str]]:
    """The fields in which all agree, and the rest of each in words."""
    shared = {
        name: value
        for name, value in settings[0].fields.items()
        if all(setting.fields.get(name) == value for setting in settings)
    }
    return shared, [
        labels.fields({name: value for name, value in each.fields.items() if name not in shared})
        for each in settings
    ]
