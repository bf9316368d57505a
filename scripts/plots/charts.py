"""Decides which figures a file has, and their names. Draws nothing."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from plots import backend_charts, floors, route_charts, style, words, workload_charts
from plots.chart import Chart
from plots.results import CALLBACK, STAGING, Backend, Case
from plots.settings import grouped, key_across_splits, lone_floors
from plots.splits import at_usual_split

_NOT_COMPARED_BY_TIME = ("latency", "capacity", "fragmentation", STAGING)


def charts_of(cases: Sequence[Case], baseline: Backend | None = None) -> list[Chart]:
    """The cases are linked to their partners."""
    looks = style.looks(case.backend for case in cases)
    by_device = grouped(cases, lambda case: case.device)
    charts = []
    for device, device_cases in by_device.items():
        device_name = [words.slug(device.name)] if len(by_device) > 1 else []
        for chart in _charts_of_device(device_cases):
            name = "_".join(filter(None, [chart.kind.value, *device_name, chart.name]))
            own = baseline if any(case.backend == baseline for case in chart.cases) else None
            charts.append(floors.told_apart(replace(chart, name=name, looks=looks, baseline=own)))
    return _with_distinct_names(charts)


def _charts_of_device(cases: Sequence[Case]) -> Iterator[Chart]:
    """Each is named only by what sets it apart from the others of its kind."""
    yield from workload_charts.charts([case for case in cases if not case.is_floor])
    cases = [case for case in cases if case.workload not in _NOT_COMPARED_BY_TIME]
    allocating = [case for case in cases if case.workload != CALLBACK and not case.is_floor]
    usual = at_usual_split(allocating)
    swept = {key_across_splits(case) for case in set(allocating) - set(usual)}
    for chart in (*backend_charts.charts([*usual, *lone_floors(cases)]), *route_charts.work(usual)):
        omits_splits = any(key_across_splits(case) in swept for case in chart.cases)
        yield replace(chart, omits_splits=omits_splits)
    yield from route_charts.splits(allocating)
    yield from route_charts.callback([case for case in cases if case.workload == CALLBACK])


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
