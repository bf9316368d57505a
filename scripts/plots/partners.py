"""Finds the cases that each is measured against."""

from collections.abc import Sequence
from dataclasses import replace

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
        self._shapes = list(dict.fromkeys(frozenset(floor.params) for floor in floors))
        self._by_run: dict[tuple[object, int | None], Case] = {}
        for floor in floors:
            for run in (floor.run, None):
                self._by_run.setdefault((_key(floor, frozenset(floor.params)), run), floor)

    def of(self, case: Case) -> Case | None:
        """Another run's floor serves, as in a resumed sweep, only if this run would have the same.

        The service's is unconfined.
        """
        shapes = [
            shape
            for shape in self._shapes
            if shape <= case.params.keys() and (case.is_direct or "app-sms" not in shape)
        ]
        shapes.sort(key=len, reverse=True)
        wanted: list[tuple[frozenset[str], int | None]] = [(shape, case.run) for shape in shapes]
        needed = case.params.keys() - {BLOCKS_PER_SM, *(() if case.is_direct else PLACEMENT_PARAMS)}
        wanted += [(shape, None) for shape in shapes if shape >= needed]
        found = (self._by_run.get((_key(case, shape), run)) for shape, run in wanted)
        return next(filter(None, found), None)


def _key(case: Case, names: frozenset[str]) -> object:
    return case.workload, case.is_profiled, frozenset((name, case.params[name]) for name in names)
