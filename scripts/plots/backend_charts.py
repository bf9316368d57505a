"""Arranges the figures that compare backends, with a panel for each setting and mode."""

import math
from collections.abc import Iterator, Sequence

from plots import modes, paging, words
from plots.chart import MOST_ROWS, Chart, Kind, Panel, Row, chunks, columns_for
from plots.designs import DESIGNS
from plots.results import UNPLACED, Case, Placement
from plots.settings import Setting, grouped, joined_along, placement_order, settings_of

# Each of its rounds is the first on a new heap.
_NEVER_WARM = "reclaim"


def charts(cases: Sequence[Case]) -> Iterator[Chart]:
    """A workload with a design has no floor and many options of its own, so it stands apart."""
    families = grouped(cases, lambda case: case.workload if case.workload in DESIGNS else "")
    for workload, own in families.items():
        name = [workload] if workload and len(families) > 1 else []
        for kind, names, part in _figures(workload, settings_of(own)):
            yield _chart(kind, "_".join(name + names), part)


def _figures(
    designed_workload: str, settings: list[Setting]
) -> Iterator[tuple[Kind, list[str], Sequence[Setting]]]:
    has_cold = any(case.cold_us for each in settings for case in (*each.cases, *each.all_floors))
    for kind, shown in (
        (Kind.COMPARISON, [] if designed_workload else settings),
        (Kind.COLD_WARM, settings if has_cold and designed_workload != _NEVER_WARM else []),
        (Kind.SIZE, joined_along("size", settings)),
        (Kind.THREADS, joined_along("threads", settings)),
    ):
        for names, part in paging.figure_sized(shown, _settings_per_figure):
            yield kind, names, part


def _modes(settings: Sequence[Setting]) -> list[str]:
    found = {case.mode for setting in settings for case in setting.cases or setting.all_floors}
    return sorted(found, key=modes.order)


def _variants(setting: Setting, shown_modes: Sequence[str]) -> list[tuple[str, Placement]]:
    """The mode and placement of each panel. A mode that the setting lacks keeps its place."""

    def place(variant: tuple[str, Placement]) -> tuple[object, ...]:
        mode, placement = variant
        is_service = modes.route(mode) != modes.DIRECT
        own = placement_order(placement) if not is_service else []
        return is_service, placement.is_fused, own, modes.order(mode)

    present = dict.fromkeys((case.mode, case.placement) for case in setting.cases)
    vacant = UNPLACED if setting.cases else next(iter(setting.floors))
    absent = [(mode, vacant) for mode in shown_modes if mode not in dict(present.keys())]
    return sorted([*present, *absent], key=place)


def _settings_per_figure(settings: Sequence[Setting]) -> int:
    shown_modes = _modes(settings)
    panels = max(len(_variants(setting, shown_modes)) for setting in settings)
    if len(shown_modes) == 1:
        return max(1, MOST_ROWS * 3 // panels)
    return max(1, MOST_ROWS // math.ceil(panels / columns_for(panels)))


def _chart(kind: Kind, name: str, settings: Sequence[Setting]) -> Chart:
    shared, captions = paging.shared_and_captions(settings)
    shown_modes = _modes(settings)
    says_where = any(placement != UNPLACED for each in settings for placement in each.floors)
    rows = []
    if len(shown_modes) == 1:
        shared = {"mode": shown_modes[0], **shared}
        panels = [
            _panel(caption, setting, *variant, says_where)
            for caption, setting in zip(captions, settings, strict=True)
            for variant in _variants(setting, shown_modes)
        ]
        rows = [Row("", chunk) for chunk in chunks(panels, columns_for(len(panels)))]
    else:
        for caption, setting in zip(captions, settings, strict=True):
            panels = [
                _panel(words.plain(mode), setting, mode, placement, says_where)
                for mode, placement in _variants(setting, shown_modes)
            ]
            rows += [Row(caption, chunk) for chunk in chunks(panels, columns_for(len(panels)))]
    return Chart(kind, name, shared, rows)


def _panel(
    title: str, setting: Setting, mode: str, placement: Placement, says_where: bool
) -> Panel:
    cases = [case for case in setting.cases if (case.mode, case.placement) == (mode, placement)]
    floors = setting.floors.get(placement, [])
    # One line cannot join floors on different SMs.
    confined = [floor for floor in floors if floor.placement != UNPLACED]
    where = words.placement(placement)
    if says_where and not where and cases and cases[0].is_direct:
        where = words.WHOLE_GPU
    floor_where = f"floor on {words.placement(confined[0].placement)}" if confined else ""
    return Panel(words.joined(title, where, floor_where), [*cases, *(confined or floors)])
