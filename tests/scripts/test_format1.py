"""What the migration gives a file of format 1."""

import gzip
import json
from pathlib import Path

import pytest

from made_up import CPU, H100, churn, split, write
from plots.figures.charts import charts_of
from plots.format1 import METRICS
from plots.load import read_results
from plots.select import select
from timings import floor_times

ROOT = Path(__file__).parents[2]
STORED = [ROOT / "tests/samples/results-v1.json", *sorted(ROOT.glob("results/*.json.gz"))]
CONFINED = {"app-sms": 116}


def test_the_floor_with_most_params_wins_but_the_service_s_has_the_whole_gpu(cases):
    floors = [churn("floor", 6, params=CONFINED), churn("floor", 5)]
    others = [churn(), churn(params=CONFINED), churn(mode="async", params=split())]
    assert floor_times(cases([*floors, *others, churn(params={"app-sms": 8})])) == [5, 6, 5, 5]


def test_of_a_floor_s_repeats_it_is_the_last_before_the_case_else_the_first(cases):
    records = [
        churn(),
        churn("floor", 5),
        churn("floor", 6),
        churn(run=1),
        churn("floor", 7, run=1),
    ]
    assert floor_times(cases(records, [H100, H100])) == [5, 6]


@pytest.mark.parametrize(
    "changes",
    [{"run": 1}, {"workload": "mine"}, {"params": {"seed": 2}}, {"message": "x; profiled: y"}],
)
def test_the_floor_of_another_device_workload_or_setting_does_not_serve(cases, changes):
    assert floor_times(cases([churn("floor"), churn() | changes], [H100, CPU])) == [None]


def test_a_case_takes_the_floor_of_another_file_only_if_its_own_has_none(tmp_path):
    files = [[churn("floor", 5)], [churn(), churn("floor", 6)], [churn()]]
    paths = [write(tmp_path, records, name=str(index)) for index, records in enumerate(files)]
    assert floor_times(read_results(paths).cases) == [6, 6]


def test_profiling_is_read_from_the_message(cases):
    found = cases([churn(message="x; profiled: y"), churn(message="x")])
    assert [case.profiled for case in found] == [True, False]


def test_the_figures_of_merit_have_their_directions():
    lower = ["alloc_p50_ns", "alloc_p99_ns", "free_p50_ns", "free_p99_ns"]
    higher = ["utilization", "refill_utilization", "largest_block", "hit_rate"]
    expected = dict.fromkeys(lower, "lower") | dict.fromkeys(higher, "higher")
    assert {name: each.better for name, each in METRICS.items() if each.better} == expected


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_a_stored_file_opens_whole_with_the_floors_that_gave_its_ratios(path):
    content = path.read_bytes()
    stored = json.loads(gzip.decompress(content) if path.suffix == ".gz" else content)["results"]
    cases = select(read_results([path]), [], None, []).cases
    for case, result in zip(cases, stored, strict=True):
        for name, median in case.medians_us.items():
            floor = case.own_floor and case.own_floor.medians_us.get(name)
            expected = result["phases"][name].get("floor_ratio")
            assert (floor and median / floor) == (expected and pytest.approx(expected, rel=1e-4))
    drawn = {case.index for chart in charts_of(cases) for case in chart.cases}
    # A program's counts and its heap are for the driver's tables.
    measured = [c for c in cases if not c.is_floor and not c.workload.startswith("program-")]
    assert drawn >= {c.index for c in measured if c.status != "unsupported"}
