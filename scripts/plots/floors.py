"""Finds the floor of each case of one device."""

from collections.abc import Sequence
from dataclasses import replace

from plots.results import Case


def with_floors(cases: Sequence[Case]) -> list[Case]:
    floors = [case for case in cases if case.is_floor]
    return [case if case.is_floor else replace(case, floor=_floor(case, floors)) for case in cases]


def _floor(case: Case, floors: Sequence[Case]) -> Case | None:
    """Another run's floor serves only if it is the very same case. The service's is unconfined."""
    fitting = [
        floor
        for floor in floors
        if (floor.workload, floor.is_profiled) == (case.workload, case.is_profiled)
        and floor.params.items() <= case.params.items()
        and (case.is_direct or "app-sms" not in floor.params)
        and (floor.run == case.run or floor.params == case.params)
    ]
    return max(fitting, key=lambda floor: (floor.run == case.run, len(floor.params)), default=None)
