"""Finds the cases that each is measured against."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import chain

from plots.results import BLOCKS_PER_SM, LEAKING, PLACEMENT_PARAMS, RECLAIMER, Case
from plots.settings import grouped, key_of, numbered


def linked(cases: Sequence[Case]) -> list[Case]:
    """With their occurrences and their partners, which are of their own kind of device."""
    by_device = grouped(cases, lambda case: case.device).values()
    return [case for own in by_device for case in _with_partners(numbered(own))]


def _with_partners(cases: Sequence[Case]) -> list[Case]:
    floors = _Floors([case for case in cases if case.is_floor])
    floored = [case if case.is_floor else replace(case, floor=floors.of(case)) for case in cases]
    leaking = {_but_for_reclaimer(case): case for case in floored if case.leaks}
    return [
        replace(case, leaking=leaking.get(_but_for_reclaimer(case)))
        if case.params.get(RECLAIMER, LEAKING) != LEAKING
        else case
        for case in floored
    ]


def _but_for_reclaimer(case: Case) -> object:
    return key_of(case, RECLAIMER), case.backend, case.mode, case.placement


class _Floors:
    def __init__(self, floors: Sequence[Case]) -> None:
        shapes = dict.fromkeys(frozenset(floor.params) for floor in floors)
        self._shapes = sorted(shapes, key=len, reverse=True)
        self._repeats = grouped(floors, lambda floor: _key(floor, frozenset(floor.params)))
        self._by_run = {
            (key, floor.run): floor for key, own in self._repeats.items() for floor in reversed(own)
        }

    def of(self, case: Case) -> Case | None:
        """The floor that the driver gives the case, from any run; else a less specific of its own.

        The service's is unconfined.
        """
        shapes = [
            shape
            for shape in self._shapes
            if shape <= case.params.keys() and (case.is_direct or "app-sms" not in shape)
        ]
        needed = case.params.keys() - {BLOCKS_PER_SM, *(() if case.is_direct else PLACEMENT_PARAMS)}
        exact = [shape for shape in shapes if shape >= needed]
        found = chain(
            (self._of_own_run(case, shape) for shape in exact),
            (self._of_any_run(case, shape) for shape in exact),
            (self._of_own_run(case, shape) for shape in shapes),
        )
        return next(filter(None, found), None)

    def _of_own_run(self, case: Case, shape: frozenset[str]) -> Case | None:
        return self._by_run.get((_key(case, shape), case.run))

    def _of_any_run(self, case: Case, shape: frozenset[str]) -> Case | None:
        """The last before it, else the first: the driver writes each case behind its floor."""
        repeats = self._repeats.get(_key(case, shape), [])
        before = bisect(repeats, case.index, key=lambda floor: floor.index)
        return repeats[max(0, before - 1)] if repeats else None


def _key(case: Case, names: frozenset[str]) -> object:
    return case.workload, case.is_profiled, frozenset((name, case.params[name]) for name in names)
