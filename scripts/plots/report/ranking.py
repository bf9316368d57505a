"""Ranks the allocators that ran the same cases of one workload, on one kind of device."""

from collections.abc import Iterator, Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from plots import measures, notes, style
from plots.measures import Measure
from plots.model import CALLBACK, IN_KERNEL_MALLOC, PROGRAM, UNTOUCHED, Backend, Case
from plots.settings import OCCURRENCE, grouped, rivals

# The metric that ranks a workload, and its heading. The others go by warm time.
_BY_SPACE = dict.fromkeys(("capacity", "fragmentation"), ("utilization", "utilization"))
_RANKED_BY = _BY_SPACE | {"latency": ("alloc_p99_ns", "alloc p99"), PROGRAM: ("", "kernel time")}
# An allocator's results, by what case they are of.
_Entries = Mapping[object, Case]


class Standing(NamedTuple):
    backend: Backend
    # None for one that cannot be compared, or does not compete.
    place: int | None
    failures: Sequence[Case]
    # Over all the cases, so only if it failed none.
    mean: float | None
    # To the reference, over the cases that both passed.
    ratio: float | None
    # Of the cases that it passed, and of the floors in its ratio, which have no row of their own.
    marks: str
    floor_marks: str


class Ranking(NamedTuple):
    measure: Measure
    # One allocator's results, which stand for the cases that all ran.
    cases: Sequence[Case]
    reference: Backend
    standings: Sequence[Standing]


def rankings(cases: Sequence[Case], baseline: Backend | None) -> Iterator[Ranking]:
    """The cases are of one kind of device. Two programs never share a ranking."""
    ranked = sorted(filter(_is_ranked, cases), key=lambda case: case.workload != "alloc-free")
    for own in grouped(ranked, lambda case: (case.workload, case.params.get("command"))).values():
        name, heading = _RANKED_BY.get(own[0].workload, ("", "warm time"))
        measure = measures.metric(name, own[0].declared) if name else measures.TIME
        for group in _groups([case for case in own if measure.has(case) or not case.is_ok]):
            yield _ranking(group, measure._replace(label=heading), baseline)


def _is_ranked(case: Case) -> bool:
    """A GPU with too little free memory for the heap is no fault of the allocator."""
    is_odd = case.is_floor or case.profiled or case.leaks or case.holds_its_own_bytes
    compares = case.workload == PROGRAM if case.is_of_program else case.workload != CALLBACK
    has_measure = case.device.is_timed or case.workload in _BY_SPACE
    return compares and has_measure and not is_odd and case.status != "out-of-memory"


def _groups(cases: Sequence[Case]) -> list[dict[Backend, _Entries]]:
    """Each set of allocators that met in a case, with all the cases that they all ran."""
    met = {key: {c.backend: c for c in own} for key, own in rivals(cases, OCCURRENCE).items()}
    met = {k: own for k, own in met.items() if any(c.status != "unsupported" for c in own.values())}
    sets = dict.fromkeys(map(frozenset, met.values()))
    groups: list[dict[Backend, _Entries]] = []
    for members in sets:
        # An allocator that has rivals in some cases needs no ranking of its own.
        if len(members) > 1 or not any(members < other for other in sets):
            keys = [key for key, own in met.items() if members <= own.keys()]
            groups.append({b: {key: met[key][b] for key in keys} for b in style.ordered(members)})
    return sorted(groups, key=lambda group: -sum(map(len, group.values())))


def _ranking(group: Mapping[Backend, _Entries], measure: Measure, given: Backend | None) -> Ranking:
    """By the fewest failures, and then by the ratio to the leader."""
    sign = -1 if measure.better == "higher" else 1
    passed = {b: {key: c for key, c in own.items() if c.is_ok} for b, own in group.items()}
    cases = list(next(iter(group.values())).values())

    def mean(own: Sequence[Case]) -> float | None:
        values = [measure.of(case) or 0 for case in own]
        return None if not values else geometric_mean(values) if all(values) else 0.0

    def ratio(backend: Backend, other: Backend) -> float | None:
        pairs = [
            (case, theirs)
            for key, case in passed[backend].items()
            if (theirs := case.floor if other.is_floor else passed[other].get(key))
            and measure.has(theirs)
        ]
        own, divisor = (mean([pair[side] for pair in pairs]) for side in (0, 1))
        return own / divisor if own is not None and divisor else None

    def score(backend: Backend, value: float | None) -> tuple[bool, int, bool, float]:
        is_apart = not backend.reuses_memory or backend.name == UNTOUCHED
        return is_apart, -len(passed[backend]), value is None, sign * (value or 0)

    leader = min(group, key=lambda b: score(b, mean(list(passed[b].values()))))
    scores = {backend: score(backend, ratio(backend, leader)) for backend in group}
    # A program is set against in-kernel malloc, as in the driver's table.
    usual = [b for b in group if b.name == IN_KERNEL_MALLOC and cases[0].workload == PROGRAM]
    choices = [given] if given and (given.is_floor or given in group) else usual
    reference = next((each for each in choices if ratio(leader, each)), leader)

    standings, order = [], sorted(scores.values())
    for backend in sorted(group, key=scores.__getitem__):
        is_apart, _, is_unknown, _ = scores[backend]
        place = None if is_apart or is_unknown else order.index(scores[backend]) + 1
        good = list(passed[backend].values())
        failures = [case for case in group[backend].values() if not case.is_ok]
        floors = [case.floor for case in good if case.floor and reference.is_floor]
        numbers = None if failures else mean(good), ratio(backend, reference)
        marks = notes.marks(*good), notes.marks(*floors)
        standings.append(Standing(backend, place, failures, *numbers, *marks))
    return Ranking(measure, cases, reference, standings)
