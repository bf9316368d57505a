import csv
import io
import json
from pathlib import Path

import pytest

SAMPLE = json.loads((Path(__file__).parents[2] / "samples/results-v2.json").read_text())


def result(allocator, size, *times, status="ok", mode="per-thread", **more):
    phases = dict(zip(("alloc", "free"), ({"median_us": time} for time in times), strict=False))
    case = {"allocator": allocator, "workload": "alloc-free", "mode": mode, "status": status}
    params = {"size": str(size), "threads": 100_000}
    return {"run": 0, **case, "params": params, "requests": 1, "phases": phases, **more}


RESULTS = [
    result("floor", 16, 1, 1),
    result("slow", 16, 30, 10),
    result("bump", 16, 2, 1),
    result("quick", 16, 4, 6),
    result("fragile", 16, 10, 10),
    result("floor", 1024, 1, 1),
    result("slow", 1024, 300, 20),
    result("fragile", 1024, 1, 1, status="exhausted"),
    result("quick", 1024, 10, 10),
]


@pytest.fixture
def show(bench):
    def run(*options, results=RESULTS, executor="gpu"):
        runs = [{**SAMPLE["runs"][0], "executor": executor, "commit": "abc", "date": "2026-01-02"}]
        numbered = [{"id": index, **each} for index, each in enumerate(results)]
        text = json.dumps({"schema": 2, "runs": runs, "results": numbered})
        return bench("show", "-", *options, input=text)

    return run


def rows_of(done):
    assert done.returncode == 0, done.stderr
    return list(csv.reader(io.StringIO(done.stdout)))


def test_comparable_rows_are_sorted_by_their_total(show):
    rows = [line.split() for line in show().stdout.splitlines() if "per-thread" in line]
    assert [(row[1], row[6]) for row in rows[:5]] == [
        ("floor", "2.00"),
        ("bump", "3.00"),
        ("quick", "10.0"),
        ("fragile", "20.0"),
        ("slow", "40.0"),
    ]
    assert [row[1] for row in rows[5:]] == ["floor", "quick", "slow", "fragile"]


def test_the_table_ends_with_the_fastest(show):
    assert show().stdout.splitlines()[-4:] == [
        "  quick is the fastest in 2 of 2 cases. By the geometric mean it is:",
        "    2.00 times as fast as fragile, which is not ok in 1 case",
        "    8.00 times as fast as slow (from 4.00 to 16.0)",
        "  Left out, for never reusing memory: bump.",
    ]


def test_a_failure_counts_against_the_leader(show):
    won = [result("a", 16, 1, 1), result("b", 16, 2, 2)]
    lost = [result("a", 64, status="crashed"), result("b", 64, 2, 2)]
    assert "b is the fastest in 1 of 2 cases" in show(results=won + lost).stdout
    again = [result("a", 32, 1, 1), result("b", 32, 2, 2)]
    assert "But a is not ok in 1 case." in show(results=won + again + lost).stdout


def test_one_allocators_modes_are_ranked(show):
    modes = [result("a", 16, 4, 4, floor=0), result("a", 16, 1, 1, mode="per-warp", floor=0)]
    done = show(results=[RESULTS[0], *modes])
    assert "per-warp is the fastest:\n    4.00 times as fast as per-thread" in done.stdout


@pytest.mark.parametrize(
    ("results", "executor"),
    [
        (RESULTS, "cpu"),
        ([result("a", 16, 1, 1), result("b", 64, 2, 2)], "gpu"),
        ([result("a", 16, 1, 1), result("b", 16, 2, 2, mode="per-warp")], "gpu"),
    ],
)
def test_nothing_is_concluded_from_what_cannot_be_compared(show, results, executor):
    done = show(results=results, executor=executor)
    assert (done.returncode, "fastest" in done.stdout) == (0, False)


def test_the_csv_has_the_total_the_date_and_the_commit(show):
    rows = rows_of(show("--csv", "-"))
    assert [row[-3:] for row in rows[:3:2]] == [
        ["total_us", "date", "commit"],
        ["40", "2026-01-02", "abc"],
    ]


