import csv
import json
import random
import re
import resource
from pathlib import Path

import pytest
from documents import (
    A100,
    CPU,
    H100,
    PROFILED,
    SLICE,
    as_format_1,
    document,
    floor,
    outside,
    phase,
    result,
    run,
)


def times(merged):
    """Each result's allocator, median and ratio."""
    phases = [(each["allocator"], each["phases"].get("alloc", {})) for each in merged["results"]]
    return [(name, own.get("median_us"), own.get("floor_ratio")) for name, own in phases]


def test_each_result_keeps_its_run(merge):
    first = document(result("a", run=1), result("b"), runs=[run(), run()])
    second = document(*(result(f"c{index}", run=index) for index in range(12)))
    second["runs"] = [run() for _ in range(12)]
    merged, done = merge(first, document(), second)

    def with_runs(*files):
        return [
            each | {"run": file["runs"][each["run"]]} for file in files for each in file["results"]
        ]

    assert with_runs(as_format_1(merged)) == with_runs(first, second)
    assert (done.returncode, done.stdout) == (0, "")
    assert done.stderr == "gpumalloc-bench: merged 3 files: 14 results of 15 runs\n"


@pytest.mark.parametrize(
    ("options", "medians", "rule"),
    [
        ([], [2], "the last"),
        (["--keep", "first"], [1], "the first"),
        (["--keep=all"], [1, 2], "all"),
    ],
)
def test_a_case_that_appears_twice(merge, options, medians, rule):
    again = result(time=2)
    again["params"] = {"seed": 1.0, "threads": "1000", "size": "64"}
    merged, done = merge(document(result(time=1)), document(again), options=options)
    assert [median for _, median, _ in times(merged)] == medians
    assert f"1 case appeared more than once: kept {rule} of each" in done.stderr


def test_a_failure_that_gives_way_is_named(merge):
    _, done = merge(document(result(status="corrupt")), document(result()))
    assert (
        "size=64 threads=1000: kept ok from 1.json, and left out corrupt from 0.json" in done.stderr
    )


