"""Arranges the figures that compare routes: a figure for each setting, a panel for each backend."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from plots import modes, style, words
from plots.chart import MOST_ROWS, Chart, Kind, Panel, Row, chunks
from plots.measures import CALL_RATE, REQUEST_RATE, ROUND_TRIP
from plots.results import UNPLACED, Case, Placement, Value
from plots.settings import (
    fields_order,
    floors_of,
    grouped,
    in_supported_modes,
    key_across_splits,
    placement_order,
    readable,
)
from plots.splits import in_runs

MOST_SPLITS = 36
# Splits that fit across a page, when several panels share a row.
SPLITS_IN_A_ROW = 27


def splits(cases: Sequence[Case]) -> list[Chart]:
    charts: list[Chart] = []
    placed = [case for case in cases if case.is_direct or case.placement != UNPLACED]
    for fields, members in _settings(placed):
        variants = grouped(members, lambda case: (case.mode, case.placement.launch)).values()
        if all(len({case.placement for case in variant}) == 1 for variant in variants):
            continue
        direct = [case for case in members if case.is_direct]
        served = [case for case in members if not case.is_direct]
        for launch, own in (grouped(served, lambda c: c.placement.launch) or {None: []}).items():
            shared = fields if launch is None else {**fields, "launch": launch}
            charts += _splits_parts(shared, own, direct)
    return _named(_paged(charts))


def work(cases: Sequence[Case]) -> list[Chart]:
    charts = []
    for fields, members in _settings([case for case in cases if "work" in case.params], "work"):
        served = {case.placement for case in members if not case.is_direct}
        confined = {case.placement for case in members} - {UNPLACED}
        for placement in sorted(served or confined or {UNPLACED}, key=placement_order):
            baselines = (UNPLACED, placement.application_alone)
            shown = [
                case
                for case in members
                if case.placement in (baselines if case.is_direct else [placement])
            ]
            lines = grouped(shown, lambda case: (case.backend, case.mode, case.placement))
            if any(len(line) > 1 for line in lines.values()):
                where = words.placement(placement) if served else ""
                shared = {**fields, "placement": where} if where else fields
                charts.append(_work_chart(shared, shown))
    return _named(_paged(charts))


def callback(cases: Sequence[Case]) -> list[Chart]:
    # Calls cannot be summed, so a run of every mode has six that are unsupported throughout.
    shown = [case for case in in_supported_modes(cases) if "threads" in case.params]
    charts = []
    for fields, members in _settings(shown, "threads"):
        measures = (ROUND_TRIP, CALL_RATE)
        rows = [Row("", [Panel("", members, measure)]) for measure in measures]
        charts.append(Chart(Kind.CALLBACK, "", fields, rows))
    return _named(charts)


def _settings(cases: Sequence[Case], *axes: str) -> list[tuple[dict[str, Value], list[Case]]]:
    """Groupings stay apart, since a warp's request is not a thread's."""
    settings = []
    groups = grouped(cases, lambda c: (key_across_splits(c, *axes), modes.grouping(c.mode)))
    for (key, grouping), members in groups.items():
        asker = {} if grouping == modes.PER_THREAD else {"requests": grouping}
        settings.append((readable(key) | asker, members))
    return sorted(settings, key=lambda setting: fields_order(setting[0]))


def _splits_parts(
    shared: Mapping[str, Value], served: Sequence[Case], direct: Sequence[Case]
) -> Iterator[Chart]:
    service_splits = {case.placement for case in served}
    beside_service = {split.application_alone for split in service_splits}
    alone = {case.placement for case in direct} - beside_service - {UNPLACED}
    runs = [*in_runs(service_splits), *in_runs(alone)]
    runs += [[UNPLACED]] if any(case.placement == UNPLACED for case in direct) else []
    panels = [
        replace(panel, measure=REQUEST_RATE) for panel in _panels_by_backend([*direct, *served])
    ]
    return narrowed(Chart(Kind.SPLITS, "", shared, [Row("", panels)], split_runs=runs), MOST_SPLITS)


def narrowed(chart: Chart, most_splits: int) -> Iterator[Chart]:
    """Parts of a `splits` figure, each with the column of the whole GPU."""
    whole_gpu = [run for run in chart.split_runs if UNPLACED in run]
    runs = [run for run in chart.split_runs if UNPLACED not in run]
    parts = _packed([part for run in runs for part in chunks(run, most_splits)], most_splits)
    for number, own_runs in enumerate(parts, 1):
        axis = [*own_runs, *whole_gpu]
        columns = [split for run in axis for split in run]
        shown = {*columns, *(split.application_alone for split in columns)}
        panels = [
            replace(panel, cases=cases)
            for panel in chart.panels
            if (cases := [case for case in panel.cases if case.placement in shown])
        ]
        across = min(3, max(1, SPLITS_IN_A_ROW // len(columns)))
        part = _counted("section" if "part" in chart.shared else "part", number, len(parts))
        yield replace(
            chart, shared={**chart.shared, **part}, rows=_rows(panels, across), split_runs=axis
        )


def _packed(runs: Sequence[Sequence[Placement]], most: int) -> list[list[Sequence[Placement]]]:
    parts: list[list[Sequence[Placement]]] = [[]]
    for run in runs:
        if sum(map(len, parts[-1])) + len(run) > most:
            parts.append([])
        parts[-1].append(run)
    return parts


def _work_chart(shared: Mapping[str, Value], cases: Sequence[Case]) -> Chart:
    """Cases with different threads did different work, so they never share a panel."""
    panels = []
    for panel in _panels_by_backend(cases):
        for own in grouped(panel.cases, lambda case: case.params.get("threads")).values():
            threads = None if "threads" in shared else own[0].params.get("threads")
            title = words.joined(panel.title, words.field("threads", threads) if threads else "")
            panels.append(Panel(title, [*own, *floors_of(own)]))
    in_pairs = len({case.params.get("threads") for case in cases}) == 2
    return Chart(Kind.WORK, "", shared, _rows(panels, 2 if in_pairs else 3))


def _panels_by_backend(cases: Sequence[Case]) -> list[Panel]:
    groups = grouped(cases, lambda case: case.backend)
    return [Panel(words.backend(each, groups), groups[each]) for each in style.ordered(groups)]


def _rows(panels: Sequence[Panel], across: int) -> list[Row]:
    return [Row("", chunk) for chunk in chunks(panels, across)]


def _paged(charts: Sequence[Chart]) -> list[Chart]:
    paged = []
    for chart in charts:
        pages = chunks(chart.rows, MOST_ROWS)
        for number, rows in enumerate(pages, 1):
            shared = {**chart.shared, **_counted("page", number, len(pages))}
            paged.append(replace(chart, shared=shared, rows=rows))
    return paged


def _counted(name: str, number: int, total: int) -> dict[str, Value]:
    return {name: f"{number} of {total}"} if total > 1 else {}


def _named(charts: Sequence[Chart]) -> list[Chart]:
    """By the fields in which they differ."""

    fields = {field for chart in charts for field in chart.shared}
    varying = {field for field in fields if len({each.shared.get(field) for each in charts}) > 1}

    def name(chart: Chart) -> str:
        return "_".join(
            words.field_slug(field, value)
            for field, value in chart.shared.items()
            if field in varying
        )

    return [replace(chart, name=name(chart)) for chart in charts]
