"""Reads a results file into cases."""

import json
import math
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any, TypeVar

SCHEMA = 1
FLOOR = "floor"
# Work deferred past the last round: it belongs to no round, so to no round's time.
DRAIN = "drain"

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


_KINDS = {int: "a whole number", str: "text", list: "a list", dict: "an object"}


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
    params = _member(record, "params", dict, place)
    return Case(
        run=run,
        device=devices[run],
        backend=Backend(
            name=_member(record, "allocator", str, place),
            is_reimplementation=_member(record, "origin", str, place) == "reimplementation",
        ),
        workload=_member(record, "workload", str, place),
        mode=_member(record, "mode", str, place),
        params={name: _value(value) for name, value in params.items()},
        status=status,
        message=_optional(record, "message", str, place) or "",
        used_fallback=(_optional(record, "fallback", int, place) or 0) > 0,
        timed_phases=tuple(sorted(timed)),
        warm_us=_total(timed, "median_us", place),
        cold_us=_total(timed, "cold_us", place),
    )


def _value(value: object) -> Value:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return json.dumps(value, sort_keys=True)


def _total(phases: Mapping[str, Any], key: str, place: str) -> float | None:
    """None if any phase lacks the time, since a partial sum would pass for a fast case."""
    times = [_time(phase, key, f"{place}.phases.{name}") for name, phase in phases.items()]
    if None in times:
        return None
    return math.fsum(filter(None, times)) or None


def _time(phase: object, key: str, place: str) -> float | None:
    if not isinstance(phase, dict):
        raise ResultsError(f"{place} is not an object")
    time = phase.get(key)
    if time is None:
        return None
    # From a picosecond to thirty years; the comparison also rejects NaN.
    if type(time) not in (int, float) or not (time == 0 or 1e-6 <= time <= 1e15):
        raise ResultsError(f"{key} in {place} is not a time in microseconds")
    return float(time)
