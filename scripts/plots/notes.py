"""The marks on cases, and the footnotes that explain them."""

from collections.abc import Sequence

from plots import floors, style, words
from plots.chart import Chart, Kind
from plots.measures import TIME, Measure, Unit
from plots.results import BLOCKS_PER_SM, CALLBACK, UNPLACED, Backend, Case
from plots.settings import grouped

FALLBACK_MARK = "†"
CAVEAT_MARK = "‡"
FALLBACK_NOTE = f"{FALLBACK_MARK} Some requests were served by a fallback heap."
CPU_WARNING = "CPU executor: these times say nothing about a GPU."
MOST_CAVEATS = 3
STATUS_LETTERS = {
    "exhausted": "E",
    "unsupported": "U",
    "timeout": "T",
    "crashed": "X",
    "corrupt": "C",
    "out-of-memory": "M",
    "leaked": "L",
    "zero": "0",
    "no baseline": "B",
}


def marks(*cases: Case) -> str:
    """What stands beside the time of a case, or beside a mean of several."""
    fallback = FALLBACK_MARK * any(case.used_fallback for case in cases)
    return fallback + CAVEAT_MARK * any(case.message for case in cases)


def why_absent(case: Case, measure: Measure) -> str:
    if not case.is_ok:
        return words.plain(case.status, 16)
    if measure.unit.is_logarithmic and measure.read(case) == 0:
        return "zero"
    if measure.unit is Unit.RATIO:
        return "no baseline"
    return "not timed" if measure.unit is Unit.MICROSECONDS else "not measured"


def status_colour(case: Case) -> str:
    return style.MUTED if case.status in ("ok", "unsupported") else style.ALERT


def footnotes(chart: Chart) -> list[str]:
    timed = [case for case in chart.cases if case.is_ok]
    notes = []
    if timed and chart.panels[0].measure is TIME:
        sums = dict.fromkeys(
            words.plain(f"{case.workload}: {' + '.join(sorted(case.medians_us))}", 120)
            for case in timed
            if len(case.medians_us) > 1
        )
        what = f"the sum of its phases' medians ({'; '.join(sums)})" if sums else "its median"
        notes.append(f"A case's warm time is {what}. Lower is better.")
    if chart.has_scale_per_backend:
        notes.append("Each backend has a scale of its own.")
    notes += _about_placement(chart)
    notes += _about_several_floors(chart)
    notes += about_backends(chart.backends)
    if any(case.used_fallback for case in timed):
        notes.append(FALLBACK_NOTE)
    caveats = list(
        dict.fromkeys(
            f"{CAVEAT_MARK} {_subject(case)}: {words.plain(case.message, 300)}"
            for case in timed
            if case.message
        )
    )
    notes += caveats[:MOST_CAVEATS]
    if len(caveats) > MOST_CAVEATS:
        notes.append(f"{CAVEAT_MARK} And {len(caveats) - MOST_CAVEATS} more, in the results file.")
    return notes


def about_backends(backends: Sequence[Backend]) -> list[str]:
    notes = []
    if any(backend.is_reimplementation for backend in backends):
        notes.append(
            f"{words.REIMPLEMENTATION_MARK} An independent reimplementation of the published "
            "design, not its authors' code."
        )
    return notes + [_about_adapter(backend) for backend in backends if backend.is_external]


def _subject(case: Case) -> str:
    return (
        words.plain(case.mode)
        if case.workload == CALLBACK
        else words.unmarked_backend(case.backend)
    )


def _about_adapter(backend: Backend) -> str:
    revision = f"revision {words.plain(backend.revision, 100)}"
    return (
        f"{words.EXTERNAL_MARK} {words.unmarked_backend(backend)}: outside code, run through "
        f"an adapter; {revision if backend.revision else 'revision not recorded'}."
        + (" An untimed round ran first, so it has no cold time." * backend.had_untimed_round)
    )


def _about_several_floors(chart: Chart) -> list[str]:
    if not chart.has_several_floors:
        return []
    tags = {backend.tag for backend in chart.backends if backend.is_floor}
    by_run = grouped(chart.cases, lambda case: floors.run_name(case.floor) if case.floor else "")

    def name(case: Case) -> str:
        return words.plain(case.mode) if chart.kind is Kind.WORK else chart.label(case.backend)

    # A file's label stands beside its backends too, but a run's number does not.
    uses = "; ".join(
        f"that of {run} for {', '.join(dict.fromkeys(map(name, cases)))}"
        for run, cases in by_run.items()
        if run and run in tags
    )
    return [f"Each case has its own floor{': ' * bool(uses)}{words.plain(uses, 400)}."]


def _about_placement(chart: Chart) -> list[str]:
    cases = chart.cases
    placements = {case.placement for case in cases}
    notes = []
    if any(case.is_floor for case in cases):
        where = " It had the whole GPU unless its SMs are named." * (placements != {UNPLACED})
        notes.append(f"The floor is the same work with no allocator, direct and per thread.{where}")
    if chart.kind is not Kind.SPLITS and any(each.manager is not None for each in placements):
        notes.append("The service's SMs are given as application + manager + collector.")
    if any(each.is_fused for each in placements):
        notes.append(
            "Fused: one kernel's blocks take all the roles. Its figures do not stand for a split "
            "launch, in which each role is a kernel."
        )
    threads = {case.params.get("threads") for case in cases if BLOCKS_PER_SM in case.params}
    if len(threads) > 1 and chart.kind is Kind.SPLITS:
        notes.append("The threads grow with the application's SMs, so the cases differ in work.")
    elif len(threads) > 1 and chart.kind is not Kind.THREADS:
        notes.append(
            "Panels that differ in threads did different work: their times do not compare."
        )
    if chart.omits_splits:
        notes.append(
            "The file has other SM splits, which the splits figure shows. Here is the one most "
            "often run, or else the nearest to the default."
        )
    return notes
