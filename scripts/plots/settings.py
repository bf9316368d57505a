"""Sorts one device's cases into settings: the sets of cases that may be compared."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from plots import words
from plots.results import Case, Value

# A case that a file holds twice is neither averaged nor dropped: its second is a setting apart.
OCCURRENCE = "occurrence"
_READING_ORDER = ("workload", "size", "threads", "block", "lanes")
_READ_LAST = ("heap", "seed", OCCURRENCE)


@dataclass(frozen=True)
class Setting:
    """Cases that agree in `fields`, their workload and parameters, and the floors beside them."""

    fields: Mapping[str, Value]
    cases: Sequence[Case]
    floors: Sequence[Case]


def settings_of(cases: Iterable[Case]) -> list[Setting]:
    """One for each workload and full set of parameters."""
    groups: dict[frozenset[tuple[str, Value]], list[Case]] = defaultdict(list)
    floors: dict[frozenset[tuple[str, Value]], list[Case]] = defaultdict(list)
    seen: Counter[object] = Counter()
    for case in cases:
        key = frozenset({**case.params, "workload": case.workload}.items())
        if case.is_floor:
            floors[key].append(case)
            continue
        identity = (key, case.backend, case.mode)
        seen[identity] += 1
        groups[key | {(OCCURRENCE, seen[identity])} if seen[identity] > 1 else key].append(case)

    settings = []
    for key, members in groups.items():
        beside = floors.get(frozenset(item for item in key if item[0] != OCCURRENCE), [])
        of_same_run = [floor for floor in beside if floor.run == members[0].run]
        settings.append(Setting(_readable(key), members, (of_same_run or beside)[:1]))
    settings += [Setting(_readable(key), [], floors[key][:1]) for key in floors.keys() - groups]
    return sorted(settings, key=_setting_order)


def joined_along(axis: str, settings: Iterable[Setting]) -> list[Setting]:
    """Joins the settings that differ in `axis` alone, where that gives a line of two points."""
    groups: dict[frozenset[tuple[str, Value]], list[Setting]] = defaultdict(list)
    for setting in settings:
        if axis in setting.fields:
            others = frozenset(item for item in setting.fields.items() if item[0] != axis)
            groups[others].append(setting)
    joined = [
        Setting(
            _readable(others),
            [case for member in members for case in member.cases],
            [floor for member in members for floor in member.floors],
        )
        for others, members in groups.items()
        if sum(bool(words.whole_number(member.fields[axis])) for member in members) > 1
    ]
    return sorted(joined, key=_setting_order)


def value_order(value: Value | None) -> tuple[int, int, int, str]:
    """Absent, then numbers, then ranges of sizes, then other text."""
    if value is None:
        return 0, 0, 0, ""
    if (number := words.whole_number(value)) is not None:
        return 1, number, 0, ""
    if ends := words.size_range(value):
        return 2, *ends, ""
    return 3, 0, 0, str(value)


def _setting_order(setting: Setting) -> tuple[object, ...]:
    leading = [value_order(setting.fields.get(name)) for name in ("workload", "threads", "size")]
    return *leading, [(name, value_order(value)) for name, value in setting.fields.items()]


def _readable(items: Iterable[tuple[str, Value]]) -> dict[str, Value]:
    def place(item: tuple[str, Value]) -> tuple[int, int, str]:
        name = item[0]
        if name in _READING_ORDER:
            return 0, _READING_ORDER.index(name), name
        return (2, _READ_LAST.index(name), name) if name in _READ_LAST else (1, 0, name)

    return dict(sorted(items, key=place))
