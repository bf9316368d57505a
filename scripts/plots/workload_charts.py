"""Arranges the figures that `designs.py` describes."""

import math
from collections.abc import Iterator, Mapping, Sequence

from plots import modes, paging, style, words
from plots.chart import MOST_ROWS, Chart, Kind, Panel, Row, chunks, columns_for
from plots.designs import DESIGNS, Design
from plots.results import UNPLACED, Case, Placement
from plots.settings import (
    Key,
    Setting,
    fields_order,
    grouped,
    in_supported_modes,
    key_of,
    placement_order,
    readable,
)

# What a case reports of its input.
_FACTS = ("vertices", "edges", "particles")

_Group = tuple[Key, str, Placement]


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    by_workload = grouped(cases, lambda case: case.workload)
    for workload, designs in DESIGNS.items():
        own = in_supported_modes(by_workload.get(workload, []))
        for design in designs:
            yield from _charts(design, own)


def _charts(design: Design, cases: Sequence[Case]) -> Iterator[Chart]:
    def room(settings: Sequence[Setting]) -> int:
        panels = max(len(_panels(design, setting)) for setting in settings)
        if panels == 1 and design.kind is not Kind.OCCUPANCY:
            return MOST_ROWS * 3
        return max(1, MOST_ROWS // math.ceil(panels / columns_for(panels)))

    for names, part in paging.figure_sized(_settings(design, cases), room):
        shared, captions = paging.shared_and_captions(part)
        notes = design.notes([case for setting in part for case in setting.cases if case.is_ok])
        rows = _rows(design, part, captions)
        yield Chart(design.kind, "_".join(names), shared, rows, design.title, notes, design.along)


def _settings(design: Design, cases: Sequence[Case]) -> list[Setting]:
    def order(members: Sequence[Case]) -> tuple[object, ...]:
        case = members[0]
        fields = readable(key_of(case, design.along))
        return fields_order(fields), modes.order(case.mode), placement_order(case.placement)

    def setting(members: Sequence[Case]) -> Setting:
        case = members[0]
        where = {"placement": words.placement(case.placement)} if case.placement != UNPLACED else {}
        fields = {"mode": case.mode, **where, **readable(key_of(case, design.along))}
        return Setting(fields, members, {})

    groups = grouped(
        (case for case in cases if not design.along or design.along in case.params),
        lambda case: (key_of(case, design.along), case.mode, case.placement),
    )
    joined = _beside_each_cache(groups)
    shown = [members for members in joined if _has_something_to_show(design, members)]
    return [setting(members) for members in sorted(shown, key=order)]


def _beside_each_cache(groups: Mapping[_Group, list[Case]]) -> list[list[Case]]:
    """A strategy without a cache has no `lines`, and is compared with caches of every size."""

    def without_lines(group: _Group) -> _Group:
        key, mode, placement = group
        return frozenset(field for field in key if field[0] != "lines"), mode, placement

    partners = {group: without_lines(group) for group in groups if without_lines(group) != group}
    taken = set(partners.values())
    return [
        members + groups.get(partners[group], []) if group in partners else members
        for group, members in groups.items()
        if group not in taken
    ]


def _has_something_to_show(design: Design, cases: Sequence[Case]) -> bool:
    """A line takes two points."""
    if design.along:
        return len({words.whole_number(case.params[design.along]) for case in cases} - {None}) > 1
    return not design.series or any(len(case.series.get(design.series, ())) > 1 for case in cases)


def _panels(design: Design, setting: Setting) -> list[Panel]:
    if design.kind is Kind.RECLAIM_EPOCHS:
        (measure,) = design.panels.values()
        cases = {case.backend: case for case in setting.cases}
        return [
            Panel(words.backend(each, cases), [cases[each]], measure)
            for each in style.ordered(cases)
        ]
    return [Panel(title, setting.cases, measure) for title, measure in design.panels.items()]


def _rows(design: Design, settings: Sequence[Setting], captions: Sequence[str]) -> list[Row]:
    headings = [
        words.joined(caption, _facts(setting.cases))
        for caption, setting in zip(captions, settings, strict=True)
    ]
    panels = [_panels(design, setting) for setting in settings]
    if all(len(own) == 1 for own in panels) and design.kind is not Kind.OCCUPANCY:
        lone = [
            Panel(words.joined(panel.title, heading), panel.cases, panel.measure)
            for heading, (panel,) in zip(headings, panels, strict=True)
        ]
        return [Row("", chunk) for chunk in chunks(lone, columns_for(len(lone)))]
    return [
        Row(heading, chunk)
        for heading, own in zip(headings, panels, strict=True)
        for chunk in chunks(own, columns_for(len(own)))
    ]


def _facts(cases: Sequence[Case]) -> str:
    found = {
        name: {case.metrics[name] for case in cases if case.is_ok and name in case.metrics}
        for name in _FACTS
    }
    return words.joined(
        *(f"{min(values):,.0f} {name}" for name, values in found.items() if len(values) == 1)
    )
