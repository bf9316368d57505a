"""Ranks the backends of one workload on one kind of device."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from plots import measures, notes, style
from plots.measures import Measure
from plots.results import CALLBACK, Backend, Case
from plots.settings import OCCURRENCE, grouped, key_of


@dataclass(frozen=True)
class Criterion:
    name: str
    measure: Measure
    higher_is_better: bool = False


WARM_TIME = Criterion("warm time", measures.TIME)
CALL_TAIL = Criterion("alloc p99", measures.call_time("alloc_p99_ns"))
UTILIZATION = Criterion("utilization", measures.share("utilization"), higher_is_better=True)
_CRITERIA = {"latency": CALL_TAIL, "capacity": UTILIZATION, "fragmentation": UTILIZATION}


@dataclass(frozen=True)
class Standing:
    backend: Backend
    # Its cases that are ok, and those that were run.
    ok: int
    run: int
    mean: float | None
    # To the league's reference.
    ratio: float | None
    # Of the cases in its mean.
    marks: str


@dataclass(frozen=True)
class League:
    """Backends that are measured over the same cases, the best first."""

    standings: Sequence[Standing]
    common_cases: int
    reference: Backend | None


@dataclass(frozen=True)
class Ranking:
    workload: str
    criterion: Criterion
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
    criterion = _CRITERIA.get(cases[0].workload, WARM_TIME)
    entries: dict[Backend, _Entries] = {
        backend: {(key_of(case, OCCURRENCE), case.mode, case.placement): case for case in own}
        for backend, own in grouped(cases, lambda case: case.backend).items()
    }
    reusing = {backend: own for backend, own in entries.items() if backend.reuses_memory}
    apart = [backend for backend in entries if backend not in reusing]
    first = _league(list(reusing), entries, _common(reusing, criterion), criterion, baseline)
    # What never reuses runs out, which must not take cases from the others' ranking.
    common = _common(entries, criterion)
    second = _league(apart, entries, common, criterion, first.reference or baseline)
    every = {key for own in entries.values() for key in own}
    has_repeats = any(case.occurrence > 1 for case in cases)
    return Ranking(cases[0].workload, criterion, len(every), first, second, has_repeats)


def _common(entries: Mapping[Backend, _Entries], criterion: Criterion) -> set[object]:
    """A backend that is ok in nothing has no say."""
    scored = [
        {key for key, case in own.items() if criterion.measure.has(case)}
        for own in entries.values()
    ]
    return set.intersection(*(list(filter(None, scored)) or [set()]))


def _league(
    members: Sequence[Backend],
    entries: Mapping[Backend, _Entries],
    common: set[object],
    criterion: Criterion,
    wanted_reference: Backend | None,
) -> League:
    def mean(backend: Backend) -> float | None:
        return _geometric_mean([entries.get(backend, {}).get(key) for key in common], criterion)

    def divisor(reference: Backend | None, backend: Backend) -> float | None:
        if reference is None or not reference.is_floor:
            return means.get(reference)
        own = entries[backend]
        return _geometric_mean(
            [own[key].floor if key in own else None for key in common], criterion
        )

    means: dict[Backend | None, float | None] = {backend: mean(backend) for backend in entries}
    sign = -1 if criterion.higher_is_better else 1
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


def _geometric_mean(cases: Sequence[Case | None], criterion: Criterion) -> float | None:
    """None unless every case has a value."""
    found = (criterion.measure.of(case) for case in cases if case)
    values = [value for value in found if value is not None]
    if not values or len(values) < len(cases):
        return None
    return math.exp(math.fsum(map(math.log, values)) / len(values)) if all(values) else 0.0
