"""The figures made of lines: what each has on its axis, what its lines are, and its own notes."""

from collections.abc import Callable, Iterable
from dataclasses import replace

from matplotlib.figure import Figure

from plots import baseline, lines, modes, style, words
from plots.chart import Chart, Panel
from plots.even_axis import EvenAxis
from plots.lines import Series
from plots.parameter_axis import ParameterAxis
from plots.results import UNPLACED, Case, Placement, Value
from plots.settings import grouped
from plots.split_axis import SplitAxis


def backends_against_parameter(chart: Chart) -> Figure:
    parameter = chart.along or chart.kind.value
    axis = _axis(chart, parameter)
    note = "Shaded: not on the scale. A range is a uniform mix of sizes, and a file a histogram."
    chart = replace(
        chart,
        title=chart.title or f"Warm time against {parameter}",
        notes=[*chart.notes, *[note] * bool(axis.width_apart)],
    )
    return _backends_along(chart, parameter, axis)


def backends_against_fill(chart: Chart) -> Figure:
    fills = _by("fill", chart.cases)
    axis = EvenAxis("fill", fills, lambda fill: f"{words.plain(str(fill), 8)}%")
    return _backends_along(chart, "fill", axis)


def _backends_along(chart: Chart, parameter: str, axis: lines.HorizontalAxis[Value]) -> Figure:
    chart = baseline.as_ratios(chart, parameter)
    backends = chart.backends

    def series(panel: Panel) -> list[Series[Value]]:
        groups = grouped(panel.cases, lambda case: case.backend)
        return [
            Series(chart.label(each), chart.looks[each], (rank,), _by(parameter, groups[each]))
            for rank, each in enumerate(backends)
            if each in groups
        ]

    return lines.figure(chart, chart.title, axis, series, chart.notes, "line")


def time_against_work(chart: Chart) -> Figure:
    def label(case: Case) -> str:
        where = words.placement(case.placement) or words.WHOLE_GPU
        name = chart.label(case.backend) if case.is_floor else words.plain(case.mode)
        return f"{name}, {where}" if case.is_direct else name

    axis = _axis(chart, "work")
    own_notes = ["An async mode works while it waits for its block; the others work afterwards."]
    if axis.width_apart:
        own_notes.append("Shaded: no work, which is not on the scale.")
    series = _routes_by("work", label)
    return lines.figure(
        chart, _with_launch(chart, "Warm time against work"), axis, series, own_notes, "line"
    )


def callback_against_threads(chart: Chart) -> Figure:
    own_notes = [
        "The round trip is the mean time from posting a call to having its answer, in the median "
        "round. Lower is better. Calls per second are those of all threads together.",
        "In per-thread and service a thread waits for each answer. In async it works meanwhile, "
        "so its round trip includes the work.",
    ]
    axis = _axis(chart, "threads")
    series = _routes_by("threads", lambda case: words.plain(case.mode))
    return lines.figure(chart, "Calling the host from a kernel", axis, series, own_notes, "mode")


def rate_over_splits(chart: Chart) -> Figure:
    columns = [split for run in chart.split_runs for split in run]

    def one_series(cases: list[Case]) -> Series[Placement]:
        first = cases[0]
        placed = {case.placement: case for case in cases}
        label = words.plain(first.mode)
        is_whole_gpu = first.placement == UNPLACED
        if is_whole_gpu:
            label += f", {words.WHOLE_GPU}"
        elif first.is_direct:
            label += ", on the app SMs alone"
            equal = {split: placed.get(split.application_alone) for split in columns}
            placed = {split: case for split, case in equal.items() if case}
        return Series(label, _route_look(first), _route_rank(first), placed, is_whole_gpu)

    def series(panel: Panel) -> list[Series[Placement]]:
        return [one_series(cases) for cases in grouped(panel.cases, _route_rank).values()]

    own_notes = [
        "The mallocs and frees of a warm round, over the sum of its phases' medians. Higher is "
        "better. The splits are evenly spaced, not to scale."
    ]
    if any(map(_left_sms_idle, chart.cases)):
        own_notes.append("Some cases ran on fewer app SMs than they were given; see app_sms.")
    axis = SplitAxis(chart.split_runs)
    return lines.figure(
        chart,
        _with_launch(chart, "Requests per second by SM split"),
        axis,
        series,
        own_notes,
        "line",
    )


def _with_launch(chart: Chart, title: str) -> str:
    is_fused = any(case.placement.is_fused for case in chart.cases)
    return f"{title}, fused launch" if is_fused else title


def _left_sms_idle(case: Case) -> bool:
    given = words.whole_number(case.placement.app or 0) or 0
    return case.is_ok and case.metrics.get("app_sms", given) < given


def _axis(chart: Chart, parameter: str) -> ParameterAxis:
    return ParameterAxis(parameter, _by(parameter, chart.cases), chart.is_column)


def _by(parameter: str, cases: Iterable[Case]) -> dict[Value, Case]:
    return {case.params[parameter]: case for case in cases if parameter in case.params}


def _routes_by(
    parameter: str, label: Callable[[Case], str]
) -> Callable[[Panel], list[Series[Value]]]:
    return lambda panel: [
        Series(label(cases[0]), _route_look(cases[0]), rank, _by(parameter, cases))
        for rank, cases in grouped(panel.cases, _route_rank).items()
    ]


def _route_rank(case: Case) -> tuple[int, ...]:
    floor_place = case.backend.tag_place if case.is_floor else 0
    return case.is_floor, modes.order(case.mode)[0], case.placement != UNPLACED, floor_place


def _route_look(case: Case) -> style.Look:
    is_confined = case.placement != UNPLACED
    if case.is_floor:
        return style.floor_look(case.backend, is_confined)
    if case.is_direct and is_confined:
        return style.CONFINED_DIRECT_LOOK
    return style.ROUTE_LOOKS[modes.route(case.mode)]
