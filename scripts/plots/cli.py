"""The command line of plot.py."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from plots import output
from plots.load import read_results
from plots.model import InputError
from plots.output import FORMATS
from plots.select import select

NO_FIGURE, BAD_INPUT = 1, 2


def main(arguments: Sequence[str]) -> int:
    options = _parser().parse_args(arguments)
    try:
        results = read_results(options.results)
        selection = select(results, options.only, options.baseline, options.label)
        has_drawn = output.write(selection, options.output, options.format, options.all_figures)
    except InputError as error:
        output.notify(str(error))
        return BAD_INPUT
    except OSError as error:
        place = error.filename or options.output
        output.notify(f"--output: cannot write {place}: {error.strerror}")
        return BAD_INPUT
    return 0 if has_drawn else NO_FIGURE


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
        help=f"what to write; a pdf has its captions in a txt (default: {','.join(FORMATS)})",
    )
    parser.add_argument(
        "--all-figures",
        action="store_true",
        help="draw the figures that repeat others too, however many there are",
    )
    return parser


def _formats(text: str) -> list[str]:
    chosen = [name.strip().lower() for name in text.split(",")]
    for name in chosen:
        if name not in FORMATS:
            raise argparse.ArgumentTypeError(f"{name!r} is none of {', '.join(FORMATS)}")
    return chosen
