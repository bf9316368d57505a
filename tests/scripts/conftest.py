import pytest

from made_up import write
from plots import render
from plots.charts import charts_of
from plots.results import read_cases


@pytest.fixture
def _theme():
    with render.theme():
        yield


@pytest.fixture
def cases(tmp_path):
    """Records as the plots read them, by way of a file."""
    return lambda *arguments: read_cases(write(tmp_path, *arguments))


@pytest.fixture
def charts(cases):
    """The charts of some records, by name."""
    return lambda *arguments: {chart.name: chart for chart in charts_of(cases(*arguments))}
