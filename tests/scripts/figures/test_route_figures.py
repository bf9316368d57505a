"""SM splits, launches, work and callbacks: what shares a panel, and what is drawn there."""

import itertools

import pytest

from drawn import assert_legible, draw, lines, wording
from made_up import H100, callback, churn, external, one_warp_per_sm, split
from timings import times_by_panel

pytestmark = pytest.mark.usefixtures("_theme")

SERVERS = list(itertools.product((2, 8, 16), (4, 8)))
SERVER_SWEEP = [
    churn(time=64),
    churn(time=128, params={"app-sms": 116}),
    *(churn(time=6400 / (m * c), mode="async", params=split(m, c)) for m, c in SERVERS),
]
APP_SWEEP = [
    churn(time=64, params=one_warp_per_sm(132)),
    *(churn(time=32, params=one_warp_per_sm(sms) | {"app-sms": sms}) for sms in (16, 116)),
    *(churn("turnstile", 128, "async", one_warp_per_sm(n) | split(app=n)) for n in (16, 116)),
]


def work_sweep(direct=None, served=None):
    records = []
    for work in (0, 100, 1000):
        for mode, base, own in (("per-thread", 20, direct), ("async", 30, served)):
            params = {"work": work} | (own or {})
            floor = {name: value for name, value in params.items() if name != "blocks-per-sm"}
            if (made := churn("floor", 5 + work, params=floor)) not in records:
                records.append(made)
            placement = split() if mode == "async" else {}
            records.append(churn(time=base + work, mode=mode, params=params | placement))
    return records


def test_direct_and_service_stand_side_by_side_and_each_launch_is_named(charts):
    records = [
        churn(time=40, mode="async", params=split(launch="fused")),
        churn(time=30, mode="async", params=split()),
        churn(time=20),
        churn("floor", 5),
    ]
    made = charts(records)
    assert list(made) == ["comparison", "cold-warm"]
    assert len(made["comparison"].rows) == 1
    assert times_by_panel(made["comparison"]) == {
        "per-thread · whole GPU": [20, 5],
        "async · 116 + 8 + 8 SMs · split": [30, 5],
        "async · 116 + 8 + 8 SMs · fused": [40, 5],
    }


def test_each_panel_has_the_floor_of_its_own_sms(charts):
    records = [
        churn("floor", 4, params={"app-sms": 116}, run=1),
        churn("floor", 5),
        churn("floor", 6, params={"app-sms": 116}),
        churn(time=20),
        churn(time=25, params={"app-sms": 116}),
        churn(time=30, mode="async", params=split()),
    ]
    assert times_by_panel(charts(records, [H100, H100])["comparison"]) == {
        "per-thread · whole GPU": [20, 5],
        "per-thread · 116 SMs · floor on 116 SMs": [25, 6],
        "async · 116 + 8 + 8 SMs · split": [30, 5],
    }


@pytest.mark.parametrize("other", [split(launch="fused"), split(4, 4)])
def test_a_line_joins_neither_launches_nor_splits(charts, other):
    records = [
        churn(time=time, mode="async", params=placement | {"size": size})
        for time, placement, sizes in ((3, split(), ("16", "64")), (6, other, ("256", "1024")))
        for size in sizes
    ]
    assert sorted(times_by_panel(charts(records)["size"]).values()) == [[3, 3], [6, 6]]


def test_a_profiled_case_stands_apart_with_no_floor(charts):
    records = [churn("floor", 5), churn(time=20), churn(time=90, message="x; profiled: y", run=1)]
    assert times_by_panel(charts(records, [H100, H100])["comparison"]) == {
        "": [20, 5],
        "profiled: times include the launch": [90],
    }


def test_a_sweep_is_compared_at_the_default_split_not_at_its_fastest(charts):
    chart = charts(SERVER_SWEEP)["comparison"]
    assert times_by_panel(chart) == {
        "per-thread · whole GPU": [64],
        "per-thread · 116 SMs": [128],
        "async · 116 + 8 + 8 SMs · split": [100],
    }
    assert "other SM splits" in " ".join(wording(draw(chart)))


