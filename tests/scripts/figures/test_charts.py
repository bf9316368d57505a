import re
from collections import Counter

import pytest

from made_up import A100, CHURN, H100, MAIN_MODES, STANDARD_GRID, grid, record
from plots.figures.chart import MOST_ROWS
from plots.model import MODES


def times(panel):
    return {case.backend.name: case.warm_us for case in panel.cases}


def test_modes_stand_side_by_side_with_the_floor_in_each(charts):
    records = [
        record("bump", 30, mode="async"),
        record("bump", 12),
        record("floor", 6),
        record("bump", 900, workload="churn", params=CHURN),
        record("floor", 150, workload="churn", params=CHURN),
    ]
    made = charts(records)
    assert list(made) == ["comparison", "cold-warm"]
    plain, churn = made["comparison"].rows
    assert [panel.title for panel in plain.panels] == ["per-thread", "async"]
    assert list(map(times, plain.panels)) == [{"bump": 12, "floor": 6}, {"bump": 30, "floor": 6}]
    assert churn.heading == "churn · 32 iterations · live 1 · work 0"
    assert list(map(times, churn.panels)) == [{"bump": 900, "floor": 150}, {"floor": 150}]


def test_the_floor_adds_no_mode_of_its_own(charts):
    (panel,) = charts([record("bump", 30, mode="async"), record("floor", 6)])["comparison"].panels
    assert times(panel) == {"bump": 30, "floor": 6}


def test_a_floor_of_other_parameters_is_not_borrowed(charts):
    made = charts([record("bump", 30), record("floor", 6, params={"lanes": 1})])
    assert list(map(times, made["comparison"].panels)) == [{"floor": 6}, {"bump": 30}]


def test_nine_modes_make_a_row_for_each_route(charts):
    chart = charts(grid(["bump"], MODES[::-1], [("alloc-free", {})]))["comparison"]
    assert [row.panels[0].title for row in chart.rows] == ["per-thread", "service", "async"]
    assert tuple(panel.title for panel in chart.panels) == MODES


def test_the_standard_grid_is_one_figure_of_each_kind(charts):
    made = charts(grid(["bump"], ["per-thread"], STANDARD_GRID))
    panels = {name: len(chart.panels) for name, chart in made.items()}
    assert panels == {"comparison": 15, "cold-warm": 15, "size": 2, "threads": 6}
    assert {case.params["lanes"] for case in made["threads"].cases} == {32}


def test_a_mixed_size_does_not_make_a_line(charts):
    assert "size" not in charts([record(params={"size": size}) for size in ("64", "16-4096")])


@pytest.mark.parametrize(
    "other", [{"block": "16x16"}, {"lanes": 1}, {"heap": 1 << 20}, {"seed": 2}, {"work": 5}]
)
def test_a_line_never_crosses_another_parameter(charts, other):
    records = [record(time=3, params={"size": size}) for size in ("16", "64")]
    records += [record(time=6, params={"size": size} | other) for size in ("256", "1024")]
    panels = charts(records)["size"].panels
    assert sorted([case.warm_us for case in panel.cases] for panel in panels) == [[3, 3], [6, 6]]
    assert panels[0].title != panels[1].title


def test_devices_never_share_a_figure(charts):
    made = charts([record(time=3), record(time=6, run=1)], [H100, A100])
    assert times(made["comparison_NVIDIA-H100-80GB-HBM3"].panels[0]) == {"ouroboros": 3}
    assert times(made["comparison_NVIDIA-A100"].panels[0]) == {"ouroboros": 6}


def test_a_case_held_twice_is_shown_twice_each_with_its_own_floor(charts):
    records = [record("floor", 3), record(time=30)]
    records += [record("floor", 6, run=1), record(status="timeout", run=1)]
    first, second = charts(records, [H100, H100])["comparison"].panels
    assert times(first) == {"ouroboros": 30, "floor": 3}
    assert (second.title, times(second)) == ("occurrence 2", {"ouroboros": None, "floor": 6})


def test_a_large_sweep_is_split_and_shows_every_case_once(charts):
    settings = [
        (workload, {"size": str(16 << step), "heap": heap})
        for workload in ("alloc-free", "churn")
        for step in range(8)
        for heap in (1 << 20, 8 << 30)
    ]
    records = grid(["bump", "gpuheap"], MAIN_MODES, settings)
    made = charts(records)
    assert "comparison_churn_heap-8GiB_size-16-to-128" in made
    assert max(len(chart.rows) for chart in made.values()) <= MOST_ROWS
    for kind in ("comparison", "cold-warm", "size"):
        drawn = [case for chart in made.values() if chart.kind == kind for case in chart.cases]
        counts = Counter(case for case in drawn if not case.is_floor)
        assert list(counts.values()) == [1] * (len(records) - len(settings))


def test_file_names_are_safe_and_distinct(charts):
    names = ["../../x", "x", "X", "/", "y" * 500]
    runs = [{"executor": "gpu", "device": {"name": name}} for name in names]
    made = charts([record(run=run) for run in range(len(runs))], runs)
    assert len({name.lower() for name in made}) == 2 * len(runs)
    assert all(re.fullmatch(r"[a-z][\w-]{,99}(\.\d+)?", name) for name in made)
