"""The marks on cases, and the footnotes that explain them."""

from plots import style, words
from plots.charts import Chart
from plots.results import Case

FALLBACK_MARK = "†"
CAVEAT_MARK = "‡"
MOST_CAVEATS = 3
STATUS_LETTERS = {
    "exhausted": "E",
    "unsupported": "U",
    "timeout": "T",
    "crashed": "X",
    "corrupt": "C",
}


def marks(case: Case) -> str:
    """What stands beside the time of a case."""
    return (FALLBACK_MARK if case.used_fallback else "") + (CAVEAT_MARK if case.message else "")


def why_no_time(case: Case) -> str:
    return "not timed" if case.status == "ok" else words.plain(case.status, 16)


def status_colour(case: Case) -> str:
    return style.MUTED if case.status in ("ok", "unsupported") else style.ALERT


def footnotes(chart: Chart) -> list[str]:
    timed = [case for case in chart.cases if case.warm_us]
    notes = []
    if timed:
        sums = dict.fromkeys(
            words.plain(f"{case.workload}: {' + '.join(case.timed_phases)}", 120)
            for case in timed
            if len(case.timed_phases) > 1
        )
        what = f"the sum of its phases' medians ({'; '.join(sums)})" if sums else "its median"
        notes.append(f"A case's warm time is {what}. Lower is better.")
    if any(case.is_floor for case in chart.cases):
        notes.append("The floor is the same work with no allocator, direct and per thread.")
    if any(backend.is_reimplementation for backend in chart.backends):
        notes.append(
            f"{words.REIMPLEMENTATION_MARK} An independent reimplementation of the published "
            "design, not its authors' code."
        )
    if any(case.used_fallback for case in timed):
        notes.append(f"{FALLBACK_MARK} Some requests were served by a fallback heap.")
    caveats = list(
        dict.fromkeys(
            f"{CAVEAT_MARK} {words.plain(case.backend.name)}: {words.plain(case.message, 300)}"
            for case in timed
            if case.message
        )
    )
    notes += caveats[:MOST_CAVEATS]
    if len(caveats) > MOST_CAVEATS:
        notes.append(f"{CAVEAT_MARK} And {len(caveats) - MOST_CAVEATS} more, in the results file.")
    return notes
