"""Arranges the figures with a panel for each measure: a workload's own, and those of metrics."""

from collections.abc import Iterator, Sequence

from plots import labels, measures, settings, style
from plots.figures import paging
from plots.figures.chart import Chart, Panel, Shown
from plots.figures.route_figures import ROUND_TRIP
from plots.figures.workload_figures import BY_WORKLOAD, VERDICT_FIGURE, Figure
from plots.measures import MICROSECONDS
from plots.model import CALLBACK, FILL_OF, UNPLACED, Case, mode_order
from plots.settings import Setting, grouped, readable


def charts(cases: Sequence[Case], of_lines: bool, shown: Shown = ()) -> Iterator[Chart]:
    """Either those with a parameter on their axis, or the others."""
    for workload, own in grouped(cases, lambda case: case.workload).items():
        for figure, name in _figures(workload, own):
            if bool(figure.along) == of_lines and _panels(figure, own):
                yield from _charts(figure, name, own, shown)


def _figures(workload: str, cases: Sequence[Case]) -> Iterator[tuple[Figure, str]]:
    """Each with the rest of its file's name."""
    own = BY_WORKLOAD.get(workload, [])
    if not cases[0].device.is_timed:
        yield VERDICT_FIGURE, labels.slug(workload)
    yield from ((figure, "") for figure in own)
    shown = [each for figure in own for each in figure.panels.values()]
    shown += [ROUND_TRIP] * (workload == CALLBACK)
    for name, metric in cases[0].declared.items():
        if metric.better and name not in shown and any(name in case.metrics for case in cases):
            note = f"{metric.better.capitalize()} is better."
            figure = Figure("metric", labels.plain(metric.label), {"": name}, note)
            yield figure, f"{labels.slug(name)}_{labels.slug(workload)}"


def _charts(figure: Figure, name: str, cases: Sequence[Case], shown: Shown) -> Iterator[Chart]:
    def arrange(part: Sequence[Setting]) -> paging.Arrangement:
        return [_panels(figure, own) for _, own in part], {}

    # Panels share their scales, so fills of the heap and of capacity need a figure each.
    wholes = grouped(settings.in_supported_modes(cases), lambda case: case.params.get(FILL_OF, ""))
    for whole, own in wholes.items():
        full = f"{name}_{labels.field_slug(FILL_OF, whole)}" if len(wholes) > 1 else name
        empty = Chart(figure.kind, figure.title, [figure.note], figure.along, name=full.lstrip("_"))
        yield from paging.filled(empty, _settings(figure, own), arrange, shown)


def _settings(figure: Figure, cases: Sequence[Case]) -> list[Setting]:
    on_axis = (case for case in cases if not figure.along or figure.along in case.params)
    found = []
    for (key, mode, placement), own in settings.rivals(on_axis, figure.along).items():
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
        # A file need not declare a metric that none of its cases has.
        if not isinstance(shown, str) or shown in declared or cases[0].device.is_timed
    ]
    panels = [p for p in panels if cases[0].device.is_timed or p.measure.unit != MICROSECONDS]
    if figure.series != "epoch":
        return panels
    own = {case.backend: case for case in cases}
    return [Panel(labels.backend(b, own), [own[b]], panels[0].measure) for b in style.ordered(own)]
