"""Arranges the figures that compare backends' times, with a panel for each setting and mode."""

from collections.abc import Iterator, Sequence
from functools import partial

from plots import labels, measures
from plots.figures import paging
from plots.figures.chart import Chart, Panel, Row
from plots.figures.workload_figures import BY_WORKLOAD
from plots.model import BLOCKS_PER_SM, UNPLACED, Case, Placement, mode_order, route
from plots.settings import Key, Setting, floors_of, grouped, key_of, placement_order, settings_of

_COLD = measures.TIME._replace(reference=lambda case: case.cold_us)


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    """A workload with figures of its own has no floor and many options, so it stands apart."""
    families = grouped(cases, lambda case: case.workload if case.workload in BY_WORKLOAD else "")
    for workload, own in families.items():
        name = workload if len(families) > 1 else ""
        settings = settings_of(own, key_of)
        # Each round of reclaim is the first on a new heap.
        has_cold = workload != "reclaim" and any(case.cold_us for case in (*own, *floors_of(own)))
        for kind, title, along, shown in (
            ("comparison", "Warm time by backend", "", [] if workload else settings),
            ("cold-warm", "Cold against warm", "", settings if has_cold else []),
            ("size", "Warm time against size", "size", _joined_along("size", own)),
            ("threads", "Warm time against threads", "threads", _joined_along("threads", own)),
        ):
            arrange = partial(_arrange, _COLD if kind == "cold-warm" else measures.TIME)
            yield from paging.filled(Chart(kind, title, along=along, name=name), shown, arrange)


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


def _arrange(measure: measures.Measure, settings: Sequence[Setting]) -> paging.Arrangement:
    # A floor adds its mode only where there is nothing else.
    measured = ([case for case in own if not case.is_floor] or own for _, own in settings)
    modes = {case.mode for own in measured for case in own}
    says_where = any(case.placement != UNPLACED for each in settings for case in each.cases)

    def panel(setting: Setting, mode: str, placement: Placement) -> Panel:
        placed = [case for case in setting.cases if case.placement == placement]
        cases = [case for case in placed if case.mode == mode and not case.is_floor]
        floors = floors_of(cases) or floors_of(placed)
        # Floors on different SMs are told apart by their own names.
        floor_sms = {labels.placement(floor.placement) for floor in floors}
        is_whole_gpu = says_where and cases and cases[0].is_direct and placement == UNPLACED
        title = labels.joined(
            labels.plain(mode) if len(modes) > 1 else "",
            labels.WHOLE_GPU if is_whole_gpu else labels.placement(placement),
            f"floor on {min(floor_sms)}" if len(floor_sms) == 1 and all(floor_sms) else "",
        )
        return Panel(title, [*cases, *floors], measure)

    rows = [Row("", [panel(own, *each) for each in _variants(own, modes)]) for own in settings]
    return (rows, True, {"mode": min(modes)}) if len(modes) == 1 else (rows, False, {})


def _variants(setting: Setting, modes: set[str]) -> list[tuple[str, Placement]]:
    """The mode and placement of each panel. A mode that the setting lacks keeps its place."""

    def place(variant: tuple[str, Placement]) -> tuple[object, ...]:
        mode, placement = variant
        is_service = route(mode) != "direct"
        own = placement_order(placement) if not is_service else []
        return is_service, placement.launch == "fused", own, mode_order(mode)

    present = dict.fromkeys((c.mode, c.placement) for c in setting.cases if not c.is_floor)
    vacant = UNPLACED if present else setting.cases[0].placement
    absent = [(mode, vacant) for mode in modes if mode not in dict(present.keys())]
    return sorted([*present, *absent], key=place)
