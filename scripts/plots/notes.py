"""The marks on cases, and the footnotes that explain them."""

import re
from collections.abc import Iterator, Sequence

from plots import labels, measures, style
from plots.figures.chart import Chart
from plots.measures import TIME, Measure
from plots.model import BLOCKS_PER_SM, CALLBACK, IN_KERNEL_MALLOC, PROGRAM, UNPLACED, Backend, Case
from plots.settings import grouped, in_turns

FALLBACK_MARK = "†"
CAVEAT_MARK = "‡"
FALLBACK_NOTE = f"{FALLBACK_MARK} Some requests were served by a fallback heap."
CPU_NOTE = (
    "The CPU executor's times say nothing about a GPU, so they are left out. "
    "For speed on an H100, see docs/measured.md."
)
MOST_CAVEATS = 3


def marks(*cases: Case) -> str:
    """What stands beside the time of a case, or beside a mean of several."""
    fallback = FALLBACK_MARK * any(case.fallback for case in cases)
    return fallback + CAVEAT_MARK * any(case.message for case in cases)


def why_absent(case: Case, measure: Measure) -> str:
    if not case.is_ok:
        return labels.plain(case.status, 16)
    if measure.unit.is_logarithmic and measure.read(case) == 0:
        return "zero"
    if measure.unit is measures.RATIO:
        return "no baseline"
    return "not timed" if measure.unit is measures.MICROSECONDS else "not measured"


def status_colour(case: Case) -> str:
    return style.MUTED if case.status in ("ok", "unsupported") else style.ALERT


def footnotes(chart: Chart) -> Iterator[str]:
    timed = [case for case in chart.cases if case.is_ok]
    shown = {panel.measure.key for panel in chart.panels}
    if timed and any(key == TIME.key or key.startswith("phase ") for key in shown):
        has_sum = TIME.key in shown and any(len(case.medians_us) > 1 for case in timed)
        rounds = "the runs" if chart.kind == PROGRAM else "its processes' warm rounds"
        sums = ", and a total is the sum of its phases" * has_sum
        yield f"Each time is the median of {rounds}{sums}. Lower is better."
    if any(m.has(case) and m.interval(case) for _, own, m in chart.panels for case in own):
        yield "Error bars are 95% confidence intervals, and many are smaller than their markers."
    if clocks := sorted(case.metrics["clock_ns"] for case in timed if "clock_ns" in case.metrics):
        ends = dict.fromkeys(labels.duration(clocks[end]) for end in (0, -1))
        yield f"Reading the clock costs {' to '.join(ends)}."
    if any(case.holds_its_own_bytes for case in chart.cases):
        yield "At a fill above 0 the backends hold different bytes, so their times do not compare."
    if chart.has_scale_per_backend:
        yield "Each backend has a scale of its own."
    yield from _about_placement(chart)
    if chart.has_several_floors:
        yield "Each case has its own floor. The report's table gives the ratio to it."
    yield from about_backends(chart.backends)
    if any(case.fallback for case in timed):
        yield FALLBACK_NOTE
    # One of each kind comes first, so that many drifts cannot hide that the GPU was shared.
    kinds = grouped(timed, lambda case: re.sub(r"[-+.\d]", "", case.message))
    in_turn = in_turns(kinds.values())
    caveats = list(dict.fromkeys(_caveat(case) for case in in_turn if case.message))
    yield from caveats[:MOST_CAVEATS]
    if len(caveats) > MOST_CAVEATS:
        yield f"{CAVEAT_MARK} And {len(caveats) - MOST_CAVEATS} more, in the report's table."


def about_backends(backends: Sequence[Backend]) -> Iterator[str]:
    if any(backend.name == IN_KERNEL_MALLOC and not backend.label for backend in backends):
        yield f"{IN_KERNEL_MALLOC} is CUDA's in-kernel malloc."
    if any(backend.origin == "reimplementation" for backend in backends):
        yield "* An independent reimplementation of the published design, not its authors' code."
    for backend in (each for each in backends if each.origin == "external"):
        name, revision = labels.unmarked_backend(backend), labels.plain(backend.revision, 100)
        cold = " An untimed round ran first, so it has no cold time." * backend.had_untimed_round
        source = f"revision {revision or 'not recorded'}"
        yield f"§ {name}: outside code, run through an adapter; {source}.{cold}"


def _caveat(case: Case) -> str:
    subject = case.mode if case.workload == CALLBACK else labels.unmarked_backend(case.backend)
    return f"{CAVEAT_MARK} {labels.plain(subject, 80)}: {labels.plain(case.message, 300)}."


def _about_placement(chart: Chart) -> Iterator[str]:
    cases = chart.cases
    placements = {case.placement for case in cases}
    if any(case.is_floor for case in cases):
        where = " It had the whole GPU unless its SMs are named." * (placements != {UNPLACED})
        yield f"The floor is the same work with no allocator, direct and per thread.{where}"
    if chart.kind != "splits" and any(each.manager is not None for each in placements):
        yield "The service's SMs are given as application + manager + collector."
    if any(each.launch == "fused" for each in placements):
        yield (
            "Fused: one kernel's blocks take all the roles. Its figures do not stand for a split "
            "launch, in which each role is a kernel."
        )
    threads = {case.params.get("threads") for case in cases if BLOCKS_PER_SM in case.params}
    if len(threads) > 1 and chart.kind == "splits":
        yield "The threads grow with the application's SMs, so the cases differ in work."
    elif len(threads) > 1 and chart.kind != "threads":
        yield "Panels that differ in threads did different work: their times do not compare."
    if chart.kind == "splits" and any(map(_left_sms_idle, cases)):
        yield "Some cases ran on fewer app SMs than they were given; see app_sms."


def _left_sms_idle(case: Case) -> bool:
    given = labels.whole_number(case.placement.app or 0) or 0
    return case.is_ok and case.metrics.get("app_sms", given) < given
