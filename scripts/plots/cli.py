"""The command line of plot.py."""

import argparse
import gc
import sys
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from plots import budget, render, words, workers
from plots.chart import Chart
from plots.charts import charts_of
from plots.folder import Folder
from plots.reader import ResultsError, read_results
from plots.report import document
from plots.selection import Selection, SelectionError, select

BAD_INPUT = 2
PAGE = "html"
FORMATS = (*render.FORMATS, PAGE)


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        results = read_results(options.results)
        selection = select(results, options.only, options.baseline, options.label)
    except (ResultsError, SelectionError) as error:
        return _refuse(str(error))
    try:
        _write(selection, options.output, options.format, options.all_figures)
    except OSError as error:
        return _refuse(
            f"--output: cannot write {error.filename or options.output}: {error.strerror}"
        )
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="plot.py",
        description="Draws the figures of gpumalloc-bench results files, writes a report that "
        "holds them as index.html, and prints the paths.",
    )
    parser.add_argument(
        "results", type=Path, nargs="+", metavar="RESULTS", help="files written by --json"
    )
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("figures"),
        metavar="DIR",
        help="where the files go; made if it is missing (default: %(default)s)",
    )
    parser.add_argument(
        "--only",
        action="append",
        default=[],
        metavar="LIST",
        help="backends, workloads, modes or figures to keep, such as turnstile,scatter,churn; or "
        "values of one parameter, such as size=16,64; may be repeated",
    )
    parser.add_argument(
        "--baseline", metavar="BACKEND", help="give results as ratios to this backend's"
    )
    parser.add_argument(
        "--label",
        action="append",
        default=[],
        metavar="NAME=TEXT",
        help="show a backend as TEXT, or put TEXT beside the backends of the file NAME; may be "
        "repeated",
    )
    parser.add_argument(
        "--format",
        type=_formats,
        default=FORMATS,
        metavar="LIST",
        help=f"what to write (default: {','.join(FORMATS)})",
    )
    parser.add_argument(
        "--all-figures",
        action="store_true",
        help=f"draw every figure, even of more than {budget.MOST_CASES:,} cases",
    )
    return parser


def _formats(text: str) -> list[str]:
    chosen = [name.strip().lower() for name in text.split(",")]
    for name in chosen:
        if name not in FORMATS:
            raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(FORMATS)}")
    return chosen


def _write(selection: Selection, folder: Path, formats: Sequence[str], draws_all: bool) -> None:
    charts, omission = _charts(selection, draws_all)
    if omission:
        _notify(omission)
    # The cases live to the end, so collections need not visit them, nor workers copy them.
    gc.freeze()

    output = Folder(folder, _notify)
    needed = {"svg" if suffix == PAGE else suffix for suffix in formats}
    pictures = []
    with closing(workers.renderings(charts, needed)) as renderings:
        for chart, rendering in zip(charts, renderings, strict=True):
            for suffix, content in rendering.files.items():
                if suffix in formats:
                    print(output.save(f"{chart.name}.{suffix}", content), flush=True)
            if PAGE in formats:
                pictures.append(document.Picture(chart, rendering.title, rendering.files["svg"]))
    if PAGE in formats:
        print(output.save("index.html", document.html(selection, pictures, omission)), flush=True)


def _charts(selection: Selection, draws_all: bool) -> tuple[list[Chart], str]:
    """Those to draw, and what must be said of the rest."""
    every = charts_of(selection.cases, selection.baseline)
    charts = [chart for chart in every if selection.wants(chart.kind)]
    if not charts:
        return [], "These cases make no figure of the kind asked for."
    is_small = len(selection.cases) <= budget.MOST_CASES
    drawn = charts if draws_all or is_small else budget.sample(charts)
    omission = (
        f"{len(drawn)} of {len(charts):,} figures are drawn: choose others with --only, or give "
        "--all-figures. The rankings, the failures and the table cover every case."
    )
    return drawn, omission if len(drawn) < len(charts) else ""


def _notify(notice: str) -> None:
    print(f"plot.py: {words.plain(notice, 1000)}", file=sys.stderr)


def _refuse(cause: str) -> int:
    _notify(cause)
    return BAD_INPUT
