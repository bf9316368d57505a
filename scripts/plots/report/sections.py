"""The parts of the report that need no script: runs, rankings and failures."""

import shlex
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from xml.etree.ElementTree import Element

from plots import labels, notes, style
from plots.model import Backend, Case, Device, Run
from plots.report import ranking
from plots.report.markup import Content, note, table, tag
from plots.report.ranking import League, Ranking, Standing
from plots.select import Selection
from plots.settings import grouped, readable

Names = Mapping[Backend, str]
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
        headings = ("Run", "File", "Started", "Build", "Machine", "Cases", "Command")
        listing = table(headings, rows, "runs")
        yield listing if len(rows) <= MOST_OPEN_ROWS else _folded(f"{len(rows):,} runs", listing)


def device_heading(device: Device) -> Iterator[Element]:
    yield tag("h3", labels.device(device))
    if not device.is_timed:
        yield tag("p", notes.CPU_NOTE)


def _run(number: int, subject: Run, cases: int) -> list[Content]:
    run, device = subject.stored, subject.stored.device
    has_step = device.clock_step_us and subject.device.is_timed
    facts = labels.joined(
        run.host and f"host {run.host}",
        labels.rounded_bytes(device.memory_bytes) if device.memory_bytes else "",
        device.driver and f"CUDA driver {device.driver}",
        device.toolkit and f"toolkit {device.toolkit}",
        f"clock step {labels.duration(device.clock_step_us)}" if has_step else "",
        device.uuid,
    )
    commit = run.commit[:12] + "-dirty" * (len(run.commit) > 12 and run.commit.endswith("-dirty"))
    build = labels.joined(run.version, commit, run.build_type, device.architecture)
    command = tag("code", shlex.join(run.argv))
    count = f"{cases:,}" + " (stopped early)" * run.stopped_early
    return [str(number), subject.file.name, run.date, build, facts, count, command]


def rankings(selection: Selection, names: Names) -> Iterator[Element]:
    yield note(
        "Each result is a geometric mean over the cases, in all modes, that are ok for every "
        "backend beside it. Coverage is the share of the workload's cases in which a backend is ok."
    )
    for device, cases in grouped(selection.cases, lambda case: case.device).items():
        yield from device_heading(device)
        found = ranking.rankings(cases, selection.baseline)
        cards = [tag("article", *_ranking(each, names)) for each in found]
        if not device.is_timed:
            yield from _verdicts([case for case in cases if not case.is_floor], names)
        yield tag("div", *cards, class_="cards") if cards else note("Nothing to rank.")
    backends = style.ordered(case.backend for case in selection.cases)
    yield from map(note, notes.about_backends(backends))
    if any(case.fallback for case in selection.cases):
        yield note(notes.FALLBACK_NOTE)
    if any(case.is_ok and case.message for case in selection.cases):
        yield note(f"{notes.CAVEAT_MARK} Some case has a caveat, which the table of cases gives.")


def statuses(cases: Sequence[Case]) -> str:
    counts = Counter(case.status for case in cases).most_common()
    return ", ".join(f"{count:,} {status}" for status, count in counts)


def _verdicts(cases: Sequence[Case], names: Names) -> Iterator[Element]:
    """In the backends' usual order, which is no ranking."""
    workloads = list(dict.fromkeys(case.workload for case in cases))
    cells = grouped(cases, lambda case: (case.backend, case.workload))
    rows = [
        [names[backend], *(statuses(cells.get((backend, each), [])) for each in workloads)]
        for backend in style.ordered(case.backend for case in cases)
    ]
    if rows:
        yield tag("h4", "Verdicts")
        yield table(["Backend", *workloads], rows, "verdicts")


def _ranking(subject: Ranking, names: Names) -> Iterator[Element]:
    yield tag("h4", subject.workload)
    yield from _league(subject.reusing, subject, names)
    if subject.never_reusing.standings:
        yield tag("h5", "Never reuse memory")
        yield from _league(subject.never_reusing, subject, names)
    if subject.has_repeats:
        yield note("Of a case that was run more than once, the last counts.")
    if subject.unequal_fills:
        yield note(
            f"Not ranked: {labels.counted(subject.unequal_fills, 'results')} whose fill is a share "
            "of each backend's capacity, so that the backends held different bytes."
        )


def _league(league: League, subject: Ranking, names: Names) -> Iterator[Element]:
    if not league.standings:
        return
    measure = subject.measure
    means = [each.mean for each in league.standings]

    def row(standing: Standing) -> list[Content]:
        coverage = f"{standing.ok:,} of {subject.all_cases:,}"
        if standing.run < subject.all_cases:
            coverage += f" ({subject.all_cases - standing.run:,} not run)"
        if standing.mean is None:
            return ["", names[standing.backend], "not ranked", "", coverage]
        # Equals share a place.
        place = str(means.index(standing.mean) + 1)
        mean = measure.unit.spell(standing.mean) + standing.marks
        ratio = (
            "" if standing.ratio is None else labels.ratio(standing.ratio) + standing.floor_marks
        )
        return [place, names[standing.backend], mean, ratio, coverage]

    against = f"÷ {names[league.reference]}" if league.reference else ""
    headings = ("#", "Backend", measure.label.capitalize(), against, "Coverage")
    yield table(headings, map(row, league.standings), "ranking")
    better = (measure.better or "lower").capitalize()
    if any(mean is not None for mean in means):
        cases = f"{league.common_cases:,} of {subject.all_cases:,}"
        yield note(f"Over {cases} cases. {better} is better.")
    else:
        yield note("No case is ok for all. Leave out a backend with --only to rank the rest.")


def failures(selection: Selection, names: Names) -> Iterator[Element]:
    by_status = grouped((case for case in selection.cases if not case.is_ok), lambda c: c.status)
    if not by_status:
        yield tag("p", "Every case is ok.")
    for status in dict.fromkeys([*_STATUSES, *by_status]):
        if cases := by_status.get(status):
            summary = labels.joined(f"{len(cases):,} {status}", _STATUSES.get(status, ""))
            is_open = len(cases) <= MOST_OPEN_ROWS and status != "unsupported"
            headings = ("Run", "Workload", "Backend", "Mode", "Parameters", "Message")
            listing = table(headings, (_failure(case, names) for case in cases), "failed")
            yield _folded(summary, listing, is_open)


def _failure(case: Case, names: Names) -> list[Content]:
    params = labels.fields(readable(case.params.items()))
    return [str(case.run + 1), case.workload, names[case.backend], case.mode, params, case.message]


def _folded(summary: str, content: Element, is_open: bool = False) -> Element:
    return tag("details", tag("summary", summary), content, **({"open": ""} if is_open else {}))
