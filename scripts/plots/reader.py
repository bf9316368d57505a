"""Reads results files into cases."""

import gzip
import json
import math
import os
import zlib
from array import array
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

from plots.results import STAGING, STRATEGY, Backend, Case, Device, Input, Results, Run, Value

SCHEMA = 1
GZIP_MAGIC = b"\x1f\x8b"
# Work deferred past the last round: it belongs to no round, so to no round's time.
DRAIN = "drain"
# Records do not say so of the built-in backends.
NEVER_REUSING = ("bump",)

T = TypeVar("T")


class ResultsError(Exception):
    """The file cannot be plotted; the message is the cause."""


def read_results(paths: Sequence[Path]) -> Results:
    """A file that is named twice is read once. One shard of several may be empty."""
    results = Results([], [])
    for path in {os.path.realpath(path): path for path in paths}.values():
        try:
            _add_file(path, results)
        except ResultsError as error:
            raise ResultsError(f"{path}: {error}") from error
    if not results.cases:
        others = ", nor do the other files" * (len(paths) > 1)
        raise ResultsError(f"{paths[0]}: it holds no results{others}")
    return results


def _add_file(path: Path, results: Results) -> None:
    document = _read_json(path)
    if not isinstance(document, dict) or "schema" not in document:
        raise ResultsError("not a results file: it needs the keys schema, runs and results")
    schema = _member(document, "schema", int, "the file")
    if schema != SCHEMA:
        age = "newer" if schema > SCHEMA else "older"
        raise ResultsError(f"schema {schema} is {age} than this script, which reads {SCHEMA}")
    runs = _member(document, "runs", list, "the file")
    records = _member(document, "results", list, "the file")
    first_run = len(results.runs)
    results.runs.extend(_run(run, path, f"runs[{index}]") for index, run in enumerate(runs))
    for index, record in enumerate(records):
        place = f"results[{index}]"
        run = _member(record, "run", int, place)
        if not 0 <= run < len(runs):
            raise ResultsError(f"{place} names run {run}, which the file lacks")
        results.cases.append(_case(record, results, first_run + run, place))
        records[index] = None


def _read_json(path: Path) -> object:
    try:
        with path.open("rb") as file:
            # Earlier releases wrote plain text under any name.
            is_packed = file.peek().startswith(GZIP_MAGIC)
            with gzip.open(file) if is_packed else file as source:
                content = source.read()
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise ResultsError(f"not gzip, or cut short: {error}") from error
    except OSError as error:
        raise ResultsError(error.strerror) from error
    if not content or content.isspace():
        raise ResultsError("the file is empty")
    try:
        text = content.decode(json.detect_encoding(content), "surrogatepass")
        # The bytes of a large file would double the peak of memory.
        del content
        return json.loads(text, object_hook=_without_bulk)
    except (ValueError, RecursionError) as error:
        raise ResultsError(f"not JSON, or cut short: {error}") from error


def _without_bulk(members: dict[str, object]) -> dict[str, object]:
    """Samples and a histogram's bins are most of a file, and nothing is drawn from them."""
    members.pop("samples_us", None)
    if "path" in members:
        members.pop("bins", None)
    return members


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


def _run(run: object, file: Path, place: str) -> Run:
    kind = _device(run, place)
    device = _member(run, "device", dict, place)
    return Run(
        file,
        kind,
        version=_optional(run, "version", str, place) or "",
        commit=_optional(run, "commit", str, place) or "",
        date=_optional(run, "date", str, place) or "",
        driver=_optional(device, "driver", str, f"{place}.device") or "",
        toolkit=_optional(device, "toolkit", str, f"{place}.device") or "",
        memory_bytes=_amount(device, "memory_bytes", f"{place}.device"),
        argv=tuple(map(str, _optional(run, "argv", list, place) or [])),
        stopped_early=bool(_optional(run, "stopped_early", bool, place)),
    )


