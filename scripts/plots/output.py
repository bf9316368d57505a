"""Writes the figures and the report into a folder, and keeps the files that they replace."""

import gc
import sys
from collections.abc import Sequence
from functools import cache
from itertools import count
from pathlib import Path

from plots import labels
from plots.draw import render, workers
from plots.figures import budget
from plots.figures.chart import Chart
from plots.figures.charts import charts_of
from plots.report import document
from plots.select import Selection

FORMATS = (*render.FORMATS, "html")


def notify(notice: str) -> None:
    print(f"plot.py: {labels.plain(notice, 1000)}", file=sys.stderr)


def write(selection: Selection, folder: Path, formats: Sequence[str], draws_all: bool) -> None:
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
        for suffix in (each for each in files if each in formats):
            save(f"{chart.name}.{suffix}", files[suffix])
        if "html" in formats:
            pictures.append((chart, files["svg"]))
    if "html" in formats:
        save("index.html", document.html(selection, pictures, omission))


def _charts(selection: Selection, draws_all: bool) -> tuple[list[Chart], str]:
    """Those to draw, and what must be said of the rest."""
    every = charts_of(selection.cases, selection.baseline)
    charts = [each for each in every if not selection.figures or each.kind in selection.figures]
    if not charts:
        return [], "These cases make no figure of the kind asked for."
    is_small = len(selection.cases) <= budget.MOST_CASES
    drawn = charts if draws_all or is_small else budget.sample(charts)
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
