"""Writes the figures and the report into a folder, and keeps the files that they replace."""

import gc
import sys
from collections.abc import Sequence
from functools import cache
from itertools import accumulate, count
from pathlib import Path

from plots import labels
from plots.draw import render, workers
from plots.figures.chart import Chart
from plots.figures.charts import charts_of
from plots.report import document
from plots.select import Selection
from plots.settings import grouped, in_turns

FORMATS = (*render.FORMATS, "html")
# Drawing takes time in proportion to the panels.
MOST_PANELS = 250
# Past that limit the figures are only a sample, which need not take as long.
SAMPLE_PANELS = 80


def notify(notice: str) -> None:
    print(f"plot.py: {labels.plain(notice, 1000)}", file=sys.stderr)


def write(selection: Selection, folder: Path, formats: Sequence[str], draws_all: bool) -> bool:
    """Whether there was any figure. The report has its tables even if there was none."""
    charts, omission = _charts(selection, draws_all)
    if omission:
        notify(omission)
    # The cases live to the end, so collections need not visit them, nor workers copy them.
    gc.freeze()
    folder.mkdir(parents=True, exist_ok=True)
    earlier = cache(lambda: _new_folder_for_earlier(folder))

    def save(name: str, content: bytes) -> None:
        path = folder / name
        if path.is_file() and path.read_bytes() != content:
            path.rename(earlier() / name)
        path.write_bytes(content)
        print(path, flush=True)

    needed = {"svg" if suffix == "html" else suffix for suffix in formats}
    pictures = []
    for chart, files in zip(charts, workers.renderings(charts, needed), strict=True):
        for suffix in (each for each in files if each in formats or each == render.CAPTIONS):
            save(f"{chart.name}.{suffix}", files[suffix])
        if "html" in formats:
            pictures.append((chart, files["svg"]))
    if "html" in formats:
        save("index.html", document.html(selection, pictures, omission))
    return bool(charts)


def _charts(selection: Selection, draws_all: bool) -> tuple[list[Chart], str]:
    """Those to draw, and what must be said of the rest."""
    cases, baseline, kinds = selection.cases, selection.baseline, selection.figures
    charts = [c for c in charts_of(cases, baseline, draws_all) if c.kind in kinds or not kinds]
    # A figure that is asked for by name is drawn even if it only repeats others.
    if missing := set(kinds) - {chart.kind for chart in charts}:
        charts += [chart for chart in charts_of(cases, baseline) if chart.kind in missing]
    if not charts:
        named = " named " + " or ".join(sorted(kinds)) if kinds else ""
        is_timed = all(case.device.is_timed for case in cases)
        why = "" if is_timed else " Times from the CPU executor are never drawn."
        return [], f"These cases make no figure{named}.{why}"
    # Devices and kinds of figure take turns, so that one cannot use up the panels.
    queues = grouped(charts, lambda chart: (chart.cases[0].device, chart.kind)).values()
    in_turn = in_turns(queues)
    before = accumulate((len(chart.panels) for chart in in_turn), initial=0)
    sample = {chart.name for chart, n in zip(in_turn, before, strict=False) if n < SAMPLE_PANELS}
    fits = sum(len(chart.panels) for chart in charts) <= MOST_PANELS
    drawn = [chart for chart in charts if draws_all or fits or chart.name in sample]
    omission = (
        f"{len(drawn)} of {len(charts):,} figures are drawn: choose others with --only, or give "
        "--all-figures. The rankings, the failures and the table cover every case."
    )
    return drawn, omission if len(drawn) < len(charts) else ""


def _new_folder_for_earlier(folder: Path) -> Path:
    earlier = next(path for n in count(1) if not (path := folder / f"earlier.~{n}~").exists())
    earlier.mkdir()
    notify(f"the files that are replaced are kept in {earlier}")
    return earlier