def _case(record: object, earlier: Results, run: int, place: str) -> Case:
    status = _member(record, "status", str, place)
    phases = (_optional(record, "phases", dict, place) or {}) if status == "ok" else {}
    timed = {name: phase for name, phase in phases.items() if name != DRAIN}
    metrics = _optional(record, "metrics", dict, place) or {}
    series = _optional(record, "series", dict, place) or {}
    workload = _member(record, "workload", str, place)
    params = _params(record, place)
    # Having no allocator, its strategies are what is compared.
    strategy = params.pop(STRATEGY, None) if workload == STAGING else None
    return Case(
        index=len(earlier.cases),
        run=run,
        device=earlier.runs[run].device,
        backend=_backend(record, place) if strategy is None else Backend(str(strategy), False),
        workload=workload,
        mode=_member(record, "mode", str, place),
        params=params,
        effort=_effort(record, place),
        status=status,
        message=_optional(record, "message", str, place) or "",
        used_fallback=(_optional(record, "fallback", int, place) or 0) > 0,
        medians_us=dict(zip(timed, _of_every_phase(timed, "median_us", place), strict=False)),
        warm_us=_total(timed, "median_us", place),
        cold_us=_total(timed, "cold_us", place),
        requests_per_s=_rate(timed, place),
        noise=_noise(timed),
        metrics=_metrics(metrics, f"{place}.metrics"),
        series={name: _series(series, name, f"{place}.series") for name in series},
    )


def _backend(record: object, place: str) -> Backend:
    name = _member(record, "allocator", str, place)
    origin = _member(record, "origin", str, place)
    adapter = _optional(record, "adapter", dict, place) or {}
    reuses_memory = _optional(adapter, "reuses_memory", bool, f"{place}.adapter")
    return Backend(
        name,
        is_reimplementation=origin == "reimplementation",
        is_external=origin == "external",
        revision=_optional(adapter, "revision", str, f"{place}.adapter") or "",
        had_untimed_round=bool(_optional(adapter, "untimed_round", bool, f"{place}.adapter")),
        reuses_memory=reuses_memory is not False if adapter else name not in NEVER_REUSING,
    )


def _params(record: object, place: str) -> dict[str, Value]:
    params = {name: _value(value) for name, value in _member(record, "params", dict, place).items()}
    inputs = _optional(record, "inputs", dict, place) or {}
    for name in inputs.keys() & params.keys():
        params[name] = digest = Input(params[name])
        digest.path = _member(inputs[name], "path", str, f"{place}.inputs.{name}")
    return params


def _effort(record: object, place: str) -> dict[str, str]:
    effort = _optional(record, "effort", dict, place) or {}
    return {name: _member(effort, name, str, f"{place}.effort") for name in effort}


def _value(value: object) -> Value:
    if isinstance(value, str | int) or (isinstance(value, float) and math.isfinite(value)):
        return value
    return json.dumps(value, sort_keys=True)


def _metrics(metrics: Mapping[str, Any], place: str) -> dict[str, float]:
    for name, value in metrics.items():
        if value is not None and not _is_number(value):
            raise ResultsError(f"{name} in {place} is not a number")
    return {name: float(value) for name, value in metrics.items() if _is_amount(value)}


def _series(series: Mapping[str, Any], name: str, place: str) -> Sequence[float]:
    values = _optional(series, name, list, place) or []
    if not all(map(_is_number, values)):
        raise ResultsError(f"{name} in {place} is not a list of numbers")
    return array("d", values if all(map(_is_amount, values)) else [])


def _is_number(value: Any) -> bool:
    """The comparison also rejects NaN."""
    return type(value) in (int, float) and abs(value) < 1e300


def _is_amount(value: Any) -> bool:
    """A workload may record any number, but these are all that a figure can hold."""
    return value is not None and (value == 0 or 1e-15 <= value <= 1e20)


def _total(phases: Mapping[str, Any], key: str, place: str) -> float | None:
    return math.fsum(_of_every_phase(phases, key, place)) or None


def _noise(phases: Mapping[str, Any]) -> float | None:
    """The worst phase's."""
    found = [phase.get("noise") for phase in phases.values()]
    return max(found, default=None) if all(map(_is_number, found)) else None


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
