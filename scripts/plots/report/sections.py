"""The parts of the report that need no script: runs, rankings and failures."""

import shlex
from collections.abc import Iterator, Sequence
from xml.etree.ElementTree import Element

from plots import notes, style, words
from plots.report import ranking
from plots.report.cases import Wording, parameters
from plots.report.markup import Content, note, table, tag
from plots.report.ranking import League, Ranking, Standing
from plots.results import Case, Device, Run
from plots.selection import Selection
from plots.settings import grouped

# A longer list starts folded.
MOST_OPEN_ROWS = 25
_STATUSES = {
    "corrupt": "a check failed",
    "leaked": "memory that was freed did not come back",
    "crashed": "a fault, an exception or a signal",
    "timeout": "no result in time",
    "out-of-memory": "too little free memory to run",
    "exhausted": "some requests got null",
    "unsupported": "outside a declared limit",
}


def machines(selection: Selection) -> Iterator[Element]:
    counts = grouped(selection.cases, lambda case: case.run)
    for device, numbers in grouped(sorted(counts), lambda run: selection.runs[run].device).items():
        yield from device_heading(device)
        rows = [_run(run + 1, selection.runs[run], len(counts[run])) for run in numbers]
        headings = ("Run", "File", "Started", "Build", "Device", "Cases", "Command")
        listing = table(headings, rows, "runs")
        yield listing if len(rows) <= MOST_OPEN_ROWS else _folded(f"{len(rows):,} runs", listing)


def device_heading(device: Device) -> Iterator[Element]:
    yield tag("h3", words.device(device))
    if device.executor == "cpu":
        yield tag("p", notes.CPU_WARNING, class_="alert")


def _run(number: int, run: Run, cases: int) -> list[Content]:
    facts = words.joined(
        words.rounded_bytes(run.memory_bytes) if run.memory_bytes else "",
        run.driver and f"CUDA driver {run.driver}",
        run.toolkit and f"toolkit {run.toolkit}",
    )
    commit = run.commit[:12] + "-dirty" * (len(run.commit) > 12 and run.commit.endswith("-dirty"))
    return [
        str(number),
        run.file.name,
        run.date,
        words.joined(run.version, commit),
        facts,
        f"{cases:,}" + " (stopped early)" * run.stopped_early,
        tag("code", shlex.join(run.argv)),
    ]


def rankings(selection: Selection, wording: Wording) -> Iterator[Element]:
    yield note(
        "Each result is a geometric mean over the cases, in all modes, that are ok for every "
        "backend beside it. Coverage is the share of the workload's cases in which a backend is ok."
    )
    for device, cases in grouped(selection.cases, lambda case: case.device).items():
        yield from device_heading(device)
        found = ranking.rankings(cases, selection.baseline)
        cards = [tag("article", *_ranking(each, wording)) for each in found]
        yield tag("div", *cards, class_="cards") if cards else note("No backend to rank.")
    backends = style.ordered(case.backend for case in selection.cases)
    yield from map(note, notes.about_backends(backends))
    if any(case.used_fallback for case in selection.cases):
        yield note(notes.FALLBACK_NOTE)
    if any(case.is_ok and case.message for case in selection.cases):
        yield note(f"{notes.CAVEAT_MARK} Some case has a caveat, which the table of cases gives.")


def _ranking(subject: Ranking, wording: Wording) -> Iterator[Element]:
    yield tag("h4", subject.workload)
    yield from _league(subject.reusing, subject, wording)
    if subject.never_reusing.standings:
        yield tag("h5", "Never reuse memory")
        yield from _league(subject.never_reusing, subject, wording)
    if subject.has_repeats:
        yield note("Of a case that was run more than once, the last counts.")


def _league(league: League, subject: Ranking, wording: Wording) -> Iterator[Element]:
    if not league.standings:
        return
    criterion = subject.criterion
    means = [each.mean for each in league.standings]

    def row(standing: Standing) -> list[Content]:
        coverage = f"{standing.ok:,} of {subject.all_cases:,}"
        if standing.run < subject.all_cases:
            coverage += f" ({subject.all_cases - standing.run:,} not run)"
        if standing.mean is None:
            return ["", wording.backend(standing.backend), "not ranked", "", coverage]
        return [
            # Equals share a place.
            str(means.index(standing.mean) + 1),
            wording.backend(standing.backend),
            criterion.measure.unit.spell(standing.mean) + standing.marks,
            "" if standing.ratio is None else words.ratio(standing.ratio),
            coverage,
        ]

    against = f"÷ {wording.backend(league.reference)}" if league.reference else ""
    headings = ("#", "Backend", criterion.name.capitalize(), against, "Coverage")
    yield table(headings, map(row, league.standings), "ranking")
    better = "Higher" if criterion.higher_is_better else "Lower"
    if any(mean is not None for mean in means):
        yield note(
            f"Over {league.common_cases:,} of {subject.all_cases:,} cases. {better} is better."
        )
    else:
        yield note("No case is ok for all. Leave out a backend with --only to rank the rest.")


def failures(selection: Selection, wording: Wording) -> Iterator[Element]:
    by_status = grouped((case for case in selection.cases if not case.is_ok), lambda c: c.status)
    if not by_status:
        yield tag("p", "Every case is ok.")
    for status in dict.fromkeys([*_STATUSES, *by_status]):
        if cases := by_status.get(status):
            summary = words.joined(f"{len(cases):,} {status}", _STATUSES.get(status, ""))
            is_open = len(cases) <= MOST_OPEN_ROWS and status != "unsupported"
            yield _folded(summary, _failed(cases, wording), is_open)


def _failed(cases: Sequence[Case], wording: Wording) -> Element:
    rows = (
        [
            str(case.run + 1),
            case.workload,
            wording.backend(case.backend),
            case.mode,
            parameters(case),
            case.message,
        ]
        for case in cases
    )
    return table(("Run", "Workload", "Backend", "Mode", "Parameters", "Message"), rows, "failed")


def _folded(summary: str, content: Element, is_open: bool = False) -> Element:
    return tag("details", tag("summary", summary), content, **({"open": ""} if is_open else {}))
