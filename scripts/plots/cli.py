"""The command line of plot.py."""

import argparse
import sys
from collections.abc import Sequence
from pathlib import Path

from plots import render, words
from plots.charts import charts_of
from plots.results import ResultsError, read_cases

BAD_INPUT = 2


def main(arguments: Sequence[str]) -> int:
    parser = argparse.ArgumentParser(
        prog="plot.py",
        description="Draws the figures of a gpumalloc-bench results file, as PNG and SVG, "
        "and prints their paths.",
    )
    parser.add_argument("results", type=Path, metavar="RESULTS", help="a file written by --json")
    parser.add_argument(
        "-o",
        "--output",
        type=Path,
        default=Path("figures"),
        metavar="DIR",
        help="where the figures go; made if it is missing (default: %(default)s)",
    )
    options = parser.parse_args(arguments)

    try:
        charts = charts_of(read_cases(options.results))
    except ResultsError as error:
        return _refuse(f"{options.results}: {error}")
    try:
        options.output.mkdir(parents=True, exist_ok=True)
        for chart in charts:
            print(*render.write(chart, options.output), sep="\n", flush=True)
    except OSError as error:
        return _refuse(
            f"--output: cannot write {error.filename or options.output}: {error.strerror}"
        )
    return 0


def _refuse(cause: str) -> int:
    print(f"plot.py: {words.plain(cause, 1000)}", file=sys.stderr)
    return BAD_INPUT
