#!/usr/bin/env python3
"""Draws the figures and the report of gpumalloc-bench results: plot.py RESULTS... -o DIR."""

import gc
import os
import sys
from importlib.util import find_spec
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
OLDEST_PYTHON = (3, 10)


def restart_in_project_environment() -> None:
    """Returns only if there is no such environment, or this is it."""
    environment = ROOT / ".venv"
    python = environment / "bin" / "python"
    if python.exists() and Path(sys.prefix).resolve() != environment.resolve():
        os.execv(python, [str(python), *sys.argv])


def main() -> int:
    if sys.version_info < OLDEST_PYTHON or not all(map(find_spec, ("matplotlib", "msgspec"))):
        restart_in_project_environment()
        cure = f"pip install -r {ROOT}/requirements.txt"
        # An installed copy has no run.sh beside it.
        if (ROOT / "scripts" / "run.sh").exists():
            cure = f"run {ROOT}/scripts/run.sh --build-only, or {cure}"
        print(
            f"plot.py: needs Python 3.10 or later with matplotlib and msgspec: {cure}",
            file=sys.stderr,
        )
        return 2

    # Importing, reading and drawing make many small objects, and few of them are garbage.
    gc.set_threshold(100_000)
    from plots import cli

    return cli.main(sys.argv[1:])


if __name__ == "__main__":
    sys.exit(main())