def test_cases_against_allocators(show):
    assert rows_of(show("--pivot", "total", "--only", "allocator=quick,fragile", "--csv", "-")) == [
        ["size", "mode", "quick", "fragile"],
        ["16", "per-thread", "10", "20"],
        ["1024", "per-thread", "20", "exhausted"],
    ]


def staged(strategy, tiles, time, **lines):
    params = {"strategy": strategy, "tiles": tiles, **lines}
    return result("none", 0, time, workload="staging") | {"params": params}


def test_the_strategies_of_staging_are_set_against_one_another(show):
    results = [staged("pool", tiles, 10 * tiles) for tiles in (16, 32)]
    results += [staged("cache", t, t * t / n, lines=n) for t in (16, 32) for n in (1, 16)]
    assert rows_of(show("--pivot", "total", "--csv", "-", results=results)) == [
        ["tiles", "mode", "pool", "cache of 1 line", "cache of 16 lines"],
        ["16", "per-thread", "160", "256", "16"],
        ["32", "per-thread", "320", "1024", "64"],
    ]
    assert show(results=results).stdout.splitlines()[-3:] == [
        "  cache of 16 lines is the fastest in 2 of 2 cases. By the geometric mean it is:",
        "    7.07 times as fast as pool (from 5.00 to 10.0)",
        "    16.0 times as fast as cache of 1 line",
    ]


def test_without_a_gpu_the_strategies_are_ranked_by_their_hits(bench):
    done = bench("-w", "staging", "--executor", "cpu", "--samples", "1", "--strategy", "pool,cache")
    assert done.stdout.endswith("cache of 16 lines has the best hit_rate:\n    pool has none\n")


def beside_prefix_sum(allocator, time, prefix_sum):
    metrics = {f"prefix_sum_{phase}_us": prefix_sum for phase in ("alloc", "free")}
    return result(allocator, 16, time, time, workload="output", metrics=metrics)


@pytest.mark.parametrize(
    ("times", "conclusion"),
    [
        ([("a", 1, 3)], ["a is the fastest:", "3.00 times as fast as the prefix sum"]),
        (
            [("a", 4, 3), ("b", 8, 2)],
            [
                "the prefix sum is the fastest:",
                "2.00 times as fast as a",
                "4.00 times as fast as b",
            ],
        ),
    ],
)
def test_the_fastest_prefix_sum_is_a_contender(show, times, conclusion):
    results = [beside_prefix_sum(*each) for each in times]
    said = show(results=results).stdout.split("\n\n")[-1]
    assert [line.strip() for line in said.splitlines()] == conclusion
    assert "fastest" not in show(results=results, executor="cpu").stdout


def test_a_time_that_drifts_is_marked(show):
    drifting = result("a", 16, 1, 1)
    drifting["phases"]["alloc"]["drift"] = 0.5
    assert "2.00‡" in show("--pivot", "total", results=[drifting]).stdout


def test_values_are_chosen_as_they_are_typed_for_a_run(show):
    only = ["--only", "size=1KiB", "--only", "threads=100k", "--only", "Allocator=Slow"]
    assert rows_of(show(*only, "--pivot", "free", "--csv", "-"))[1:] == [["per-thread", "20"]]


@pytest.mark.parametrize(
    ("options", "said"),
    [
        (["--only", "sise=16"], "size"),
        (["--only", "16"], "KEY=VALUE"),
        (["--only", "size=17"], "no result"),
        (["--only", "size=1,024"], "1,024"),
        (["--only", "allocator=quack"], "quick"),
        (["--pivot", "totl"], "total"),
    ],
)
def test_a_bad_choice_is_refused(show, options, said):
    done = show(*options)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_the_cpu_executors_times_make_no_table(show):
    assert show("--pivot", "total", executor="cpu").returncode == 2


def test_names_stay_text(show):
    odd = [result(r"=a_b&\input{x}%", 16, 1, 1)]
    latex = show("--pivot", "total", "--latex", "-", results=odd).stdout
    assert r"=a\_b\&\textbackslash{}input\{x\}\% \\" in latex
    assert rows_of(show("--pivot", "total", "--csv", "-", results=odd))[0][1].startswith("'=")
