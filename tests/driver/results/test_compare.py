import csv
import json
import random
import re
from pathlib import Path

import pytest
from documents import A100, CPU, H100, PROFILED, SLICE, document, floor, outside, phase, result, run


def figures(found):
    (case,) = found["devices"][0]["cases"]
    return {name: figure["verdict"] for name, figure in case["figures"].items()}


def counts(found):
    return [{key: n for key, n in each["counts"].items() if n} for each in found["devices"]]


def few(median, *others):
    return {"median_us": median, "samples_us": [median, *others]}


@pytest.mark.parametrize(
    ("old", "new", "threshold", "verdict"),
    [
        (phase(100, (99, 101)), phase(120, (119, 121)), "5", "slower"),
        (phase(100, (99, 101)), phase(80, (79, 81)), "5", "faster"),
        (phase(100, (99, 101)), phase(120, (119, 121)), "25%", "unchanged"),
        (phase(100), phase(105), "5", "unchanged"),
        (phase(100), phase(105.01), "5", "slower"),
        (phase(100), phase(95), "5", "unchanged"),
        (phase(100), phase(100), "0", "unchanged"),
        (phase(100, (90, 119)), phase(120, (119, 121)), "5", "unclear"),
        (phase(100, (99, 101)), phase(120, (100, 121)), "5", "unclear"),
        (phase(100, (80, 101)), phase(80, (79, 81)), "5", "unclear"),
        (phase(100, (90, 110)), phase(100, (90, 110)), "5", "unclear"),
        (phase(100, (99, 101), samples_us=[100, 500]), phase(120), "5", "slower"),
        (few(100, 90, 165), few(200, 199, 201), "5", "unclear"),
        (few(100, 90, 110), few(200, 199, 201), "5", "slower"),
        (few(100), few(120), "5", "unclear"),
        (few(100), few(151), "5", "slower"),
        (phase(0), phase(1), "5", "slower"),
    ],
)
def test_a_change_is_beyond_the_threshold_and_both_intervals(compare, old, new, threshold, verdict):
    found, done = compare(
        document(result(time=old)), document(result(time=new)), options=["--threshold", threshold]
    )
    assert figures(found) == {"alloc_us": verdict}
    assert done.returncode == found["regression"] == (verdict == "slower")
    has_moved = verdict != "unchanged" and old["median_us"] != new["median_us"]
    assert ("Changes" in done.stdout) == has_moved
    assert ("1 unclear figure" in done.stdout) == (verdict == "unclear" and not has_moved)
    assert ("slower ?" in done.stdout) == (verdict == "slower" and "ci95_us" not in old)


def test_the_tables(compare):
    def file(scale, *others):
        sizes = [result(time=10 * scale**n, params={"size": str(n)}) for n in range(3)]
        return document(*sizes, *others)

    _, done = compare(
        file(1, result("gone"), result("b")), file(1.2, result("b", status="crashed"))
    )
    assert re.findall("failure: (.*)", done.stderr) == [
        "1 case is no longer ok",
        "2 cases are slower",
    ]
    assert done.stdout == """\
Only in OLD: alloc-free on H100 (132 SMs): seed 1, size 64, threads 1000

  allocator  mode        status
  gone       per-thread  ok

Changes: alloc-free on H100 (132 SMs): seed 1, threads 1000

  size  allocator  mode        figure     old   new  change  verdict
     1  mine       per-thread  alloc µs  10.0  12.0  +20.0%  slower
     2  mine       per-thread  alloc µs  10.0  14.4  +44.0%  slower

Statuses: alloc-free on H100 (132 SMs): seed 1, size 64, threads 1000

  allocator  mode        old  new      message
  b          per-thread  ok   crashed  the cause

Summary on H100 (132 SMs), with a threshold of 5%

  allocator  unchanged  faster  slower  no longer ok  only in OLD    time
  b                  0       0       0             1            0       -
  gone               0       0       0             0            1       -
  mine               1       0       2             0            0  +20.0%
  all                1       0       2             1            1  +20.0%

  Time is the change in the geometric mean of the phases, floors aside.
  Verdicts count the phases and metrics of the cases that are ok in both files: 3 of 5.
"""  # fmt: skip