def test_a_sweep_of_the_servers_has_a_line_for_each_collector(charts):
    impossible = churn(mode="async", params=split(130, 8, "rest"), status="unsupported")
    figure = draw(charts([*SERVER_SWEEP, impossible])["splits"])
    assert lines(figure.axes[0]) == {
        "per-thread, whole GPU": [[1e11]],
        "per-thread, on the app SMs alone": [[5e10]],
        "async": [[8e9, 3.2e10, 6.4e10], [1.6e10, 6.4e10, 1.28e11, None]],
    }
    assert {"rest", "U"} <= set(wording(figure))


def test_threads_that_follow_the_split_give_one_line_of_rates_and_none_of_times(charts):
    made = charts(APP_SWEEP)
    assert lines(draw(made["splits"]).axes[0]) == {
        "per-thread, whole GPU": [[4.224e9]],
        "per-thread, on the app SMs alone": [[1.024e9, 7.424e9]],
        "async": [[2.56e8, 1.856e9]],
    }
    assert "threads" not in made
    assert [row.heading for row in made["comparison"].rows] == ["3,712 threads", "4,224 threads"]


def test_launches_and_groupings_have_splits_figures_of_their_own(charts):
    variants = [("async", "split"), ("async", "fused"), ("async-per-warp", "split")]
    records = [
        churn(mode=mode, params=split(manager, launch=launch))
        for mode, launch in variants
        for manager in (4, 8)
    ]
    made = {name: chart for name, chart in charts(records).items() if chart.kind == "splits"}
    assert list(made) == ["splits_split", "splits_fused", "splits_per-warp_split"]
    assert [len(chart.cases) for chart in made.values()] == [2, 2, 2]
    assert "Requests per second by SM split, fused launch" in wording(draw(made["splits_fused"]))


def test_a_large_sweep_makes_few_figures_and_shows_every_case(charts):
    records = [
        churn(f"backend{index}", mode="async", params=split(manager, collector))
        for index in range(7)
        for manager, collector in itertools.product(range(2, 18, 2), repeat=2)
    ]
    made = charts(records)
    swept = [chart for chart in made.values() if chart.kind == "splits"]
    assert len(made["comparison"].panels) == 1
    assert (len(swept), sum(len(chart.cases) for chart in swept)) == (2, len(records))


def test_work_has_every_route_and_the_floor_with_zero_apart(charts):
    (axes,) = draw(charts(work_sweep())["work"]).axes
    assert lines(axes) == {
        "per-thread, whole GPU": [[120, 1020], [20]],
        "async": [[130, 1030], [30]],
        "floor, whole GPU": [[105, 1005], [5]],
    }
    assert axes.lines[1].get_xdata()[0] < axes.lines[0].get_xdata()[0]


def test_work_by_different_threads_never_shares_a_panel(charts):
    chart = charts(work_sweep(one_warp_per_sm(132), one_warp_per_sm(116)))["work"]
    threads = {each.title: {case.params["threads"] for case in each.cases} for each in chart.panels}
    assert threads == {"turnstile · 4,224 threads": {4224}, "turnstile · 3,712 threads": {3712}}
    assert "their times do not compare" in " ".join(wording(draw(chart)))


def test_callbacks_are_no_backend_and_have_a_figure_of_their_own(charts):
    records = [callback(1, 2.5), callback(32, 4), callback(64, status="timeout")]
    made = charts([*records, callback(mode="per-warp", status="unsupported")])
    assert list(made) == ["callback"]
    round_trip, rate = map(lines, draw(made["callback"]).axes)
    assert round_trip == {"per-thread": [[2.5, 4, None]]}
    assert rate == {"per-thread": [[4e5, 8e6, None]]}


def with_outsider(records):
    own = [each for each in records if each["allocator"] != "floor"]
    return records + [each | {"allocator": "theirs"} | external("f" * 40, True) for each in own]


@pytest.mark.parametrize(
    ("name", "records"),
    [
        ("splits", with_outsider(SERVER_SWEEP)),
        ("splits", with_outsider(APP_SWEEP)),
        ("work", with_outsider(work_sweep())),
        ("callback", [callback()]),
    ],
)
def test_no_text_overlaps_or_leaves_the_page(charts, name, records):
    assert_legible(charts(records)[name])
