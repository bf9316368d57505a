"""Arranges the figures that compare backends' times, with a panel for each setting and mode."""

from collections.abc import Iterator, Sequence

from plots import labels
from plots.figures.chart import (
    Chart,
    Panel,
    figure_sized,
    rows_of,
    settings_per_figure,
    shared_and_captions,
)
from plots.figures.workload_figures import FIGURES
from plots.model import BLOCKS_PER_SM, UNPLACED, Case, Placement, mode_order, route
from plots.settings import Key, Setting, floors_of, grouped, key_of, placement_order, settings_of


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    """A workload with figures of its own has no floor and many options, so it stands apart."""
    families = grouped(cases, lambda case: case.workload if case.workload in FIGURES else "")
    for workload, own in families.items():
        name = [workload] if workload and len(families) > 1 else []
        settings = settings_of(own, key_of)
        # Each round of reclaim is the first on a new heap.
        has_cold = workload != "reclaim" and any(case.cold_us for case in (*own, *floors_of(own)))
        for kind, title, along, shown in (
            ("comparison", "Warm time by backend", "", [] if workload else settings),
            ("cold-warm", "Cold against warm", "", settings if has_cold else []),
            ("size", "Warm time against size", "size", _joined_along("size", own)),
            ("threads", "Warm time against threads", "threads", _joined_along("threads", own)),
        ):
            for names, part in figure_sized(shown, _room):
                yield _chart(kind, "_".join(name + names), title, along, part)


def _joined_along(axis: str, cases: Sequence[Case]) -> list[Setting]:
    """Joins the settings that differ in `axis` alone, where that gives a line of two points."""

    def others(case: Case) -> Key:
        if axis == "threads" and BLOCKS_PER_SM in case.params:
            return key_of(case, axis, BLOCKS_PER_SM) | {(BLOCKS_PER_SM, "varies")}
        return key_of(case, axis)

    def has_line(setting: Setting) -> bool:
        points = {(case.placement, case.params[axis]) for case in setting.cases}
        placements = [placement for placement, value in points if labels.whole_number(value)]
        return len(placements) > len(set(placements))

    return list(filter(has_line, settings_of((c for c in cases if axis in c.params), others)))


def _modes(settings: Sequence[Setting]) -> list[str]:
    found = {case.mode for each in settings for case in _measured(each) or each.cases}
    return sorted(found, key=mode_order)


def _measured(setting: Setting) -> list[Case]:
    return [case for case in setting.cases if not case.is_floor]


def _variants(setting: Setting, modes: Sequence[str]) -> list[tuple[str, Placement]]:
    """The mode and placement of each panel. A mode that the setting lacks keeps its place."""

    def place(variant: tuple[str, Placement]) -> tuple[object, ...]:
        mode, placement = variant
        is_service = route(mode) != "direct"
        own = placement_order(placement) if not is_service else []
        return is_service, placement.launch == "fused", own, mode_order(mode)

    present = dict.fromkeys((case.mode, case.placement) for case in _measured(setting))
    vacant = UNPLACED if present else setting.cases[0].placement
    absent = [(mode, vacant) for mode in modes if mode not in dict(present.keys())]
    return sorted([*present, *absent], key=place)


def _room(settings: Sequence[Setting]) -> int:
    modes = _modes(settings)
    panels = max(len(_variants(setting, modes)) for setting in settings)
    return settings_per_figure(panels, share_rows=len(modes) == 1)


def _chart(kind: str, name: str, title: str, along: str, settings: Sequence[Setting]) -> Chart:
    shared, captions = shared_and_captions(settings)
    modes = _modes(settings)
    says_where = any(case.placement != UNPLACED for each in settings for case in each.cases)

    def panel(caption: str, setting: Setting, mode: str, placement: Placement) -> Panel:
        placed = [case for case in setting.cases if case.placement == placement]
        cases = [case for case in placed if case.mode == mode and not case.is_floor]
        floors = floors_of(placed)
        # One line cannot join floors on different SMs.
        confined = [floor for floor in floors if floor.placement != UNPLACED]
        is_whole_gpu = says_where and cases and cases[0].is_direct and placement == UNPLACED
        title = labels.joined(
            labels.plain(mode) if len(modes) > 1 else caption,
            labels.WHOLE_GPU if is_whole_gpu else labels.placement(placement),
            f"floor on {labels.placement(confined[0].placement)}" if confined else "",
        )
        return Panel(title, [*cases, *(confined or floors)])

    groups = [
        (caption, [panel(caption, setting, *variant) for variant in _variants(setting, modes)])
        for caption, setting in zip(captions, settings, strict=True)
    ]
    if len(modes) == 1:
        shared = {"mode": modes[0], **shared}
        groups = [("", [each for _, panels in groups for each in panels])]
    rows = [row for heading, panels in groups for row in rows_of(panels, heading)]
    return Chart(kind, name, title, shared, rows, along=along)
