"""--resume measures again what is not what the sweep now asks for."""

import gzip
import json
import resource
from pathlib import Path

import pytest

SMALL = {"executor": "cpu", "allocator": "bump", "threads": 64, "heap": "16M", "samples": 2}


@pytest.fixture
def resume(bench):
    def run(*arguments, grids=({},), output="out.json", **options):
        Path("s.json").write_text(json.dumps({"defaults": SMALL, "grids": grids}))
        return bench("sweep", "s.json", "--resume", "--json", output, *arguments, **options)

    return run


def results(name="out.json"):
    return json.loads(Path(name).read_text())["results"]


def column(key, name="out.json"):
    return [each[key] for each in results(name)]


def samples(name="out.json"):
    return [len(phases["alloc"]["samples_us"]) for phases in column("phases", name)]


def test_a_lack_of_memory_fails_and_is_tried_again(resume):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1 << 29, 1 << 29))

    grids = [{"heap": ["16M", "512M"]}]
    assert resume(grids=grids, preexec_fn=limit).returncode == 1
    assert column("status")[1::2] == ["ok", "out-of-memory"]
    before = results()
    done = resume(grids=grids)
    assert done.returncode == 0
    assert "that lacked memory" in done.stderr
    assert column("status") == ["ok"] * 4
    assert results()[:2] == before[:2]


def test_other_sampling_is_measured_again_and_the_same_is_not(resume):
    resume()
    before = results()
    assert "outdated" not in resume("--samples", "0.002k", "--timeout", "9").stderr
    assert results() == before
    done = resume("--samples", "3", "--quiet")
    assert "2 results with other --samples" in done.stderr
    assert samples() == [3, 3]
    assert results("out.json.~1~") == before
    assert resume("--max-time", "0.01", "--dry-run").stdout.count("\n") == 2
    assert samples() == [3, 3]


def test_a_run_can_be_resumed_as_a_sweep(bench, resume):
    bench(*(f"--{name}={value}" for name, value in SMALL.items()), "--json", "out.json")
    assert "2 of 2 cases are finished" in resume().stderr


def test_no_ratio_is_to_a_floor_that_was_replaced(resume):
    resume(grids=[{"mode": "per-thread,per-warp"}])
    resume(grids=[{"allocator": "floor", "samples": 3}, {}])
    assert samples() == [3, 2, 2]
    floor, listed, unlisted = (phases["alloc"] for phases in column("phases"))
    assert listed["floor_ratio"] == listed["median_us"] / floor["median_us"]
    assert "floor_ratio" not in unlisted


def test_a_shard_drops_outdated_results_of_cases_that_moved_to_another(resume):
    grids = [{"size": [16, 32]}]
    resume(grids=grids)
    resume("--samples", "3", "--shard", "0/2", grids=grids)
    assert samples() == [3, 3]


def test_a_timeout_is_tried_again_only_with_more_time(resume):
    slow = ["--samples", "200", "--threads", "256"]
    resume(*slow, "--timeout", "0.0001")
    assert column("status") == ["timeout"] * 2
    assert "outdated" not in resume(*slow, "--timeout", "0.0001").stderr
    assert resume(*slow).returncode == 0


@pytest.mark.parametrize(
    ("grid", "first", "second"),
    [
        ({"size-histogram": "in.txt"}, "size,count\n16,1\n", "size,count\n32,1\n"),
        ({"workload": "graph", "graph": "in.txt"}, "0 1\n1 2\n", "0 1\n1 2\n2 0\n"),
    ],
)
def test_results_of_a_file_that_was_edited_do_not_pass_for_current(
    bench, resume, grid, first, second
):
    Path("in.txt").write_text(first)
    resume(grids=[grid])
    before = results()
    Path("in.txt").write_text(second)
    assert "from before 'in.txt' was changed" in resume(grids=[grid]).stderr
    assert len(results()) == len(before)
    assert not any(params in column("params") for params in column("params", "out.json.~1~"))
    assert results("out.json.~1~") == before

    for command in ("merge", "compare"):
        table = bench(command, "out.json.~1~", "out.json", "--md", "-").stdout.replace("\\", "")
        assert len({part[:8] for part in table.split("in.txt #")[1:]}) == 2


def test_a_gzipped_file_is_resumed(resume):
    resume(output="out.json.gz")
    done = resume(grids=[{"size": [64, 16]}], output="out.json.gz")
    assert "2 of 4 cases are finished" in done.stderr
    assert len(json.loads(gzip.decompress(Path("out.json.gz").read_bytes()))["results"]) == 4
    assert not list(Path().glob("*~"))
