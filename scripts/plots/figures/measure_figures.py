"""Arranges the figures with a panel for each measure: a workload's own, and those of metrics."""

from collections.abc import Iterator, Sequence

from plots import labels, measures, style
from plots.figures.chart import (
    Chart,
    Panel,
    figure_sized,
    rows_of,
    settings_per_figure,
    shared_and_captions,
)
from plots.figures.route_figures import ROUND_TRIP
from plots.figures.workload_figures import FIGURES, Figure
from plots.model import CALLBACK, UNPLACED, Case, mode_order
from plots.settings import (
    Setting,
    fields_order,
    grouped,
    in_supported_modes,
    key_of,
    placement_order,
    readable,
)


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    by_workload = {
        w: in_supported_modes(own) for w, own in grouped(cases, lambda c: c.workload).items()
    }
    shown = {(CALLBACK, ROUND_TRIP)}
    for workload, figures in FIGURES.items():
        for figure in figures:
            shown |= {(workload, each) for each in figure.panels.values() if isinstance(each, str)}
            yield from _charts(figure, [], by_workload.get(workload, []))
    for name, metric in cases[0].declared.items() if cases else ():
        if metric.better:
            notes = [f"{metric.better.capitalize()} is better."]
            figure = Figure("metric", labels.plain(metric.label), {"": name}, notes)
            for workload, own in by_workload.items():
                if (workload, name) not in shown and any(name in case.metrics for case in own):
                    yield from _charts(figure, [labels.slug(name), labels.slug(workload)], own)


def _charts(figure: Figure, name: list[str], cases: Sequence[Case]) -> Iterator[Chart]:
    def share_rows(settings: Sequence[Setting]) -> bool:
        return figure.series != "occupancy" and all(len(_panels(figure, s)) == 1 for s in settings)

    def room(settings: Sequence[Setting]) -> int:
        panels = max(len(_panels(figure, setting)) for setting in settings)
        return settings_per_figure(panels, share_rows(settings))

    for names, part in figure_sized(_settings(figure, cases), room):
        shared, captions = shared_and_captions(part)
        groups = [
            (labels.joined(caption, *_facts(setting.cases)), _panels(figure, setting))
            for caption, setting in zip(captions, part, strict=True)
        ]
        if share_rows(part):
            lone = [one._replace(title=labels.joined(one.title, head)) for head, (one,) in groups]
            groups = [("", lone)]
        rows = [row for heading, panels in groups for row in rows_of(panels, heading)]
        slug = "_".join(name + names)
        yield Chart(figure.kind, slug, figure.title, shared, rows, figure.notes, figure.along)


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

    settings = []
    for key, mode, placement in sorted(
        groups,
        key=lambda g: (fields_order(readable(g[0])), mode_order(g[1]), placement_order(g[2])),
    ):
        if _has_something_to_show(figure, own := groups[key, mode, placement]):
            where = {"placement": labels.placement(placement)} if placement != UNPLACED else {}
            settings.append(Setting({"mode": mode, **where, **readable(key)}, own))
    return settings


def _has_something_to_show(figure: Figure, cases: Sequence[Case]) -> bool:
    """A line takes two points."""
    if figure.along:
        return len({labels.whole_number(case.params[figure.along]) for case in cases} - {None}) > 1
    return not figure.series or any(len(case.series.get(figure.series, ())) > 1 for case in cases)


def _panels(figure: Figure, setting: Setting) -> list[Panel]:
    cases, declared = setting.cases, setting.cases[0].declared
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