@pytest.mark.parametrize("status", ["out-of-memory", "unsupported"])
@pytest.mark.parametrize("keep", ["last", "first"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_case_that_could_not_start_replaces_no_measurement(merge, status, keep, step):
    files = (document(result(time=7)), document(result(status=status)))
    merged, done = merge(*files[::step], options=["--keep", keep])
    assert times(merged) == [("mine", 7, None)]
    assert f"left out {status}" in done.stderr


@pytest.mark.parametrize(
    ("later", "kept"), [("out-of-memory", "crashed"), ("unsupported", "unsupported")]
)
def test_a_crash_gives_way_to_a_declared_limit_but_not_to_a_lack_of_memory(merge, later, kept):
    merged, _ = merge(document(result(status="crashed")), document(result(status=later)))
    assert [each["status"] for each in merged["results"]] == [kept]


def test_seeds_beyond_a_double_are_different_cases(merge):
    merged, _ = merge(*(document(result(params={"seed": 2**53 + step})) for step in (0, 1)))
    assert len(merged["results"]) == 2


@pytest.mark.parametrize("other", [CPU, A100, SLICE])
def test_kinds_of_device_are_never_pooled(merge, other):
    merged, done = merge(
        document(floor(2), result("a", 10, floor=2), runs=[run(H100)]),
        document(floor(5), result("a", 10, floor=5), runs=[run(other)]),
    )
    assert times(merged) == [("floor", 2, 1), ("a", 10, 5), ("floor", 5, 1), ("a", 10, 2)]
    assert "the devices differ" in done.stderr
    assert "more than once" not in done.stderr


def test_revisions_of_an_outside_allocator_stay_apart(merge):
    merged, _ = merge(*(document(outside(*each)) for each in [("v1", 1), ("v2", 2), ("v1", 3)]))
    assert times(merged) == [("theirs", 3, None), ("theirs", 2, None)]


@pytest.mark.parametrize("keep", ["last", "first"])
@pytest.mark.parametrize("step", [1, -1])
def test_a_profiled_result_replaces_no_measurement(merge, keep, step):
    files = (
        document(floor(2), result("a", 20, floor=2)),
        document(result("a", 900, message=PROFILED)),
        document(result("floor", 500, message=PROFILED)),
    )
    merged, done = merge(*files[::step], options=["--keep", keep])
    assert times(merged) == [("floor", 2, 1), ("a", 20, 10)]
    assert "left out 2 results of --profile" in done.stderr


def test_ratios_follow_the_floor_that_stays(merge):
    large = {"params": {"size": "128"}}
    files = (
        document(
            floor(2), result("a", 20, floor=2), floor(1, **large), result("a", 3, floor=1, **large)
        ),
        document(floor(4), result("b", 40, floor=4)),
    )
    merged, done = merge(*files)
    assert times(merged) == [
        ("floor", 4, 1),
        ("a", 20, 5),
        ("b", 40, 10),
        ("floor", 1, 1),
        ("a", 3, 3),
    ]
    assert "1 floor appeared more than once" in done.stderr
    assert "the ratios of 1 result again" in done.stderr

    merged, _ = merge(*files, options=["--keep", "all"])
    assert times(merged) == times(files[0]) + times(files[1])


def test_a_floor_that_failed_gives_way(merge):
    merged, _ = merge(
        document(floor(2), result("a", 20, floor=2)),
        document(result("floor", status="timeout"), result("b", 40)),
    )
    assert times(merged) == [("floor", 2, 1), ("a", 20, 10), ("b", 40, 20)]


def test_a_floor_that_ran_again_gives_ratios_where_a_run_would(merge):
    phases = {"alloc": phase(8), "free": phase(6, floor_ratio=None), "drain": phase(4)}
    merged, done = merge(
        document(
            result("floor", status="timeout"),
            result("a", phases=phases),
            result("b", status="exhausted", phases={"alloc": phase(8)}),
            result("c", message=PROFILED),
        ),
        document(result("floor", phases=dict.fromkeys(phases, phase(2)))),
    )
    assert [
        [own.get("floor_ratio") for own in each["phases"].values()]
        for each in merged["results"][1:]
    ] == [[4, 3, None], [None], [None]]
    assert Path("out.json").read_text().count("floor_ratio") == 2
    assert "the ratios of 1 result again" in done.stderr


def test_the_service_has_the_unconfined_floor_and_a_direct_case_its_own(merge):
    confined = {"app-sms": 64}
    service = confined | {"launch": "split", "manager-sms": 8}
    merged, _ = merge(
        document(
            floor(2, params=confined),
            floor(1),
            result("direct", 40, floor=2, params=confined),
            result("served", 40, floor=1, params=service, mode="async"),
        ),
        document(floor(4), floor(8, params=confined)),
    )
    assert times(merged) == [
        ("floor", 8, 1),
        ("direct", 40, 5),
        ("floor", 4, 1),
        ("served", 40, 10),
    ]


@pytest.mark.parametrize("seed", range(10))
@pytest.mark.parametrize("keep", ["last", "first", "all"])
def test_every_ratio_is_to_the_last_floor_before_it(merge, seed, keep):
    draw = random.Random(seed)

    def shard():
        results = []
        for size in draw.sample("12345", 3):
            base, params = draw.uniform(1, 2), {"size": size}
            results.append(floor(base, params=params))
            for name in draw.sample("abcd", 2):
                results.append(result(name, draw.uniform(2, 9), floor=base, params=params))
        return document(*results, runs=[run(draw.choice([H100, H100, CPU]))])

    def cases(*files):
        return [
            (file["runs"][each["run"]]["executor"], each["params"]["size"], each["allocator"])
            for file in files
            for each in file["results"]
        ]

    shards = [shard() for _ in range(4)]
    merged, _ = merge(*shards, options=["--keep", keep])
    wanted = cases(*shards) if keep == "all" else set(cases(*shards))
    assert sorted(cases(merged)) == sorted(wanted)
    for case, (name, median, ratio) in zip(cases(merged), times(merged), strict=True):
        if name == "floor":
            setting, base = case[:2], median
        assert (case[:2], ratio) == (setting, median / base)


@pytest.mark.parametrize("keep", ["last", "first", "all"])
def test_merging_a_file_again_adds_nothing(merge, keep):
    first = document(floor(2), result("a", 20, floor=2))
    second = document(floor(4), result("b", 20, floor=4))
    merged, _ = merge(first, second, options=["--keep", keep])
    again, done = merge(merged, first, second, options=["--keep", keep])
    assert again == merged
    assert "seen twice, from the very same run" in done.stderr


def test_notices_of_other_builds_and_unfinished_runs(merge):
    files = (
        document(result("a"), runs=[run(binary_hash="1", stopped_early=True)]),
        document(result("b"), runs=[run(binary_hash="2")]),
    )
    _, done = merge(*files)
    assert "0.json stopped early" in done.stderr
    assert "2 different builds" in done.stderr
    assert merge(*files, options=["--quiet"])[1].stderr == ""


@pytest.fixture
def files(bench):
    Path("a.json").write_text(json.dumps(document(*(result(str(name)) for name in range(50)))))
    Path("all.json").write_text("earlier")
    Path("link.json").symlink_to("a.json")

    def contents():
        return {path: path.read_bytes() for path in Path().iterdir()}

    before = contents()
    yield
    assert contents() == before


@pytest.mark.usefixtures("files")
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a.json --json ./a.json", "'a.json' is an input"),
        ("a.json --json link.json", "'a.json' is an input"),
        ("a.json absent.json --json all.json", "absent.json: No such file"),
        ("a.json --json absent/all.json", "cannot write"),
        ("a.json all.json", "needs --json"),
        ("--json all.json", "needs the results files"),
        ("a.json --json all.json --keep lats", "last"),
        ("a.json --jsno all.json", "did you mean --json?"),
    ],
)
def test_a_refusal_changes_no_file(bench, arguments, cause):
    done = bench("merge", *arguments.split())
    assert done.returncode == 2
    assert cause in done.stderr


