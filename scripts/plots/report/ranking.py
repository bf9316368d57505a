"""Ranks the backends of one workload on one kind of device."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from plots import measures, notes, style
from plots.measures import Measure
from plots.model import CALLBACK, Backend, Case
from plots.settings import OCCURRENCE, grouped, key_of

# The workloads that are ranked by a metric, and its heading. The others go by warm time.
_RANKED_BY = {
    "latency": ("alloc_p99_ns", "alloc p99"),
    "capacity": ("utilization", "utilization"),
    "fragmentation": ("utilization", "utilization"),
}


class Standing(NamedTuple):
    backend: Backend
    # Its cases that are ok, and those that were run.
    ok: int
    run: int
    mean: float | None
    # To the league's reference.
    ratio: float | None
    # Of the cases in its mean.
    marks: str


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


# A backend's cases, by what they are.
_Entries = Mapping[object, Case]


def rankings(cases: Sequence[Case], baseline: Backend | None) -> list[Ranking]:
    """The cases are of one kind of device."""
    ranked = [
        case
        for case in cases
        if not (case.is_floor or case.is_profiled or case.leaks or case.workload == CALLBACK)
    ]
    by_workload = grouped(ranked, lambda case: case.workload)
    return [_ranking(own, baseline) for own in by_workload.values()]


def _ranking(cases: Sequence[Case], baseline: Backend | None) -> Ranking:
    name, heading = _RANKED_BY.get(cases[0].workload, ("", "warm time"))
    measure = measures.metric(name, cases[0].declared) if name else measures.TIME
    measure = measure._replace(label=heading)
    entries: dict[Backend, _Entries] = {
        backend: {(key_of(case, OCCURRENCE), case.mode, case.placement): case for case in own}
        for backend, own in grouped(cases, lambda case: case.backend).items()
    }
    reusing = {backend: own for backend, own in entries.items() if backend.reuses_memory}
    apart = [backend for backend in entries if backend not in reusing]
    first = _league(list(reusing), entries, _common(reusing, measure), measure, baseline)
    # What never reuses runs out, which must not take cases from the others' ranking.
    common = _common(entries, measure)
    second = _league(apart, entries, common, measure, first.reference or baseline)
    every = {key for own in entries.values() for key in own}
    has_repeats = any(case.occurrence > 1 for case in cases)
    return Ranking(cases[0].workload, measure, len(every), first, second, has_repeats)


def _common(entries: Mapping[Backend, _Entries], measure: Measure) -> set[object]:
    """A backend that is ok in nothing has no say."""
    scored = [{key for key, case in own.items() if measure.has(case)} for own in entries.values()]
    return set.intersection(*(list(filter(None, scored)) or [set()]))


def _league(
    members: Sequence[Backend],
    entries: Mapping[Backend, _Entries],
    common: set[object],
    measure: Measure,
    wanted_reference: Backend | None,
) -> League:
    def mean(backend: Backend) -> float | None:
        return _geometric_mean([entries.get(backend, {}).get(key) for key in common], measure)

    def divisor(reference: Backend | None, backend: Backend) -> float | None:
        if reference is None or not reference.is_floor:
            return means.get(reference)
        own = entries[backend]
        return _geometric_mean([own[key].floor if key in own else None for key in common], measure)

    means: dict[Backend | None, float | None] = {backend: mean(backend) for backend in entries}
    sign = -1 if measure.better == "higher" else 1
    order = sorted(
        style.ordered(members), key=lambda each: (means[each] is None, sign * (means[each] or 0))
    )
    scored = [backend for backend in order if means[backend] is not None]
    reference = wanted_reference
    if not (scored and divisor(reference, scored[0])):
        reference = scored[0] if scored else None

    def standing(backend: Backend) -> Standing:
        own, value, against = entries[backend], means[backend], divisor(reference, backend)
        return Standing(
            backend,
            ok=sum(case.is_ok for case in own.values()),
            run=len(own),
            mean=value,
            ratio=value / against if value is not None and against else None,
            marks="" if value is None else notes.marks(*(own[key] for key in common)),
        )

    return League([standing(backend) for backend in order], len(common), reference)


def _geometric_mean(cases: Sequence[Case | None], measure: Measure) -> float | None:
    """None unless every case has a value."""
    found = (measure.of(case) for case in cases if case)
    values = [value for value in found if value is not None]
    if not values or len(values) < len(cases):
        return None
    return math.exp(math.fsum(map(math.log, values)) / len(values)) if all(values) else 0.0