def test_an_unclear_figure_is_listed_if_it_moved_and_says_what_the_change_could_be(compare):
    steady = result("steady", phase(100, (80, 125)))
    old = document(steady, result("moved", phase(100, (80, 125))))
    new = document(steady, result("moved", phase(110, (100, 120))))

    def rows(*options):
        return re.findall(
            r"(\w+) +per-thread .*?([-+].*)", compare(old, new, options=options)[1].stdout
        )

    assert rows() == [("moved", "+10.0%  unclear (-20.0% to +50.0%)")]
    assert rows("--all") == [("steady", "+0.0%  unclear (-36.0% to +56.2%)"), *rows()]


def test_cases_match_in_any_order_and_the_rest_are_apart(compare):
    cases = [
        result(name, 2.0**index, mode=mode, workload=workload, params={"seed": seed})
        for index, (name, mode, workload, seed) in enumerate(
            (n, m, w, s) for n in "ab" for m in "cd" for w in "ef" for s in (1, 2)
        )
    ]
    shuffled = json.loads(json.dumps(random.Random(1).sample(cases[1:], 15), sort_keys=True))
    extra = result("a", mode="c", workload="e", params={"lanes": 1})
    found, done = compare(document(*cases), document(extra, *shuffled))
    assert counts(found) == [{"unchanged": 15, "ok": 15, "only_in_old": 1, "only_in_new": 1}]
    assert done.returncode == 0
    assert re.findall("^Only in ...", done.stdout, re.MULTILINE) == ["Only in OLD", "Only in NEW"]


def test_a_file_is_matched_by_its_contents_and_shown_by_its_path(compare):
    def file(path, time):
        inputs = {"graph": {"path": path}}
        return document(result(time=time, params={"graph": "file:12"}, inputs=inputs))

    _, done = compare(file("old.mtx", 1), file("moved.mtx", 2))
    assert done.returncode == 1
    assert "graph moved.mtx" in done.stdout


@pytest.mark.parametrize(
    ("old", "new", "standing"),
    [
        *(("ok", status, "no_longer_ok") for status in ("exhausted", "unsupported", "timeout")),
        ("corrupt", "ok", "now_ok"),
        ("exhausted", "exhausted", "ok_in_neither"),
        ("timeout", "crashed", "ok_in_neither"),
    ],
)
def test_only_ok_cases_have_their_times_compared(compare, old, new, standing):
    found, done = compare(
        document(result(status=old, phases={"alloc": phase(1)})),
        document(result(status=new, phases={"alloc": phase(9)})),
    )
    assert counts(found) == [{standing: 1}]
    assert done.returncode == (old == "ok")
    assert ("Statuses" in done.stdout) == (old != new)


@pytest.mark.parametrize(
    ("metric", "old", "new", "verdict"),
    [
        ("alloc_p50_ns", 100, 160, "slower"),
        ("free_p99_ns", 100, 60, "faster"),
        ("utilization", 0.9, 0.5, "worse"),
        ("refill_utilization", 0, 0.5, "better"),
        ("largest_block", 1000, 980, "unchanged"),
        ("hit_rate", 0.5, 0, "worse"),
        ("alloc_max_ns", 1, 100, None),
        ("wall_s", 1, 100, None),
    ],
)
def test_metrics_that_are_a_workloads_answer(compare, metric, old, new, verdict):
    found, done = compare(*(document(result(phases={}, metrics={metric: n})) for n in (old, new)))
    assert figures(found) == ({metric: verdict} if verdict else {})
    assert done.returncode == (verdict in ("slower", "worse"))


def test_each_phase_is_judged_alone_but_drain(compare):
    old = {"alloc": phase(100), "free": phase(1), "drain": few(1), "gone": phase(1)}
    new = {"alloc": phase(50), "free": phase(2), "drain": few(9)}
    found, done = compare(document(result(phases=old)), document(result(phases=new)))
    assert figures(found) == {"alloc_us": "faster", "free_us": "slower", "gone_us": "unmatched"}
    assert done.returncode == 1


@pytest.mark.parametrize("other", [A100, SLICE, CPU])
def test_two_devices_are_compared_with_a_warning(compare, other):
    found, done = compare(
        document(result()), document(result(), runs=[run(other)]), options=["--md", "out.md"]
    )
    assert counts(found) == [{"unchanged": 1, "ok": 1}]
    for text in (done.stderr, found["warnings"][0], Path("out.md").read_text()):
        assert "the devices differ: OLD is from H100 (132 SMs), and NEW from " + other[1] in text
    assert ("say nothing about a GPU" in done.stdout) == (other == CPU)