@pytest.mark.usefixtures("files")
def test_a_write_that_fails_leaves_the_earlier_output(bench):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    done = bench("merge", "a.json", "--json", "all.json", preexec_fn=limit)
    assert done.returncode == 3
    assert "cannot write 'all.json'" in done.stderr


@pytest.mark.usefixtures("files")
def test_standard_output_may_not_be_an_input(bench):
    with Path("a.json").open("a") as appended:
        assert bench("merge", "a.json", "--json", "-", stdout=appended).returncode == 2


SMALL = ["--executor", "cpu", "-a", "bump", "-t", "64", "--heap", "16M", "--samples", "6"]


def test_tables_are_those_of_the_run(bench):
    bench(*SMALL, "-w", "alloc-free,churn", "--json", "a.json", "--csv", "a.csv", "--md", "a.md")
    assert bench("merge", "a.json", "--csv", "b.csv", "--md", "b.md").returncode == 0
    assert Path("b.md").read_text() == Path("a.md").read_text()
    for ours, theirs in zip(
        *(csv.DictReader(Path(name).read_text().splitlines()) for name in ("a.csv", "b.csv")),
        strict=True,
    ):
        assert float(ours.pop("floor_ratio")) == pytest.approx(float(theirs.pop("floor_ratio")))
        assert ours == theirs


