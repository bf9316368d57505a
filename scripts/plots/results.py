"""Runs and cases, as the figures and the report see them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from plots import modes

FLOOR = "floor"
CALLBACK = "callback"
BLOCKS_PER_SM = "blocks-per-sm"
STAGING, STRATEGY = "staging", "strategy"
NO_ALLOCATOR = "none"
RECLAIMER, LEAKING = "reclaimer", "none"
PLACEMENT_PARAMS = ("app-sms", "manager-sms", "collector-sms", "launch")

Value = str | int | float


class Input(str):
    """A parameter that is the digest of a file's contents. The path is no part of its identity."""

    path: str


@dataclass(frozen=True)
class Device:
    """A kind of device. Results of two kinds are never drawn or ranked together."""

    executor: str
    name: str
    sms: int | None


@dataclass(frozen=True)
class Run:
    file: Path
    device: Device
    version: str
    commit: str
    date: str
    driver: str
    toolkit: str
    memory_bytes: float | None
    argv: Sequence[str]
    stopped_early: bool


class Backend(NamedTuple):
    name: str
    is_reimplementation: bool
    is_external: bool = False
    revision: str = ""
    had_untimed_round: bool = False
    reuses_memory: bool = True
    # From --label: its name as shown, and its file's place and label. A floor has a place, from 1,
    # only in a figure that tells several apart.
    label: str = ""
    tag_place: int = 0
    tag: str = ""

    @property
    def is_floor(self) -> bool:
        return self.name == FLOOR


class Placement(NamedTuple):
    """The SMs of each role, and the service's launch. None where the record does not say."""

    app: Value | None = None
    manager: Value | None = None
    collector: Value | None = None
    launch: Value | None = None

    @property
    def is_fused(self) -> bool:
        return self.launch == "fused"

    @property
    def application_alone(self) -> "Placement":
        """That of a direct call on equal SMs."""
        return Placement(self.app)


# A direct call on the whole GPU, or a service case that names no SMs.
UNPLACED = Placement()


@dataclass(frozen=True, eq=False, slots=True)
class Case:
    # Its place among all the results that were read.
    index: int
    run: int
    device: Device
    backend: Backend
    workload: str
    mode: str
    params: Mapping[str, Value]
    # From a sweep: the options of its sampling and its timeout, without their dashes.
    effort: Mapping[str, str]
    status: str
    message: str
    used_fallback: bool
    # Absent unless the case is ok: an exhausted one has times too, but for less work.
    medians_us: Mapping[str, float]
    warm_us: float | None
    cold_us: float | None
    requests_per_s: float | None
    noise: float | None
    metrics: Mapping[str, float]
    series: Mapping[str, Sequence[float]]
    # From --label.
    file_label: str = ""
    # These depend on the file's other cases.
    occurrence: int = 1
    floor: "Case | None" = None
    # The same case with no reclaimer.
    leaking: "Case | None" = None

    @property
    def is_ok(self) -> bool:
        return self.status == "ok"

    @property
    def leaks(self) -> bool:
        return self.params.get(RECLAIMER) == LEAKING

    @property
    def placement(self) -> Placement:
        return Placement(*map(self.params.get, PLACEMENT_PARAMS))

    @property
    def is_direct(self) -> bool:
        return modes.route(self.mode) == modes.DIRECT

    @property
    def is_profiled(self) -> bool:
        return "profiled:" in self.message

    @property
    def is_floor(self) -> bool:
        return self.backend.is_floor

    @property
    def own_floor(self) -> "Case | None":
        """A floor is its own."""
        return self if self.is_floor else self.floor


@dataclass(frozen=True)
class Results:
    """Those of several files; a case's `run` and `index` count through them all."""

    runs: list[Run]
    cases: list[Case]
