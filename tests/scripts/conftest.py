import os
from pathlib import Path

import pytest

from made_up import write
from plots import render
from plots.charts import charts_of
from plots.reader import read_results
from plots.selection import select


@pytest.fixture
def _theme():
    with render.theme():
        yield


@pytest.fixture
def driver():
    usual = Path(__file__).parents[2] / "build" / "gpumalloc-bench"
    if "GPUMALLOC_BENCH" not in os.environ and not usual.exists():
        pytest.skip("the driver is not built")
    return Path(os.environ.get("GPUMALLOC_BENCH", usual)).absolute()


@pytest.fixture
def selection(tmp_path):
    """Records as the plots read them, by way of a file."""

    def selected(*arguments, only=(), baseline=None, labels=()):
        return select(read_results([write(tmp_path, *arguments)]), only, baseline, labels)

    return selected


@pytest.fixture
def cases(selection):
    return lambda *arguments, **options: selection(*arguments, **options).cases


@pytest.fixture
def charts(selection):
    """The charts of some records, by name."""

    def arranged(*arguments, **options):
        chosen = selection(*arguments, **options)
        return {chart.name: chart for chart in charts_of(chosen.cases, chosen.baseline)}

    return arranged
