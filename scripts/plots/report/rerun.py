"""The command that runs one case again."""

import shlex
from collections.abc import Sequence
from itertools import pairwise

from plots.results import BLOCKS_PER_SM, NO_ALLOCATOR, STAGING, STRATEGY, Case, Input, Run, Value

PROGRAM = "gpumalloc-bench"
# No part of what a case is, but of how it went.
_SAMPLING = ("--samples", "--max-noise", "--max-time", "--timeout")
_SHORT = {"size": "-s", "threads": "-t"}


def sampling_options(run: Run) -> list[str]:
    parts = [part for argument in run.argv for part in argument.split("=", 1)]
    given = {flag: value for flag, value in pairwise(parts) if flag in _SAMPLING}
    return [word for item in given.items() for word in item]


def command(case: Case, sampling: Sequence[str]) -> str:
    """Quoted for a POSIX shell."""
    options: dict[str, Value] = {"--executor": case.device.executor}
    if case.backend.name != NO_ALLOCATOR:
        options[f"--{STRATEGY}" if case.workload == STAGING else "-a"] = case.backend.name
    options |= {"-w": case.workload, "-m": case.mode}
    for name, value in case.params.items():
        if isinstance(value, Input):
            options["--size-histogram" if name == "size" else f"--{name}"] = value.path
        elif name != "threads" or BLOCKS_PER_SM not in case.params:
            options[_SHORT.get(name, f"--{name}")] = value
    words = [word for flag, value in options.items() for word in (flag, str(value))]
    return shlex.join([PROGRAM, *words, *sampling, *["--profile"] * case.is_profiled])
