import json
import subprocess
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from documents import document, result

SMALL = "--executor cpu -a bump -t 64 --heap 16M"
SWEEP = f"sweep sweep.json {SMALL}"


def wait_for(condition):
    deadline = time.monotonic() + 30
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


@contextmanager
def endless(bench, arguments):
    command = [bench("--version").args[0], *arguments.split(), "--samples", "1M"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, encoding="utf-8"
    ) as process:
        try:
            yield process
        finally:
            process.terminate()


@contextmanager
def in_its_files(bench, command=SWEEP):
    Path("sweep.json").write_text('{"grids": [{}]}')
    with endless(bench, f"{command} --json live.json --csv live.csv"):
        wait_for(Path("live.json").exists)
        with Path("live.json").open() as original:
            yield
            assert Path("live.json").samefile(f"/proc/self/fd/{original.fileno()}")


@pytest.mark.parametrize(
    "command", [f"run {SMALL}", SWEEP, "merge a.json", "compare a.json a.json", "list"]
)
@pytest.mark.parametrize("first", [SWEEP, SMALL])
def test_no_output_replaces_a_file_of_a_running_command(bench, first, command):
    Path("a.json").write_text(json.dumps(document(result())))
    Path("link.json").symlink_to("live.json")
    with in_its_files(bench, first):
        for flag in ["--json"] if command == "list" else ["--json", "--csv", "--md"]:
            for path in ("live.json", "link.json", "live.csv"):
                done = bench(*command.split(), flag, path)
                assert (done.returncode, done.stdout) == (2, "")
                assert "another command is writing" in done.stderr


def test_a_dry_run_may_look_at_it(bench):
    with in_its_files(bench):
        assert bench(*SWEEP.split(), "--json", "live.json", "--resume", "--dry-run").returncode == 0


def test_a_lock_that_a_kill_left_behind_refuses_nothing(bench):
    Path(".live.json.lock").touch()
    assert bench(*SMALL.split(), "--samples", 1, "--json", "live.json").returncode == 0


def test_a_file_that_appears_during_a_run_is_kept(bench):
    with in_its_files(bench, SMALL):
        Path("live.csv").write_text("mine")
    assert Path("live.csv.~1~").read_text() == "mine"


def test_a_run_that_is_stopped_at_once_keeps_the_earlier_results(bench):
    earlier = json.dumps(document(result()))
    Path("live.json").write_text(earlier)
    with endless(bench, f"{SMALL} --json live.json") as run:
        assert "live.json.~1~" in run.stderr.readline()
        run.terminate()
        assert run.wait() == 143
    assert json.loads(Path("live.json").read_text())["results"] == []
    assert Path("live.json.~1~").read_text() == earlier
