"""The command that runs one case again."""

import shlex
from collections.abc import Mapping
from itertools import pairwise

from plots.results import BLOCKS_PER_SM, NO_ALLOCATOR, STAGING, STRATEGY, Case, Input, Run, Value

PROGRAM = "gpumalloc-bench"
# No part of what a case is, but of how it went.
_SAMPLING = ("--samples", "--max-noise", "--max-time", "--timeout")
_SHORT = {"size": "-s", "threads": "-t"}


def sampling_options(run: Run) -> dict[str, str]:
    parts = [part for argument in run.argv for part in argument.split("=", 1)]
    return {flag: value for flag, value in pairwise(parts) if flag in _SAMPLING}


def command(case: Case, sampling: Mapping[str, str]) -> str:
    """Quoted for a POSIX shell. `sampling` is that of the run's command line."""
    options: dict[str, Value] = {"--executor": case.device.executor}
    if case.backend.name != NO_ALLOCATOR:
        options[f"--{STRATEGY}" if case.workload == STAGING else "-a"] = case.backend.name
    options |= {"-w": case.workload, "-m": case.mode}
    for name, value in case.params.items():
        if isinstance(value, Input):
            options["--size-histogram" if name == "size" else f"--{name}"] = value.path
        elif name != "threads" or BLOCKS_PER_SM not in case.params:
            options[_SHORT.get(name, f"--{name}")] = value
    options |= sampling
    options |= {flag: case.effort[flag[2:]] for flag in _SAMPLING if flag[2:] in case.effort}
    words = [word for flag, value in options.items() for word in (flag, str(value))]
    return shlex.join([PROGRAM, *words, *["--profile"] * case.is_profiled])
