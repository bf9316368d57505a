"""Sorts one device's cases into settings: the sets of cases that may be compared."""

from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import TypeVar

from plots import words
from plots.results import BLOCKS_PER_SM, PLACEMENT_PARAMS, Case, Placement, Value

# A case that a file holds twice is neither averaged nor dropped: its second is a setting apart.
OCCURRENCE = "occurrence"
PROFILED = "profiled"
_READING_ORDER = ("workload", "size", "threads", "block", "lanes")
_READ_LAST = ("heap", "seed", PROFILED, OCCURRENCE)

Key = frozenset[tuple[str, Value]]
T = TypeVar("T")
K = TypeVar("K", bound=Hashable)


@dataclass(frozen=True)
class Setting:
    """Cases that agree in `fields`: their workload, and their parameters but for the placement."""

    fields: Mapping[str, Value]
    cases: Sequence[Case]
    floors: Mapping[Placement, Sequence[Case]]

    @property
    def all_floors(self) -> list[Case]:
        return [floor for floors in self.floors.values() for floor in floors]


def grouped(items: Iterable[T], key: Callable[[T], K]) -> dict[K, list[T]]:
    groups: dict[K, list[T]] = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return dict(groups)


def numbered(cases: Iterable[Case]) -> list[Case]:
    """With their occurrences."""
    seen: Counter[object] = Counter()
    result = []
    for case in cases:
        identity = (key_of(case), case.placement, case.backend, case.mode)
        seen[identity] += 1
        is_repeat = seen[identity] > 1 and not case.is_floor
        result.append(replace(case, occurrence=seen[identity]) if is_repeat else case)
    return result


def key_of(case: Case, *ignored: str) -> Key:
    """The fields of the case's setting."""
    fields = {**case.params, "workload": case.workload}
    if case.is_profiled:
        fields[PROFILED] = "yes"
    if case.occurrence > 1:
        fields[OCCURRENCE] = case.occurrence
    for name in (*PLACEMENT_PARAMS, *ignored):
        fields.pop(name, None)
    return frozenset(fields.items())


def key_across_splits(case: Case, *ignored: str) -> Key:
    """With `blocks-per-sm`, the threads follow from the split."""
    return key_of(case, *ignored, *(["threads"] if BLOCKS_PER_SM in case.params else []))


def in_supported_modes(cases: Sequence[Case]) -> list[Case]:
    """Without the modes that are unsupported throughout, unless all are."""
    supported = {case.mode for case in cases if case.status != "unsupported"}
    return [case for case in cases if case.mode in supported or not supported]


def lone_floors(cases: Sequence[Case]) -> list[Case]:
    """The floors of each setting that has nothing else."""
    taken = {key_of(case, BLOCKS_PER_SM) for case in cases if not case.is_floor}
    return [case for case in cases if case.is_floor and key_of(case) not in taken]


def settings_of(cases: Iterable[Case]) -> list[Setting]:
    """A floor among the cases stands in a setting of its own."""
    settings = []
    for key, members in grouped(cases, key_of).items():
        floors = {
            placement: floors_of(group)
            for placement, group in grouped(members, lambda case: case.placement).items()
        }
        settings.append(Setting(readable(key), [c for c in members if not c.is_floor], floors))
    return sorted(settings, key=lambda setting: fields_order(setting.fields))


def floors_of(cases: Iterable[Case]) -> list[Case]:
    return list(dict.fromkeys(filter(None, (case.own_floor for case in cases))))


def joined_along(axis: str, settings: Iterable[Setting]) -> list[Setting]:
    """Joins the settings that differ in `axis` alone, where that gives a line of two points."""

    def others(setting: Setting) -> Key:
        fields = {name: value for name, value in setting.fields.items() if name != axis}
        if axis == "threads" and BLOCKS_PER_SM in fields:
            fields[BLOCKS_PER_SM] = "varies"
        return frozenset(fields.items())

    joined = []
    for key, members in grouped((each for each in settings if axis in each.fields), others).items():
        floors: dict[Placement, list[Case]] = defaultdict(list)
        points: Counter[Placement] = Counter()
        for member in members:
            for placement, own in member.floors.items():
                floors[placement] += own
                points[placement] += bool(words.whole_number(member.fields[axis]))
        if max(points.values()) > 1:
            cases = [case for member in members for case in member.cases]
            joined.append(Setting(readable(key), cases, dict(floors)))
    return sorted(joined, key=lambda setting: fields_order(setting.fields))


def value_order(value: Value | None) -> tuple[int, float, int, str]:
    """Absent, then numbers, then ranges of sizes, then other text."""
    if value is None:
        return 0, 0, 0, ""
    if isinstance(value, float):
        return 1, value, 0, ""
    if (number := words.whole_number(value)) is not None:
        return 1, number, 0, ""
    if ends := words.size_range(value):
        return 2, *ends, ""
    return 3, 0, 0, str(value)


def placement_order(placement: Placement) -> list[tuple[int, float, int, str]]:
    return [value_order(value) for value in placement]


def fields_order(fields: Mapping[str, Value]) -> tuple[object, ...]:
    leading = [value_order(fields.get(name)) for name in ("workload", "threads", "size")]
    return *leading, [(name, value_order(value)) for name, value in fields.items()]


def readable(items: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    def place(item: tuple[str, Value]) -> tuple[int, int, str]:
        name = item[0]
        if name in _READING_ORDER:
            return 0, _READING_ORDER.index(name), name
        return (2, _READ_LAST.index(name), name) if name in _READ_LAST else (1, 0, name)

    return dict(sorted(items, key=place))
