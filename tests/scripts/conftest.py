import gc

import pytest

from made_up import write
from plots.draw import theme
from plots.figures.charts import charts_of
from plots.load import read_results
from plots.select import select

# As in plot.py: figures are many small objects, which frequent collections would visit in vain.
gc.set_threshold(100_000)


@pytest.fixture
def _theme():
    with theme.applied():
        yield


@pytest.fixture
def selection(tmp_path):
    """Records as the plots read them, by way of a file."""

    def selected(*arguments, only=(), baseline=None, labels=(), metrics=None):
        path = write(tmp_path, *arguments, metrics=metrics)
        return select(read_results([path]), only, baseline, labels)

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
