"""Ranks the backends of one workload on one kind of device."""

from collections.abc import Mapping, Sequence
from statistics import geometric_mean
from typing import NamedTuple

from plots import measures, notes, style
from plots.measures import Measure
from plots.model import CALLBACK, Backend, Case
from plots.settings import OCCURRENCE, grouped, key_of

# The metric that ranks a workload, and its heading. The others go by warm time.
_BY_SPACE = dict.fromkeys(("capacity", "fragmentation"), ("utilization", "utilization"))
_RANKED_BY = _BY_SPACE | {"latency": ("alloc_p99_ns", "alloc p99")}
# A backend's cases, by what they are.
_Entries = Mapping[object, Case]


class Standing(NamedTuple):
    backend: Backend
    # Its cases that are ok, and those that were run.
    ok: int
    run: int
    mean: float | None
    # To the league's reference.
    ratio: float | None
    # Of the cases in its mean, and of the floors in its ratio, which have no row of their own.
    marks: str
    floor_marks: str


class League(NamedTuple):
    """Backends that are measured over the same cases, the best first."""

    standings: Sequence[Standing]
    common_cases: int
    reference: Backend | None


class Ranking(NamedTuple):
    workload: str
    measure: Measure
    all_cases: int
    reusing: League
    never_reusing: League
    has_repeats: bool
    # Cases that were left out, since each backend held other bytes.
    unequal_fills: int


def rankings(cases: Sequence[Case], baseline: Backend | None) -> list[Ranking]:
    """The cases are of one kind of device."""
    ranked = (case for case in cases if not (case.is_floor or case.profiled or case.leaks))
    by_workload = grouped(ranked, lambda case: case.workload)
    found = [_ranking(own, baseline) for name, own in by_workload.items() if name != CALLBACK]
    return [each for each in found if cases[0].device.is_timed or each.workload in _BY_SPACE]


def _ranking(cases: Sequence[Case], baseline: Backend | None) -> Ranking:
    name, heading = _RANKED_BY.get(cases[0].workload, ("", "warm time"))
    measure = measures.metric(name, cases[0].declared) if name else measures.TIME
    measure = measure._replace(label=heading)
    workload, given = cases[0].workload, len(cases)
    cases = [case for case in cases if not case.holds_its_own_bytes]
    # A strategy without a cache has no `lines`, and is compared with caches of every size.
    caches = {case.params.get("lines") for case in cases} - {None} or {None}
    entries: dict[Backend, dict[object, Case]] = {case.backend: {} for case in cases}
    for case in cases:
        key = key_of(case, OCCURRENCE, "lines"), case.mode, case.placement
        for lines in [case.params["lines"]] if "lines" in case.params else caches:
            entries[case.backend][key, lines] = case
    reusing = {backend: own for backend, own in entries.items() if backend.reuses_memory}
    apart = [backend for backend in entries if backend not in reusing]
    first = _league(list(reusing), entries, _common(reusing, measure), measure, baseline)
    # What never reuses runs out, which must not take cases from the others' ranking.
    common = _common(entries, measure)
    second = _league(apart, entries, common, measure, first.reference or baseline)
    every = {each for own in entries.values() for each in own}
    has_repeats = any(case.occurrence > 1 for case in cases)
    return Ranking(workload, measure, len(every), first, second, has_repeats, given - len(cases))


def _common(entries: Mapping[Backend, _Entries], measure: Measure) -> set[object]:
    """A backend that is ok in nothing has no say."""
    scored = [{key for key in own if measure.has(own[key])} for own in entries.values()]
    return set.intersection(*(list(filter(None, scored)) or [set()]))


def _league(
    members: Sequence[Backend],
    entries: Mapping[Backend, _Entries],
    common: set[object],
    measure: Measure,
    reference: Backend | None,
) -> League:
    shared = {backend: [own.get(key) for key in common] for backend, own in entries.items()}
    means = {backend: _geometric_mean(own, measure) for backend, own in shared.items()}

    def divisor(backend: Backend) -> float | None:
        if reference and reference.is_floor:
            return _geometric_mean([case and case.floor for case in shared[backend]], measure)
        return means.get(reference) if reference else None

    sign = -1 if measure.better == "higher" else 1
    order = sorted(style.ordered(members), key=lambda b: (means[b] is None, sign * (means[b] or 0)))
    best = next((backend for backend in order if means[backend] is not None), None)
    if not (best and divisor(best)):
        reference = best

    standings = []
    for backend in order:
        own, mean, against = entries[backend].values(), means[backend], divisor(backend)
        ratio = mean / against if mean is not None and against else None
        counted = list(filter(None, shared[backend]))
        floors = [c.floor for c in counted if c.floor and reference and reference.is_floor]
        ok, marks = sum(case.is_ok for case in own), (notes.marks(*counted), notes.marks(*floors))
        standings.append(Standing(backend, ok, len(own), mean, ratio, *marks))
    return League(standings, len(common), reference)


def _geometric_mean(cases: Sequence[Case | None], measure: Measure) -> float | None:
    """None unless every case has a value."""
    values = [value for case in cases if case and (value := measure.of(case)) is not None]
    if not values or len(values) < len(cases):
        return None
    return geometric_mean(values) if all(values) else 0.0
