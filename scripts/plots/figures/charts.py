"""Collects the figures that the cases make, and names them."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from msgspec import structs

from plots import labels, style
from plots.figures import backend_figures, measure_figures, route_figures
from plots.figures.chart import Chart
from plots.figures.splits import at_usual_split
from plots.figures.workload_figures import FIGURES
from plots.model import BLOCKS_PER_SM, CALLBACK, STAGING, VERDICTS, Backend, Case
from plots.settings import grouped, key_across_splits, key_of

# In the order in which a sample of a large sweep takes them.
KINDS = (
    *("comparison", VERDICTS, CALLBACK),
    *(figure.kind for figure in FIGURES),
    *("metric", "size", "threads", "splits", "work", "cold-warm"),
)
_NOT_COMPARED_BY_TIME = ("latency", "capacity", "fragmentation", STAGING)
# The first of these that tells a figure's floors apart names them.
_FLOOR_NAMES: Sequence[Callable[[Case], str]] = (
    lambda _: "",
    lambda floor: floor.file_label,
    labels.run,
    lambda floor: f"result {floor.index + 1}",
)
_OTHER_SPLITS = (
    "The file has other SM splits, which the splits figure shows. Here is the one most often run, "
    "or else the nearest to the default."
)


def charts_of(cases: Sequence[Case], baseline: Backend | None = None) -> list[Chart]:
    looks = style.looks(case.backend for case in cases)
    by_device = grouped(cases, lambda case: case.device)
    charts = []
    # Two values can give one slug, and some file systems ignore case.
    seen: Counter[str] = Counter()
    for device, device_cases in by_device.items():
        device_name = labels.slug(device.name) if len(by_device) > 1 else ""
        for chart in _charts_of_device(device_cases):
            name = "_".join(filter(None, [chart.kind, device_name, chart.name]))[:200]
            seen[name.lower()] += 1
            name += f".{seen[name.lower()]}" * (seen[name.lower()] > 1)
            own = baseline if any(case.backend == baseline for case in chart.cases) else None
            charts.append(_floors_told_apart(replace(chart, name=name, looks=looks, baseline=own)))
    return charts


def _charts_of_device(cases: Sequence[Case]) -> Iterator[Chart]:
    """Each is named only by what sets it apart from the others of its kind."""
    yield from measure_figures.charts([case for case in cases if not case.is_floor])
    if not cases[0].device.is_timed:
        return
    cases = [case for case in cases if case.workload not in _NOT_COMPARED_BY_TIME]
    allocating = [case for case in cases if case.workload != CALLBACK and not case.is_floor]
    usual = at_usual_split(allocating)
    swept = {key_across_splits(case) for case in set(allocating) - set(usual)}
    taken = {key_of(case, BLOCKS_PER_SM) for case in cases if not case.is_floor}
    lone_floors = [case for case in cases if case.is_floor and key_of(case) not in taken]
    for chart in (*backend_figures.charts([*usual, *lone_floors]), *route_figures.work(usual)):
        omits_splits = swept and any(key_across_splits(case) in swept for case in chart.cases)
        yield replace(chart, notes=[_OTHER_SPLITS, *chart.notes]) if omits_splits else chart
    yield from route_figures.splits(allocating)
    yield from route_figures.callback([case for case in cases if case.workload == CALLBACK])


def _floors_told_apart(chart: Chart) -> Chart:
    """Each floor becomes a backend where a panel has two at one point, or on different SMs."""
    by_panel = [[case for case in panel.cases if case.is_floor] for panel in chart.panels]

    def are_distinct(name: Callable[[Case], str]) -> bool:
        points = [{(key_of(each), each.placement, name(each)) for each in own} for own in by_panel]
        return sum(map(len, points)) == sum(map(len, by_panel))

    # The lines of `work` name their SMs already.
    says_sms = chart.kind != "work" and any(len({c.placement for c in own}) > 1 for own in by_panel)
    if are_distinct(_FLOOR_NAMES[0]) and not says_sms:
        return chart
    name = next(filter(are_distinct, _FLOOR_NAMES))
    tagged, places = {}, dict[str, int]()
    for floor in sorted((floor for own in by_panel for floor in own), key=lambda each: each.index):
        sms = labels.placement(floor.placement) or labels.WHOLE_GPU
        tag = labels.joined(name(floor), sms * says_sms)
        place = places.setdefault(tag, len(places) + 1)
        backend = floor.backend._replace(tag=tag, tag_place=place)
        tagged[floor] = structs.replace(floor, backend=backend)
    looks = {floor.backend: style.floor_look(floor.backend) for floor in tagged.values()}
    return replace(chart, looks={**chart.looks, **looks}).with_panels(
        lambda panel: panel._replace(cases=[tagged.get(case, case) for case in panel.cases])
    )
