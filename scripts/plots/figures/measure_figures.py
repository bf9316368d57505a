"""Arranges the figures with a panel for each measure: a workload's own, and those of metrics."""

from collections.abc import Iterator, Sequence

from plots import labels, measures, settings, style
from plots.figures import paging
from plots.figures.chart import Chart, Panel, Row
from plots.figures.route_figures import ROUND_TRIP
from plots.figures.workload_figures import BY_WORKLOAD, VERDICT_FIGURE, Figure
from plots.model import CALLBACK, FILL_OF, UNPLACED, Case, mode_order
from plots.settings import Setting, grouped, key_of, readable


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    for workload, own in grouped(cases, lambda case: case.workload).items():
        is_timed = own[0].device.is_timed
        if not is_timed:
            yield from _charts(VERDICT_FIGURE, labels.slug(workload), own)
        for figure in BY_WORKLOAD.get(workload, []):
            figure = figure if is_timed else figure.without_times(own[0].declared)
            if figure.panels:
                yield from _charts(figure, "", own)
        shown = [each for one in BY_WORKLOAD.get(workload, []) for each in one.panels.values()]
        shown += [ROUND_TRIP] * (workload == CALLBACK)
        for name, metric in own[0].declared.items():
            if metric.better and name not in shown and any(name in case.metrics for case in own):
                note = f"{metric.better.capitalize()} is better."
                figure = Figure("metric", labels.plain(metric.label), {"": name}, note)
                yield from _charts(figure, f"{labels.slug(name)}_{labels.slug(workload)}", own)


def _charts(figure: Figure, name: str, cases: Sequence[Case]) -> Iterator[Chart]:
    def arrange(part: Sequence[Setting]) -> paging.Arrangement:
        rows = [Row(labels.joined(*_facts(own)), _panels(figure, own)) for _, own in part]
        return rows, figure.series != "occupancy" and all(len(own) == 1 for _, own in rows), {}

    # Panels share their scales, so fills of the heap and of capacity need a figure each.
    wholes = grouped(settings.in_supported_modes(cases), lambda case: case.params.get(FILL_OF, ""))
    for whole, own in wholes.items():
        full = f"{name}_{labels.field_slug(FILL_OF, whole)}" if len(wholes) > 1 else name
        empty = Chart(figure.kind, figure.title, [figure.note], figure.along, name=full.lstrip("_"))
        yield from paging.filled(empty, _settings(figure, own), arrange)


def _settings(figure: Figure, cases: Sequence[Case]) -> list[Setting]:
    groups = grouped(
        (case for case in cases if not figure.along or figure.along in case.params),
        lambda case: (key_of(case, figure.along), case.mode, case.placement),
    )
    # A strategy without a cache has no `lines`, and is compared with caches of every size.
    cacheless = {
        group: (key_of(own[0], figure.along, "lines"), *group[1:])
        for group, own in groups.items()
        if "lines" in own[0].params
    }
    for group, other in cacheless.items():
        groups[group] += groups.get(other, [])
    for other in cacheless.values():
        groups.pop(other, None)

    found = []
    for (key, mode, placement), own in groups.items():
        fields = readable(key)
        where = {"placement": labels.placement(placement)} if placement != UNPLACED else {}
        order = settings.fields_order(fields), mode_order(mode), settings.placement_order(placement)
        if _has_a_line(figure, own):
            found.append((order, Setting({"mode": mode, **where, **fields}, own)))
    return [setting for _, setting in sorted(found, key=lambda each: each[0])]


def _has_a_line(figure: Figure, cases: Sequence[Case]) -> bool:
    """Of two points or more, if the figure is of lines."""
    if figure.along:
        return len({labels.whole_number(case.params[figure.along]) for case in cases} - {None}) > 1
    return not figure.series or any(len(case.series.get(figure.series, ())) > 1 for case in cases)


def _panels(figure: Figure, cases: Sequence[Case]) -> list[Panel]:
    declared = cases[0].declared
    panels = [
        Panel(title, cases, measures.metric(shown, declared) if isinstance(shown, str) else shown)
        for title, shown in figure.panels.items()
    ]
    if figure.series != "epoch":
        return panels
    own = {case.backend: case for case in cases}
    return [Panel(labels.backend(b, own), [own[b]], panels[0].measure) for b in style.ordered(own)]


def _facts(cases: Sequence[Case]) -> Iterator[str]:
    """What the cases report of their input."""
    for name in ("vertices", "edges", "particles"):
        values = {case.metrics[name] for case in cases if case.is_ok and name in case.metrics}
        if len(values) == 1:
            yield f"{values.pop():,.0f} {name}"
