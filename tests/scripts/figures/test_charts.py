import re
from collections import Counter

import pytest

import made_up
from made_up import A100, H100, MAIN_MODES, STANDARD_GRID, grid, record
from plots.figures.chart import MOST_ROWS
from plots.figures.charts import charts_of
from plots.model import MODES
from timings import times_by_backend


def totals(chart):
    return [panel for panel in chart.panels if panel.measure.key == "time"]


def leading(cases, records):
    return {chart.name: chart for chart in charts_of(cases(records), draws_all=False)}


def test_modes_stand_side_by_side_with_the_floor_in_each(charts):
    records = [
        record("bump", 30, mode="async"),
        record("bump", 12),
        record("floor", 6),
        made_up.churn("bump", 900),
        made_up.churn("floor", 150),
    ]
    made = charts(records)
    assert list(made) == ["comparison", "cold-warm"]
    direct, served, churn = made["comparison"].rows
    titles = [panel.title for panel in direct.panels]
    assert titles == ["per-thread · alloc", "per-thread · free", "per-thread · total"]
    assert times_by_backend(direct.panels[-1]) == {"bump": 12, "floor": 6}
    assert times_by_backend(served.panels[-1]) == {"bump": 30, "floor": 6}
    assert churn.heading == "churn · 32 iterations · live 1 · work 0"
    assert list(map(times_by_backend, churn.panels)) == [
        {"bump": 900, "floor": 150},
        {"floor": 150},
    ]


def test_the_floor_adds_no_mode_of_its_own(charts):
    (panel,) = totals(charts([record("bump", 30, mode="async"), record("floor", 6)])["comparison"])
    assert times_by_backend(panel) == {"bump": 30, "floor": 6}


def test_a_floor_of_other_parameters_is_not_borrowed(charts):
    made = charts([record("bump", 30), record("floor", 6, params={"lanes": 1})])
    assert list(map(times_by_backend, totals(made["comparison"]))) == [{"floor": 6}, {"bump": 30}]


def test_nine_modes_make_a_row_for_each_route(charts):
    chart = charts([made_up.churn(mode=mode) for mode in MODES[::-1]])["comparison"]
    assert [row.panels[0].title for row in chart.rows] == ["per-thread", "service", "async"]
    assert tuple(panel.title for panel in chart.panels) == MODES


def test_the_standard_grid_leads_with_size_and_repeats_no_case(cases):
    records = grid(["bump"], ["per-thread"], STANDARD_GRID)
    made = leading(cases, records)
    assert list(made) == ["size", "comparison", "cold-warm"]
    drawn = [
        case for name in ("size", "comparison") for p in totals(made[name]) for case in p.cases
    ]
    assert sorted(case.index for case in drawn) == list(range(len(records)))


def test_the_longest_lines_lead_and_those_that_only_cross_them_are_left_out(cases):
    by_size = [{"size": str(4 << step), "threads": 100_000} for step in range(12)]
    by_threads = [{"size": size, "threads": 4**step} for size in ("16", "64") for step in range(9)]
    short = [{"size": size, "threads": 7} for size in ("3", "5")]
    made = leading(cases, [record(params=each) for each in short + by_size + by_threads])
    assert list(made) == ["size", "threads"]
    assert [row.heading for row in made["size"].rows] == ["100,000 threads", "7 threads"]
    assert [row.heading for row in made["threads"].rows] == ["16 B", "64 B"]


def test_a_line_hides_only_the_figures_of_what_it_shows(cases):
    records = [made_up.capacity(size=size) for size in ("64", "256")]
    records += [made_up.reclaim() | {"params": {"threads": threads}} for threads in (32, 64)]
    kinds = [chart.kind for chart in leading(cases, records).values()]
    assert kinds == ["threads", "capacity-size", "reclaim", "reclaim-epochs"]


def test_a_mixed_size_does_not_make_a_line(charts):
    assert "size" not in charts([record(params={"size": size}) for size in ("64", "16-4096")])


@pytest.mark.parametrize(
    "other", [{"block": "16x16"}, {"lanes": 1}, {"heap": 1 << 20}, {"seed": 2}, {"work": 5}]
)
def test_a_line_never_crosses_another_parameter(charts, other):
    records = [record(time=3, params={"size": size}) for size in ("16", "64")]
    records += [record(time=6, params={"size": size} | other) for size in ("256", "1024")]
    chart = charts(records)["size"]
    panels = totals(chart)
    assert sorted([case.warm_us for case in panel.cases] for panel in panels) == [[3, 3], [6, 6]]
    assert chart.rows[0].heading != chart.rows[1].heading


def test_devices_never_share_a_figure(charts):
    made = charts([record(time=3), record(time=6, run=1)], [H100, A100])
    assert times_by_backend(made["comparison_NVIDIA-H100-80GB-HBM3"].panels[0]) == {"ouroboros": 3}
    assert times_by_backend(made["comparison_NVIDIA-A100"].panels[0]) == {"ouroboros": 6}


def test_a_case_held_twice_is_shown_twice_each_with_its_own_floor(charts):
    records = [record("floor", 3), record(time=30)]
    records += [record("floor", 6, run=1), record(status="timeout", run=1)]
    chart = charts(records, [H100, H100])["comparison"]
    first, second = totals(chart)
    assert chart.rows[1].heading == "occurrence 2"
    assert times_by_backend(first) == {"ouroboros": 30, "floor": 3}
    assert times_by_backend(second) == {"ouroboros": None, "floor": 6}


def test_a_large_sweep_is_split_and_shows_every_case_once(charts):
    settings = [
        (workload, {"size": str(16 << step), "heap": heap})
        for workload in ("alloc-free", "churn")
        for step in range(8)
        for heap in (1 << 20, 8 << 30)
    ]
    records = grid(["bump", "gpuheap"], MAIN_MODES, settings)
    made = charts(records)
    assert "cold-warm_churn_heap-8GiB_size-16-to-512" in made
    assert max(len(chart.rows) for chart in made.values()) <= MOST_ROWS
    for kind in ("comparison", "cold-warm", "size"):
        own = [panel for chart in made.values() if chart.kind == kind for panel in totals(chart)]
        drawn = [case for panel in own for case in panel.cases]
        counts = Counter(case for case in drawn if not case.is_floor)
        assert list(counts.values()) == [1] * (len(records) - len(settings))


def test_file_names_are_safe_and_distinct(charts):
    names = ["../../x", "x", "X", "/", "y" * 500]
    runs = [{"executor": "gpu", "device": {"name": name}} for name in names]
    made = charts([record(run=run) for run in range(len(runs))], runs)
    assert len({name.lower() for name in made}) == 2 * len(runs)
    assert all(re.fullmatch(r"[a-z][\w-]{,99}(\.\d+)?", name) for name in made)