def test_tables_take_keys_in_any_order_and_name_a_bad_one(bench):
    bench(*SMALL, "--json", "a.json", "--md", "a.md")
    stored = json.loads(Path("a.json").read_text())
    Path("sorted.json").write_text(json.dumps(stored, sort_keys=True))
    title, table = bench("merge", "sorted.json", "--md", "-").stdout.split("\n", 1)
    assert Path("a.md").read_text().endswith(table)
    assert title.endswith("block 256, heap 16MiB, lanes 32, seed 1, size 64, threads 64")
    stored["results"][1]["phases"]["free"]["cold_us"] = "late"
    Path("bad.json").write_text(json.dumps(stored))
    said = bench("merge", "bad.json", "--md", "-").stderr
    assert "results[1].phases.free.cold_us is not a number" in said


def test_titles_tell_devices_of_one_name_apart(bench):
    bench(*SMALL, "--json", "a.json")
    stored = json.loads(Path("a.json").read_text())
    for sms in (132, 16):
        stored["runs"][0]["device"] |= {"name": "H100", "sms": sms}
        Path(str(sms)).write_text(json.dumps(stored))

    def devices(*names):
        return re.findall(r"alloc-free on (.*?):", bench("merge", *names, "--md", "-").stdout)

    assert devices("132", "16") == ["H100 (132 SMs)", "H100 (16 SMs)"]
    assert devices("16") == ["H100"]


def test_a_csv_has_the_sms_and_no_size_that_passes_for_a_date(bench):
    bench(*SMALL, "-a", "floor", "-s", "4-64,12,16-64", "--json", "a.json")
    for command in (["compare", "a.json"], ["merge"]):
        rows = list(csv.DictReader(bench(*command, "a.json", "--csv", "-").stdout.splitlines()))
        assert {row["size"] for row in rows} == {"4-64B", "12", "16-64"}
    assert {row["device_sms"] for row in rows} == {"8"}


def test_a_table_tells_revisions_apart(bench):
    bench(*SMALL, "--json", "a.json")
    stored = json.loads(Path("a.json").read_text())
    for revision in ("v1", "v2"):
        adapter = {"revision": revision, "smallest_heap": 0, "untimed_round": False}
        stored["results"][1] |= {"origin": "external", "adapter": adapter}
        Path(revision).write_text(json.dumps(stored))
    table = bench("merge", "v1", "v2", "--md", "-").stdout
    assert re.findall(r"bump§ +\| (\w+)", table) == ["v1", "v2"]
    assert "revision" not in bench("merge", "v1", "--md", "-").stdout


def test_a_sweep_resumed_from_a_profiled_result_measures_its_case(bench):
    bench(*SMALL, "--profile", "--json", "a.json")
    Path("sweep.json").write_text('{"grids": [{}]}')
    assert bench("sweep", "sweep.json", *SMALL, "--resume", "--json", "a.json").returncode == 0
    results = json.loads(Path("a.json").read_text())["results"]
    assert [(each["allocator"], each.get("profiled", False)) for each in results] == [
        ("floor", False),
        ("bump", False),
        ("bump", True),
    ]


def test_an_unknown_workload_and_its_metric_need_only_their_declaration(bench, compare):
    bench(*SMALL, "--json", "a.json")
    old = json.loads(Path("a.json").read_text().replace("alloc-free", "sorting"))
    old["metrics"]["spill"] = {"unit": "bytes", "label": "x", "better": "lower", "headline": True}
    new = json.loads(json.dumps(old))
    old["results"][1]["metrics"]["spill"] = 1024
    new["results"][1]["metrics"]["spill"] = 2048
    _, done = compare(old, new)
    assert done.returncode == 1
    assert re.search(r"spill +1.00KiB +2.00KiB +\+100.0% +worse", done.stdout)
    assert bench("merge", "1.json", "--csv", "b.csv", "--md", "b.md").returncode == 0
    assert re.search(r"sorting on .* spill .* 2.00KiB ", Path("b.md").read_text(), re.DOTALL)
    rows = csv.DictReader(Path("b.csv").read_text().splitlines())
    assert [row["spill"] for row in rows] == ["", "2048"]
