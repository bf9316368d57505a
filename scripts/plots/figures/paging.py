"""Fills figures of one kind with settings, and names each by what sets it apart."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from plots import labels
from plots.figures.chart import MOST_ROWS, Chart, Row, chunks, rows_of
from plots.model import Value
from plots.settings import Setting, grouped, value_order

# Gives a row of panels for each setting, whether settings share rows, and what else they share.
Arrangement = tuple[list[Row], bool, dict[str, Value]]
Arrange = Callable[[Sequence[Setting]], Arrangement]
Part = tuple[list[str], Sequence[Setting]]


def filled(empty: Chart, settings: Sequence[Setting], arrange: Arrange) -> Iterator[Chart]:
    """What all the settings of a figure share stands under its title, and the rest above each."""
    for names, part in _parts(settings, arrange):
        common = set.intersection(*(set(setting.fields.items()) for setting in part))
        arranged, share_rows, shared = arrange(part)
        shared.update(each for each in part[0].fields.items() if each in common)
        rows, all_panels = [], []
        for setting, (remark, panels) in zip(part, arranged, strict=True):
            own = {name: value for name, value in setting.fields.items() if name not in shared}
            heading = labels.joined(labels.fields(own), remark)
            rows += rows_of(panels, heading)
            all_panels += [p._replace(title=labels.joined(heading, p.title)) for p in panels]
        name = "_".join(filter(None, [empty.name, *names]))
        rows = rows_of(all_panels) if share_rows else rows
        yield replace(empty, name=name, shared=shared, rows=rows)


def _parts(settings: Sequence[Setting], arrange: Arrange) -> Iterator[Part]:
    if not settings:
        return
    arranged, share_rows, _ = arrange(settings)
    widest = max((row.panels for row in arranged), key=len)
    most = max(1, MOST_ROWS * 3 // len(widest) if share_rows else MOST_ROWS // len(rows_of(widest)))
    if len(settings) <= most:
        yield [], settings
        return

    names = dict.fromkeys(name for setting in settings for name in setting.fields)
    values = {name: {setting.fields.get(name) for setting in settings} for name in names}
    varying = [name for name in names if len(values[name]) > 1]
    name = min(varying, key=lambda name: (name != "workload", len(values[name])))
    by_value = grouped(settings, lambda setting: setting.fields.get(name))
    lone = []
    for value in sorted(by_value, key=value_order):
        if len(by_value[value]) == 1:
            lone += by_value[value]
            continue
        own = [] if value is None else [labels.field_slug(name, value)]
        for further, part in _parts(by_value[value], arrange):
            yield own + further, part
    for page in chunks(lone, math.ceil(len(lone) / math.ceil(len(lone) / most))) if lone else []:
        first, last = (page[end].fields.get(name, "none") for end in (0, -1))
        until = f"-to-{labels.value_slug(name, last)}" if len(page) > 1 else ""
        yield [labels.field_slug(name, first) + until], page
