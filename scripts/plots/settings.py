"""Sorts one device's cases into settings: the sets of cases that may be compared."""

from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from itertools import zip_longest
from typing import NamedTuple, TypeVar

from plots import labels
from plots.model import BLOCKS_PER_SM, CACHE_LINES, PLACEMENT_PARAMS, Case, Placement, Value

# A case that a file holds twice is neither averaged nor dropped: its second is a setting apart.
OCCURRENCE = "occurrence"
# Other fields are read between these, by name.
_READING_ORDER = {"workload": -5, "size": -4, "threads": -3, "block": -2, "lanes": -1}
_READING_ORDER |= {"heap": 1, "seed": 2, "profiled": 3, OCCURRENCE: 4, "requests": 5}

Key = frozenset[tuple[str, Value]]
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


class Setting(NamedTuple):
    """Cases that agree in `fields`: their workload, and their parameters but for the placement."""

    fields: Mapping[str, Value]
    cases: Sequence[Case]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def in_turns(groups: Iterable[Sequence[T]]) -> list[T]:
    """The first of each group, then the second of each, and so on."""
    return [item for row in zip_longest(*groups) for item in row if item is not None]


def key_of(case: Case, *ignored: str) -> Key:
    """The fields of the case's setting."""
    fields = {**case.params, "workload": case.workload}
    if case.profiled:
        fields["profiled"] = "yes"
    if case.occurrence > 1:
        fields[OCCURRENCE] = case.occurrence
    for name in (*PLACEMENT_PARAMS, *ignored):
        fields.pop(name, None)
    return frozenset(fields.items())


def key_across_splits(case: Case, *ignored: str) -> Key:
    """With `blocks-per-sm`, the threads follow from the split."""
    return key_of(case, *ignored, *(["threads"] if BLOCKS_PER_SM in case.params else []))


def settings_of(cases: Iterable[Case], key: Callable[[Case], Key]) -> list[Setting]:
    settings = [Setting(readable(fields), own) for fields, own in grouped(cases, key).items()]
    return sorted(settings, key=lambda setting: fields_order(setting.fields))


def rivals(cases: Iterable[Case], *ignored: str) -> dict[tuple[Key, str, Placement], list[Case]]:
    """The cases that meet, by their fields, their mode and their placement.

    A strategy without a cache has no `lines`, and meets the caches of every size.
    """
    groups = grouped(cases, lambda case: (key_of(case, *ignored), case.mode, case.placement))
    cacheless = {
        group: (key_of(own[0], *ignored, CACHE_LINES), *group[1:])
        for group, own in groups.items()
        if CACHE_LINES in own[0].params
    }
    for group, other in cacheless.items():
        groups[group] += groups.get(other, [])
    for other in cacheless.values():
        groups.pop(other, None)
    return groups


def in_supported_modes(cases: Sequence[Case]) -> list[Case]:
    """Without the modes that are unsupported throughout, unless all are."""
    supported = {case.mode for case in cases if case.status != "unsupported"}
    return [case for case in cases if case.mode in supported or not supported]


def floors_of(cases: Iterable[Case]) -> list[Case]:
    return list(dict.fromkeys(filter(None, (case.own_floor for case in cases))))


def value_order(value: Value | None) -> tuple[int, float, int, str]:
    """Absent, then numbers, then ranges of sizes, then other text."""
    if value is None:
        return 0, 0, 0, ""
    if (number := value if isinstance(value, float) else labels.whole_number(value)) is not None:
        return 1, number, 0, ""
    if ends := labels.size_range(value):
        return 2, *ends, ""
    return 3, 0, 0, str(value)


def placement_order(placement: Placement) -> list[tuple[int, float, int, str]]:
    return [value_order(value) for value in placement]


def fields_order(fields: Mapping[str, Value]) -> tuple[object, ...]:
    leading = [value_order(fields.get(name)) for name in ("workload", "threads", "size")]
    return *leading, [(name, value_order(value)) for name, value in fields.items()]


def readable(items: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    return dict(sorted(items, key=lambda item: (_READING_ORDER.get(item[0], 0), item[0])))
