"""The driver and the compiler of the build under test."""

import os
import shlex
from pathlib import Path

_NAMED = os.environ.get("GPUMALLOC_BENCH")
BENCH = Path(_NAMED or Path(__file__).parents[1] / "build/gpumalloc-bench").absolute()
# A driver that is named must exist, so that a wrong name fails the tests.
IS_EXPECTED = bool(_NAMED) or BENCH.exists()
CXX = shlex.split(os.environ.get("CXX", "c++"))
