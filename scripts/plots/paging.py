"""Splits settings among figures, and names each part."""

import math
from collections.abc import Callable, Iterator, Sequence

from plots import words
from plots.chart import chunks
from plots.results import Value
from plots.settings import Setting, grouped, value_order

Part = tuple[list[str], Sequence[Setting]]


def figure_sized(
    settings: list[Setting], room: Callable[[Sequence[Setting]], int]
) -> Iterator[Part]:
    """Splits until each part fits a figure, and says for its file name what sets each apart."""
    if not settings:
        return
    most = room(settings)
    if len(settings) <= most:
        yield [], settings
        return

    names = dict.fromkeys(name for setting in settings for name in setting.fields)
    values = {name: {setting.fields.get(name) for setting in settings} for name in names}
    varying = [name for name in names if len(values[name]) > 1]
    name = min(varying, key=lambda name: (name != "workload", len(values[name])))
    by_value = grouped(settings, lambda setting: setting.fields.get(name))
    groups = {value: by_value[value] for value in sorted(by_value, key=value_order)}
    for value, group in groups.items():
        if len(group) > 1:
            own = [] if value is None else [words.field_slug(name, value)]
            for further, part in figure_sized(group, room):
                yield own + further, part
    yield from _pages(name, [group[0] for group in groups.values() if len(group) == 1], most)


def shared_and_captions(settings: Sequence[Setting]) -> tuple[dict[str, Value], list[str]]:
    """The fields in which all agree, and the rest of each in words."""
    shared = {
        field: value
        for field, value in settings[0].fields.items()
        if all(setting.fields.get(field) == value for setting in settings)
    }
    return shared, [
        words.fields({field: value for field, value in each.fields.items() if field not in shared})
        for each in settings
    ]


def _pages(name: str, settings: list[Setting], room: int) -> Iterator[Part]:
    """Even runs of settings that each have their own value of `name`."""
    if not settings:
        return
    pages = math.ceil(len(settings) / room)
    for page in chunks(settings, math.ceil(len(settings) / pages)):
        first, last = (page[end].fields.get(name, "none") for end in (0, -1))
        until = f"-to-{words.value_slug(name, last)}" if len(page) > 1 else ""
        yield [words.field_slug(name, first) + until], page
