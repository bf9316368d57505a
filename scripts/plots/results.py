"""Reads a results file into cases."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from plots import modes

SCHEMA = 1
FLOOR = "floor"
# Work deferred past the last round: it belongs to no round, so to no round's time.
DRAIN = "drain"
CALLBACK = "callback"
BLOCKS_PER_SM = "blocks-per-sm"
PLACEMENT_PARAMS = ("app-sms", "manager-sms", "collector-sms", "launch")

Value = str | int | float
T = TypeVar("T")


class ResultsError(Exception):
    """The file cannot be plotted; the message is the cause."""


@dataclass(frozen=True)
class Device:
    executor: str
    name: str
    sms: int | None


@dataclass(frozen=True)
class Backend:
    name: str
    is_reimplementation: bool
    is_external: bool = False
    revision: str = ""
    had_untimed_round: bool = False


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


@dataclass(frozen=True, eq=False)
class Case:
    run: int
    device: Device
    backend: Backend
    workload: str
    mode: str
    params: Mapping[str, Value]
    status: str
    message: str
    used_fallback: bool
    timed_phases: tuple[str, ...]
    # None unless the case is ok: an exhausted one has times too, but for less work.
    warm_us: float | None
    cold_us: float | None
    requests_per_s: float | None
    round_trip_us: float | None
    observed_app_sms: float | None
    # These two depend on the file's other cases.
    occurrence: int = 1
    floor: "Case | None" = None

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
        return self.backend.name == FLOOR


def read_cases(path: Path) -> list[Case]:
    document = _read_json(path)
    if not isinstance(document, dict) or "schema" not in document:
        raise ResultsError("not a results file: it needs the keys schema, runs and results")
    schema = _member(document, "schema", int, "the file")
    if schema != SCHEMA:
        age = "newer" if schema > SCHEMA else "older"
        raise ResultsError(f"schema {schema} is {age} than this script, which reads {SCHEMA}")
    runs = _member(document, "runs", list, "the file")
    records = _member(document, "results", list, "the file")
    if not records:
        raise ResultsError("it holds no results")
    devices = [_device(run, f"runs[{index}]") for index, run in enumerate(runs)]
    return [_case(record, devices, f"results[{index}]") for index, record in enumerate(records)]


def _read_json(path: Path) -> object:
    try:
        content = path.read_bytes()
    except OSError as error:
        raise ResultsError(error.strerror) from error
    if not content.strip():
        raise ResultsError("the file is empty")
    try:
        return json.loads(content)
    except (ValueError, RecursionError) as error:
        raise ResultsError(f"not JSON, or cut short: {error}") from error


_KINDS = {
    int: "a whole number",
    bool: "true or false",
    str: "text",
    list: "a list",
    dict: "an object",
}


def _optional(owner: object, key: str, kind: type[T], place: str) -> T | None:
    if not isinstance(owner, dict):
        raise ResultsError(f"{place} is not an object")
    value = owner.get(key)
    if value is None or type(value) is kind:
        return value
    raise ResultsError(f"{key} in {place} is not {_KINDS[kind]}")


def _member(owner: object, key: str, kind: type[T], place: str) -> T:
    value = _optional(owner, key, kind, place)
    if value is None:
        raise ResultsError(f"{place} has no {key}")
    return value


def _device(run: object, place: str) -> Device:
    executor = _member(run, "executor", str, place)
    if executor not in ("gpu", "cpu"):
        raise ResultsError(f"executor in {place} is neither gpu nor cpu")
    device = _member(run, "device", dict, place)
    place += ".device"
    name = _member(device, "name", str, place)
    return Device(executor, name, _optional(device, "sms", int, place))


def _case(record: object, devices: list[Device], place: str) -> Case:
    run = _member(record, "run", int, place)
    if not 0 <= run < len(devices):
        raise ResultsError(f"{place} names run {run}, which the file lacks")
    status = _member(record, "status", str, place)
    phases = (_optional(record, "phases", dict, place) or {}) if status == "ok" else {}
    timed = {name: phase for name, phase in phases.items() if name != DRAIN}
    metrics = (_optional(record, "metrics", dict, place) or {}) if status == "ok" else {}
    params = _member(record, "params", dict, place)
    return Case(
        run=run,
        device=devices[run],
        backend=_backend(record, place),
        workload=_member(record, "workload", str, place),
        mode=_member(record, "mode", str, place),
        params={name: _value(value) for name, value in params.items()},
        status=status,
        message=_optional(record, "message", str, place) or "",
        used_fallback=(_optional(record, "fallback", int, place) or 0) > 0,
        timed_phases=tuple(sorted(timed)),
        warm_us=_total(timed, "median_us", place),
        cold_us=_total(timed, "cold_us", place),
        requests_per_s=_rate(timed, place),
        round_trip_us=_amount(metrics, "round_trip_us", f"{place}.metrics") or None,
        observed_app_sms=_amount(metrics, "app_sms", f"{place}.metrics"),
    )


def _backend(record: object, place: str) -> Backend:
    name = _member(record, "allocator", str, place)
    origin = _member(record, "origin", str, place)
    adapter = _optional(record, "adapter", dict, place) or {}
    return Backend(
        name,
        is_reimplementation=origin == "reimplementation",
        is_external=origin == "external",
        revision=_optional(adapter, "revision", str, f"{place}.adapter") or "",
        had_untimed_round=bool(_optional(adapter, "untimed_round", bool, f"{place}.adapter")),
    )


def _value(value: object) -> Value:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return json.dumps(value, sort_keys=True)


def _total(phases: Mapping[str, Any], key: str, place: str) -> float | None:
    return math.fsum(_of_every_phase(phases, key, place)) or None


def _rate(phases: Mapping[str, Any], place: str) -> float | None:
    """All the phases' requests over all their time, which the mean of their rates is not."""
    times = _of_every_phase(phases, "median_us", place)
    rates = _of_every_phase(phases, "requests_per_s", place)
    requests = math.fsum(rate * time for rate, time in zip(rates, times, strict=False))
    return requests / math.fsum(times) if requests else None


def _of_every_phase(phases: Mapping[str, Any], key: str, place: str) -> list[float]:
    """Empty if any phase lacks the key, since a partial sum would pass for a fast case."""
    found = [_amount(phase, key, f"{place}.phases.{name}") for name, phase in phases.items()]
    return [] if None in found else [each or 0.0 for each in found]


def _amount(owner: object, key: str, place: str) -> float | None:
    if not isinstance(owner, dict):
        raise ResultsError(f"{place} is not an object")
    amount = owner.get(key)
    if amount is None:
        return None
    # As a time, from a picosecond to thirty years; the comparison also rejects NaN.
    if type(amount) not in (int, float) or not (amount == 0 or 1e-6 <= amount <= 1e15):
        expected = "a time in microseconds" if key.endswith("_us") else "a count or a rate"
        raise ResultsError(f"{key} in {place} is not {expected}")
    return float(amount)
