"""Whatever valid records a file holds, they are drawn and reported."""

import copy
import random

import pytest

import made_up
from plots.draw import render, theme
from plots.figures.charts import charts_of
from plots.report import document

POOL = [
    *made_up.every_workload(),
    *made_up.grid(["bump", "turnstile"], ["per-thread", "async"], made_up.STANDARD_GRID[:8]),
    *(
        made_up.churn(mode="async", params=made_up.split(sms) | {"work": work})
        for sms in (2, 8)
        for work in (0, 9)
    ),
    *(made_up.callback(threads) for threads in (1, 32)),
]


def damaged(record, chance):
    record = copy.deepcopy(record)
    for part, odd_values in (
        ("params", [0, "", "16-64", "odd"]),
        ("metrics", [0, -1, 1e-9, 1e18]),
        ("series", [[], [0], [0] * 40, [1e18, 0.5]]),
        ("phases", [{}, {"median_us": 0}, {"median_us": 1e12}]),
    ):
        members = record.get(part, {})
        for name in [name for name in members if chance.random() < 0.08]:
            members[name] = chance.choice(odd_values)
            if chance.random() < 0.3:
                del members[name]
    return record | {"status": chance.choice([record["status"]] * 4 + ["unsupported", "crashed"])}


@pytest.mark.parametrize("seed", range(11))
def test_gaps_zeros_and_extremes_stop_nothing(selection, seed):
    chance = random.Random(seed)
    workloads = sorted({each["workload"] for each in POOL})
    own = [each for each in POOL if each["workload"] == workloads[seed % len(workloads)]]
    records = [damaged(each, chance) for each in chance.choices(own, k=4)]
    chosen = selection(
        records,
        baseline=chance.choice(
            [None, records[0]["params"].get("strategy") or records[0]["allocator"]]
        ),
    )
    for chart in charts_of(chosen.cases, chosen.baseline):
        with theme.applied(is_column=True):
            for page in render.column_pages(chart):
                page.draw_without_rendering()
    assert b"4 cases" in document.html(chosen, [], "")
