"""Runs and cases, as the figures and the report see them."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from msgspec import field

from plots import schema

FLOOR = "floor"
CALLBACK = "callback"
VERDICTS = "verdicts"
IN_KERNEL_MALLOC = "cuda-malloc"
# Of the runs of a user's program, only the first kind compares allocators.
PROGRAM, PROGRAM_COUNTS, PROGRAM_HEAP = "program", "program-counts", "program-heap"
UNTOUCHED = "untouched"
BLOCKS_PER_SM = "blocks-per-sm"
FILL_OF = "fill-of"
STAGING, STRATEGY, CACHE_LINES = "staging", "strategy", "lines"
PLACEMENT_PARAMS = ("app-sms", "manager-sms", "collector-sms", "launch")
MODES = (
    *("per-thread", "per-warp", "per-block"),
    *("service", "service-per-warp", "service-per-block"),
    *("async", "async-per-warp", "async-per-block"),
)

Value = str | int | float


def route(mode: str) -> str:
    first = mode.partition("-")[0]
    return first if first in ("service", "async") else "direct"


def mode_order(mode: str) -> tuple[int, str]:
    return MODES.index(mode) if mode in MODES else len(MODES), mode


class Input(str):
    """A parameter that is the digest of a file's contents. The path is no part of its identity."""

    path: str


class Device(NamedTuple):
    """A kind of device. Results of two kinds are never drawn or ranked together."""

    executor: str
    name: str
    sms: int | None

    @property
    def is_timed(self) -> bool:
        """The CPU executor's times say nothing about a GPU, so its cases are read without them."""
        return self.executor == "gpu"


class Run(NamedTuple):
    file: Path
    device: Device
    stored: schema.Run


class Backend(NamedTuple):
    name: str
    origin: str = ""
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
    """The SMs of each role, and the service's launch. None where the result does not say."""

    app: Value | None = None
    manager: Value | None = None
    collector: Value | None = None
    launch: Value | None = None


# A direct call on the whole GPU, or a service case that names no SMs.
UNPLACED = Placement()


class Case(schema.Result, kw_only=True):
    """A result, and what follows from it. Metrics that are times are in microseconds."""

    # Its place among all the results that were read. Its `run` counts through all files too.
    index: int
    device: Device
    backend: Backend
    placement: Placement
    declared: Mapping[str, schema.Metric]
    # Absent unless the case is ok and timed: an exhausted one has times too, but for less work.
    medians_us: Mapping[str, float]
    warm_us: float | None
    cold_us: float | None
    requests_per_s: float | None
    noise: float | None
    floor: "Case | None" = field(default=None, name="the case of floor_id")
    # `select` sets these. `leaking` is the same case with no reclaimer.
    file_label: str = ""
    occurrence: int = 1
    leaking: "Case | None" = None

    @property
    def is_ok(self) -> bool:
        return self.status == "ok"

    @property
    def leaks(self) -> bool:
        return self.params.get("reclaimer") == "none"

    @property
    def holds_its_own_bytes(self) -> bool:
        """A share of each backend's capacity is another number of bytes for each."""
        return self.params.get(FILL_OF) == "capacity" and self.params.get("fill") != 0

    @property
    def is_of_program(self) -> bool:
        return self.workload in (PROGRAM, PROGRAM_COUNTS, PROGRAM_HEAP)

    @property
    def is_direct(self) -> bool:
        return route(self.mode) == "direct"

    @property
    def is_floor(self) -> bool:
        return self.backend.is_floor

    @property
    def own_floor(self) -> "Case | None":
        return self if self.is_floor else self.floor


class Results(NamedTuple):
    runs: list[Run]
    cases: list[Case]


class InputError(Exception):
    """The message names the file or the option, and the cause."""
