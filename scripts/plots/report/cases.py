"""How the report words a case, and the data of the table that `table.js` shows."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache

from plots import measures, notes, words
from plots.measures import Measure, Unit
from plots.report import ranking, rerun
from plots.results import Backend, Case, Value
from plots.selection import Selection
from plots.settings import readable, value_order

# Text, or the number to sort by and its text.
Cell = str | tuple[float, str] | None


class Wording:
    def __init__(self, selection: Selection) -> None:
        backends = {case.backend for case in selection.cases}
        self._names = {each: words.backend(each, backends, longest=200) for each in backends}
        self._sampling = [rerun.sampling_options(run) for run in selection.runs]

    def backend(self, backend: Backend) -> str:
        return self._names[backend]

    def command(self, case: Case) -> str:
        return rerun.command(case, self._sampling[case.run])


def parameters(case: Case) -> str:
    return _parameters(tuple(case.params.items()))


@cache
def _parameters(items: tuple[tuple[str, Value], ...]) -> str:
    return words.fields(readable(items))


@dataclass(frozen=True)
class Column:
    name: str
    cell: Callable[[Case], Cell]
    # Its classes in the style sheet. A `choice` has a menu too.
    kind: str


def table_data(selection: Selection, wording: Wording) -> dict[str, object]:
    """Column by column, each distinct cell once. One that no case fills is left out."""
    columns = []
    for column in _columns(selection, wording):
        distinct: dict[Cell, int] = {}
        rows = [
            distinct.setdefault(column.cell(case) or None, len(distinct))
            for case in selection.cases
        ]
        if any(distinct):
            columns.append(
                {"name": column.name, "kind": column.kind, "cells": list(distinct), "rows": rows}
            )
    return {"count": len(selection.cases), "columns": columns}


def _columns(selection: Selection, wording: Wording) -> list[Column]:
    has_devices = len({case.device for case in selection.cases}) > 1
    has_runs = len({case.run for case in selection.cases}) > 1
    return [
        Column("Run", lambda case: (case.run, str(case.run + 1)) if has_runs else None, "number"),
        Column("Device", lambda case: words.device(case.device) if has_devices else None, "choice"),
        Column("Workload", lambda case: case.workload, "choice"),
        Column("Backend", lambda case: wording.backend(case.backend), "choice"),
        Column("Mode", lambda case: case.mode, "choice"),
        Column("Size", lambda case: _parameter(case, "size", words.size), "number"),
        Column("Threads", lambda case: _parameter(case, "threads", _count), "number"),
        Column("Status", lambda case: case.status, "choice"),
        _measured("Warm time", measures.TIME, marked=True),
        _measured("\N{MULTIPLICATION SIGN} floor", Measure("", Unit.RATIO, _floor_ratio)),
        _measured("Noise", Measure("", Unit.SHARE, lambda case: case.noise)),
        _measured("Cold time", Measure("", Unit.MICROSECONDS, lambda case: case.cold_us)),
        _measured("Alloc p99", ranking.CALL_TAIL.measure, marked=True),
        _measured("Utilization", ranking.UTILIZATION.measure, marked=True),
        _measured("Refill", measures.share("refill_utilization")),
        _measured("Hit rate", measures.share("hit_rate")),
        Column("Message", lambda case: case.message, "below"),
        Column("Command", wording.command, "below command"),
    ]


def _measured(name: str, measure: Measure, marked: bool = False) -> Column:
    def cell(case: Case) -> Cell:
        value = measure.of(case)
        if value is None:
            return None
        return value, measure.unit.spell(value) + notes.FALLBACK_MARK * (
            marked and case.used_fallback
        )

    return Column(name, cell, "number")


def _floor_ratio(case: Case) -> float | None:
    floor = case.floor.warm_us if case.floor else None
    return case.warm_us / floor if case.warm_us and floor else None


def _parameter(case: Case, name: str, spell: Callable[[Value], str]) -> Cell:
    """A mix of sizes sorts just after its largest, and a histogram before all sizes."""
    value = case.params.get(name)
    if value is None:
        return None
    _, first, last, _ = value_order(value)
    return last + 0.5 if last else first, spell(value)


def _count(value: Value) -> str:
    return f"{value:,}" if isinstance(value, int) else str(value)