def test_the_cpu_executors_times_never_fail(compare):
    old, new = (document(result(time=time), runs=[run(CPU)]) for time in (100, 900))
    found, done = compare(old, new)
    assert (figures(found), done.returncode) == ({"alloc_us": "unclear"}, 0)


def test_in_mixed_files_each_kind_meets_only_its_own(compare):
    def file(*timed):
        results = [result(time=time, run=index) for index, (_, time) in enumerate(timed)]
        return document(*results, runs=[run(device) for device, _ in timed])

    found, done = compare(
        file((H100, 1), (CPU, 100), (A100, 5)), file((CPU, 100), (H100, 1), (SLICE, 9))
    )
    names = [(each["old_device"]["name"], each["new_device"]["sms"]) for each in found["devices"]]
    same = {"unchanged": 1, "ok": 1}
    assert dict(zip(names, counts(found), strict=True)) == {
        ("H100", 132): same,
        ("CPU executor", 8): same,
        ("A100", 108): {"only_in_old": 1},
        ("H100", 16): {"only_in_new": 1},
    }
    assert done.returncode == 0
    assert "the devices differ" in done.stderr
    assert compare(file((H100, 1), (CPU, 9)), file((CPU, 9), (H100, 1)))[1].stderr == ""


def on_driver(version):
    file = document(result())
    file["runs"][0]["device"]["driver"] = version
    return file


@pytest.mark.parametrize(
    ("old", "warning"),
    [
        (document(result(time=few(100))), "ran in one process"),
        (document(result(disturbances=["shared"])), "throttled or shared"),
        (document(result(), runs=[run(stopped_early=True)]), "OLD stopped early"),
        (document(result(message="profiled: one round")), "--profile"),
        (on_driver("12.4"), "the driver differs: 12.4 in OLD, and 13.0 in NEW"),
    ],
)
def test_warnings(compare, old, warning):
    _, done = compare(old, on_driver("13.0"))
    assert done.returncode == 0
    assert warning in done.stderr


@pytest.mark.parametrize(
    ("old", "new", "options", "failure"),
    [
        ([result("other")], [result()], [], "nothing was compared"),
        ([], [result()], [], "nothing was compared"),
        ([floor(1), result("other")], [floor(1), result()], [], "no case but a floor"),
        ([result(), result("b")], [result()], ["--strict"], "1 case is missing from NEW"),
        ([result(), result("b")], [result()], [], None),
        ([result()], [result(), result("b", status="corrupt")], [], "1 case is new, and corrupt"),
        ([result(status="exhausted")], [result(status="timeout")], [], "1 case is now timeout"),
        ([result(status="timeout")], [result(status="crashed")], [], None),
        ([result()], [result(status="crashed"), result()], [], "1 case is no longer ok"),
        ([result()], [result(status="out-of-memory"), result()], [], None),
        ([floor(1), result()], [floor(2), result()], [], None),
        ([floor(1), result()], [result("floor", status="timeout"), result()], [], None),
    ],
)
def test_what_fails(compare, old, new, options, failure):
    found, done = compare(document(*old), document(*new), options=options)
    assert done.returncode == found["regression"] == len(found["failures"]) == bool(failure)
    assert ("failure: " in done.stderr) == bool(failure)
    assert (failure or "") in done.stderr
    assert ("1 floor changed" in done.stderr) == (floor(1) in old and floor(1) not in new)


def test_a_run_that_stopped_early_fails(compare):
    found, done = compare(document(result()), document(result(), runs=[run(stopped_early=True)]))
    assert done.returncode == 1
    assert found["failures"] == ["NEW stopped early, so some of its cases never ran"]


def test_every_repeat_counts_from_one_file_or_several(bench, compare):
    found, _ = compare(document(result(time=130), result(time=100)), document(result(time=125)))
    assert figures(found) == {"alloc_us": "unclear"}
    for name, time in {"a": 100, "b": 102, "c": 104, "d": 130}.items():
        Path(name).write_text(json.dumps(document(result(time=time))))
    found = json.loads(bench("compare", "a,b,c", "d", "--json", "-").stdout)
    assert found["devices"][0]["cases"][0]["figures"]["alloc_us"]["old"] == 102
    assert found["devices"][0]["time_change_percent"] == pytest.approx(100 * (130 / 102 - 1))
    assert figures(found) == {"alloc_us": "slower"}


