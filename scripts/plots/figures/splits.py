"""Sweeps over SM splits: which split stands for a sweep, and the order of them all."""

from collections import Counter
from collections.abc import Iterable, Sequence

from plots import labels
from plots.model import UNPLACED, Case, Placement
from plots.settings import grouped, key_across_splits, placement_order, value_order

DEFAULT_SERVER_SMS = 8
# What a sweep may hold still, as indices into (application, manager, collector, their total).
_HELD = ((1, 2), (2, 3), (1, 3), (0, 3), (0, 2), (0, 1))


def at_usual_split(cases: Sequence[Case]) -> list[Case]:
    """One split for each setting, mode and launch, chosen without regard to any time.

    Direct calls stay if they had the whole GPU, or the SMs of a chosen split's application.
    """
    runs = Counter(case.placement for case in cases if case.status != "unsupported")

    def rank(split: Placement) -> tuple[object, ...]:
        """The most often run, then the nearest to the driver's default."""
        app, *servers = _counts(split)
        distance = sum(abs(sms - DEFAULT_SERVER_SMS) for sms in servers)
        return -runs[split], distance, -app, placement_order(split)

    kept: set[Case] = set()
    for setting in grouped(cases, key_across_splits).values():
        baselines = {UNPLACED}
        variants = grouped(setting, lambda case: (case.mode, case.placement.launch)).values()
        for group in sorted(variants, key=lambda group: group[0].is_direct):
            placements = {case.placement for case in group}
            chosen = {min(placements, key=rank)}
            if group[0].is_direct:
                chosen = baselines & placements or chosen
            else:
                baselines |= {Placement(placement.app) for placement in chosen}
            kept.update(case for case in group if case.placement in chosen)
    return [case for case in cases if case in kept]


def in_runs(splits: Iterable[Placement]) -> list[list[Placement]]:
    """The fewest runs in which one role grows, alone or at the cost of one other."""
    ordered = sorted(
        set(splits),
        key=lambda each: [value_order(sms) for sms in (each.manager, each.collector, each.app)],
    )
    totals = Counter(sum(_counts(split)) for split in ordered if all(_counts(split)))
    everything = max(totals, key=lambda total: totals[total], default=0)

    def holding(held: tuple[int, int]) -> list[list[Placement]]:
        def constants(split: Placement) -> tuple[object, ...]:
            # A role that was to have the rest, where none was left, has no count.
            total = sum(_counts(split)) if all(_counts(split)) else everything
            return tuple(value_order((*split[:3], total)[index]) for index in held)

        runs = grouped(ordered, constants)
        return [runs[key] for key in sorted(runs)]

    return min(map(holding, _HELD), key=len)


def _counts(split: Placement) -> list[int]:
    return [labels.whole_number(sms or 0) or 0 for sms in split[:3]]
