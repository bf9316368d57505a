"""What a figure holds, before anything is drawn."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from enum import Enum
from typing import TypeVar

from plots import style, words
from plots.measures import TIME, Measure
from plots.results import Backend, Case, Device, Placement, Value

MOST_ROWS = 6

T = TypeVar("T")


class Kind(Enum):
    """The value starts the file's name."""

    COMPARISON = "comparison"
    COLD_WARM = "cold-warm"
    SIZE = "size"
    THREADS = "threads"
    SPLITS = "splits"
    WORK = "work"
    CALLBACK = "callback"
    LATENCY = "latency"
    LATENCY_FILL = "latency-fill"
    CAPACITY = "capacity"
    CAPACITY_SIZE = "capacity-size"
    CAPACITY_CYCLES = "capacity-cycles"
    FRAGMENTATION = "fragmentation"
    FRAGMENTATION_ROUNDS = "fragmentation-rounds"
    OCCUPANCY = "fragmentation-occupancy"
    PARTICLES = "particles"
    OUTPUT = "output"
    GRAPH = "graph"
    RECLAIM = "reclaim"
    RECLAIM_EPOCHS = "reclaim-epochs"
    STAGING = "staging"
    STAGING_TILES = "staging-tiles"


@dataclass(frozen=True)
class Panel:
    """Its cases include the floor."""

    title: str
    cases: Sequence[Case]
    measure: Measure = TIME


@dataclass(frozen=True)
class Row:
    """Rows in sequence that have one heading stand under it together."""

    heading: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Chart:
    kind: Kind
    name: str
    shared: Mapping[str, Value]
    rows: Sequence[Row]
    # These three come from a workload's design.
    title: str = ""
    notes: Sequence[str] = ()
    along: str = ""
    # The axis of a `splits` figure, in the runs that a line may join.
    split_runs: Sequence[Sequence[Placement]] = ()
    # Those of the whole file, so that its figures agree.
    looks: Mapping[Backend, style.Look] = field(default_factory=dict)
    omits_splits: bool = False
    baseline: Backend | None = None
    is_column: bool = False

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row.panels]

    @property
    def cases(self) -> list[Case]:
        return [case for panel in self.panels for case in panel.cases]

    @property
    def device(self) -> Device:
        return self.cases[0].device

    @property
    def backends(self) -> list[Backend]:
        return style.ordered(case.backend for case in self.cases)

    @property
    def has_scale_per_backend(self) -> bool:
        """Where routes are compared, one slow backend would flatten every other's lines."""
        backends = {case.backend for case in self.cases if not case.is_floor}
        return self.kind in (Kind.SPLITS, Kind.WORK) and len(backends) > 1

    @property
    def has_several_floors(self) -> bool:
        return any(case.is_floor and case.backend.tag_place for case in self.cases)

    @property
    def baseline_name(self) -> str:
        assert self.baseline
        name = self.label(self.baseline)
        is_one_of_several = self.baseline.is_floor and self.has_several_floors
        return f"each case's own {name}" if is_one_of_several else name

    def with_panels(self, change: Callable[[Panel], Panel]) -> "Chart":
        rows = [replace(row, panels=[change(panel) for panel in row.panels]) for row in self.rows]
        return replace(self, rows=rows)

    def label(self, backend: Backend) -> str:
        return words.backend(backend, self.looks, longest=24 if self.is_column else 40)


def columns_for(panels: int) -> int:
    """Three columns put the nine modes in a row for each route."""
    return panels if panels <= 4 else 3


def chunks(items: Sequence[T], length: int) -> list[Sequence[T]]:
    return [items[start : start + length] for start in range(0, len(items), length)]