def test_a_metric_has_an_interval_from_its_processes(compare):
    def file(*values):
        metrics = {
            "metrics": {"alloc_p99_ns": values[1]},
            "process_metrics": {"alloc_p99_ns": values},
        }
        return document(result(phases={}, **metrics))

    assert figures(compare(file(99, 100, 101), file(114, 115, 116))[0]) == {
        "alloc_p99_ns": "slower"
    }
    assert figures(compare(file(80, 100, 120), file(114, 115, 116))[0]) == {
        "alloc_p99_ns": "unclear"
    }


def test_all_lists_what_is_unchanged(compare):
    file = document(result(), result("b", status="timeout"))
    _, done = compare(file, file, options=["--all"])
    assert re.search(r"alloc µs +100 +100 +\+0.0% +unchanged", done.stdout)
    assert re.search("timeout +timeout +the cause", done.stdout)


def test_csv_has_a_row_for_each_figure_and_each_other_case(compare):
    compare(
        document(result(), result("b")), document(result(time=80)), options=["--csv", "out.csv"]
    )
    with Path("out.csv").open() as file:
        header, *rows = csv.reader(file)
    changed, gone = (dict(zip(header, row, strict=True)) for row in rows)
    wanted = {
        "size": "64",
        "figure": "alloc_us",
        "old": "100",
        "new": "80",
        "change_percent": "-20",
    }
    assert changed.items() >= wanted.items()
    assert (gone["standing"], gone["old_status"], gone["verdict"]) == ("only_in_old", "ok", "")


def test_text_from_files_stays_text(compare):
    text = '=1+1,"\x1b[2J\x9b\n|<b>{}'

    def file(time, status, device):
        odd = {"mode": text, "workload": text, "params": {text: text}}
        timed = result(text, phases={text: phase(time)}, **odd)
        failed = result("b", status=status, message=text, **odd)
        return document(timed, failed, runs=[run(("gpu", device, 1))])

    found, done = compare(
        file(1, "ok", text), file(2, text, text * 2), options=["--csv", "c", "--md", "m"]
    )
    assert found["devices"][0]["cases"][0]["params"][text] == text
    markdown, table = Path("m").read_text(), Path("c").read_text()
    for output in (done.stdout, done.stderr, markdown, table):
        assert "[2J" in output
        assert not re.search("[\x1b\x9b]|^\\|<b>", output, re.MULTILINE)
    assert not re.search(r"(?<!\\)<", markdown)
    rows = list(csv.reader(table.splitlines()))
    assert {len(row) for row in rows} == {len(rows[0])}
    assert not [cell for row in rows for cell in row if cell.startswith("=")]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("a", "needs two results files"),
        ("a a a", "needs two results files"),
        ("a a --threshold=-1", "--threshold"),
        ("a a --threshold nan", "--threshold"),
        ("a a --md a", "'a' is an input"),
        ("a a --md x --csv ./x", "is taken by"),
    ],
)
def test_bad_usage(bench, arguments, cause):
    Path("a").write_text(json.dumps(document(result())))
    done = bench("compare", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_two_real_runs_match_case_for_case(bench):
    small = [
        "--executor",
        "cpu",
        "-a",
        "bump",
        "-t",
        "64",
        "--heap",
        "16M",
        "--samples",
        "6",
        "--quiet",
    ]
    assert bench(*small, "-s", "16,64", "-m", "per-thread,async", "--json", "a").returncode == 0
    assert bench(*small, "-s", "64,16", "-m", "async,per-thread", "--json", "b").returncode == 0
    done = bench("compare", "a", "b", "--threshold", "1000000", "--json", "-")
    assert counts(json.loads(done.stdout)) == [{"unchanged": 12, "ok": 6}]


def test_revisions_are_compared_with_a_warning(compare):
    old = document(outside("v1", 100))
    found, _ = compare(old, document(outside("v2", 200)))
    assert figures(found) == {"alloc_us": "slower"}
    assert found["warnings"] == ["the revision of theirs differs: v1 in OLD, and v2 in NEW"]
    assert compare(old, old)[0]["warnings"] == []


def test_a_profiled_result_hides_no_measurement(compare):
    found, _ = compare(document(result()), document(result(), result(time=900, message=PROFILED)))
    assert figures(found) == {"alloc_us": "unchanged"}
