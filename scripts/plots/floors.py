"""Tells a figure's floors apart where its cases were measured against several."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from plots import style
from plots.chart import Chart, Panel
from plots.results import Case
from plots.settings import key_of


def told_apart(chart: Chart) -> Chart:
    """Where a panel has two floors at one point, each floor becomes a backend of its own."""
    by_panel = [[case for case in panel.cases if case.is_floor] for panel in chart.panels]

    def are_distinct(name: Callable[[Case], str]) -> bool:
        return all(_are_distinct(floors, name) for floors in by_panel)

    if are_distinct(lambda _: ""):
        return chart
    name = _file_label if are_distinct(_file_label) else run_name
    floors = sorted((floor for own in by_panel for floor in own), key=lambda floor: floor.index)
    places = {tag: place for place, tag in enumerate(dict.fromkeys(map(name, floors)), 1)}
    tagged = {
        floor: replace(
            floor, backend=floor.backend._replace(tag=name(floor), tag_place=places[name(floor)])
        )
        for floor in floors
    }

    def with_tags(panel: Panel) -> Panel:
        return replace(panel, cases=[tagged.get(case, case) for case in panel.cases])

    looks = {floor.backend: style.floor_look(floor.backend) for floor in tagged.values()}
    return replace(chart.with_panels(with_tags), looks={**chart.looks, **looks})


def run_name(case: Case) -> str:
    """As the report numbers it."""
    return f"run {case.run + 1}"


def _file_label(case: Case) -> str:
    return case.file_label


def _are_distinct(floors: Sequence[Case], name: Callable[[Case], str]) -> bool:
    return len({(key_of(floor), floor.placement, name(floor)) for floor in floors}) == len(floors)
