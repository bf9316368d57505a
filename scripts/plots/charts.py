"""Decides which figures there are and which cases each panel holds. Draws nothing."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from typing import TypeVar

from plots import style, words
from plots.results import Backend, Case, Device, Value
from plots.settings import Setting, joined_along, settings_of, value_order

MODES = (
    *("per-thread", "per-warp", "per-block"),
    *("service", "service-per-warp", "service-per-block"),
    *("async", "async-per-warp", "async-per-block"),
)
MOST_ROWS = 6

T = TypeVar("T")


class Kind(Enum):
    """The value starts the file's name; for a line chart it is also the parameter on its axis."""

    COMPARISON = "comparison"
    COLD_WARM = "cold-warm"
    SIZE = "size"
    THREADS = "threads"


@dataclass(frozen=True)
class Panel:
    """One setting in one mode. Its cases include the floor."""

    title: str
    cases: Sequence[Case]


@dataclass(frozen=True)
class Row:
    heading: str
    panels: Sequence[Panel]


@dataclass(frozen=True)
class Chart:
    kind: Kind
    name: str
    device: Device
    shared: Mapping[str, Value]
    rows: Sequence[Row]

    @property
    def panels(self) -> list[Panel]:
        return [panel for row in self.rows for panel in row.panels]

    @property
    def cases(self) -> list[Case]:
        return [case for panel in self.panels for case in panel.cases]

    @property
    def backends(self) -> list[Backend]:
        return sorted({case.backend for case in self.cases}, key=style.backend_order)


def charts_of(cases: Sequence[Case]) -> list[Chart]:
    by_device: dict[Device, list[Case]] = defaultdict(list)
    for case in cases:
        by_device[case.device].append(case)

    charts = []
    for device, device_cases in by_device.items():
        device_name = [words.slug(device.name)] if len(by_device) > 1 else []
        settings = settings_of(device_cases)
        for kind in Kind:
            for names, part in _figure_sized(_settings_for(kind, settings)):
                charts.append(_chart(kind, "_".join([kind.value, *device_name, *names]), part))
    return _with_distinct_names(charts)


def _settings_for(kind: Kind, settings: list[Setting]) -> list[Setting]:
    if kind is Kind.COMPARISON:
        return settings
    if kind is Kind.COLD_WARM:
        has_cold = any(case.cold_us for each in settings for case in (*each.cases, *each.floors))
        return settings if has_cold else []
    return joined_along(kind.value, settings)


def _modes(settings: Sequence[Setting]) -> list[str]:
    modes = {case.mode for setting in settings for case in setting.cases or setting.floors}
    return sorted(
        modes, key=lambda mode: (MODES.index(mode) if mode in MODES else len(MODES), mode)
    )


def _columns(panels: int) -> int:
    """Three columns put the nine modes in a row for each route."""
    return panels if panels <= 4 else 3


def _settings_per_figure(modes: int) -> int:
    if modes == 1:
        return MOST_ROWS * 3
    return max(1, MOST_ROWS // math.ceil(modes / _columns(modes)))


def _figure_sized(settings: list[Setting]) -> Iterator[tuple[list[str], list[Setting]]]:
    """Splits until each part fits a figure, and says for its file name what sets each apart."""
    if not settings:
        return
    room = _settings_per_figure(len(_modes(settings)))
    if len(settings) <= room:
        yield [], settings
        return

    names = dict.fromkeys(name for setting in settings for name in setting.fields)
    values = {name: {setting.fields.get(name) for setting in settings} for name in names}
    varying = [name for name in names if len(values[name]) > 1]
    name = min(varying, key=lambda name: (name != "workload", len(values[name])))
    groups = {
        value: [setting for setting in settings if setting.fields.get(name) == value]
        for value in sorted(values[name], key=value_order)
    }
    for value, group in groups.items():
        if len(group) > 1:
            own = [] if value is None else [words.field_slug(name, value)]
            for further, part in _figure_sized(group):
                yield own + further, part
    yield from _pages(name, [group[0] for group in groups.values() if len(group) == 1], room)


def _pages(
    name: str, settings: list[Setting], room: int
) -> Iterator[tuple[list[str], list[Setting]]]:
    """Even runs of settings that each have their own value of `name`."""
    if not settings:
        return
    pages = math.ceil(len(settings) / room)
    for page in _chunks(settings, math.ceil(len(settings) / pages)):
        first, last = (page[end].fields.get(name, "none") for end in (0, -1))
        until = f"-to-{words.value_slug(name, last)}" if len(page) > 1 else ""
        yield [words.field_slug(name, first) + until], page


def _chart(kind: Kind, name: str, settings: Sequence[Setting]) -> Chart:
    shared = {
        field: value
        for field, value in settings[0].fields.items()
        if all(setting.fields.get(field) == value for setting in settings)
    }
    captions = [
        words.fields({field: value for field, value in each.fields.items() if field not in shared})
        for each in settings
    ]
    modes = _modes(settings)
    rows = []
    if len(modes) == 1:
        shared = {"mode": modes[0], **shared}
        panels = [
            _panel(caption, setting, modes[0])
            for caption, setting in zip(captions, settings, strict=True)
        ]
        rows = [Row("", chunk) for chunk in _chunks(panels, _columns(len(panels)))]
    else:
        for caption, setting in zip(captions, settings, strict=True):
            panels = [_panel(words.plain(mode), setting, mode) for mode in modes]
            for index, chunk in enumerate(_chunks(panels, _columns(len(panels)))):
                rows.append(Row("" if index else caption, chunk))
    device = (settings[0].cases or settings[0].floors)[0].device
    return Chart(kind, name, device, shared, rows)


def _panel(title: str, setting: Setting, mode: str) -> Panel:
    return Panel(title, [*(case for case in setting.cases if case.mode == mode), *setting.floors])


def _chunks(items: list[T], length: int) -> list[list[T]]:
    return [items[start : start + length] for start in range(0, len(items), length)]


def _with_distinct_names(charts: Sequence[Chart]) -> list[Chart]:
    """Two values can give one slug, and some file systems ignore case."""
    seen: Counter[str] = Counter()
    renamed = []
    for chart in charts:
        name = chart.name[:200]
        seen[name.lower()] += 1
        count = seen[name.lower()]
        renamed.append(replace(chart, name=name if count == 1 else f"{name}.{count}"))
    return renamed
