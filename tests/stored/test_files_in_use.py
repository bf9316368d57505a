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
def sweep_in_its_file(bench):
    Path("sweep.json").write_text('{"grids": [{}]}')
    with endless(bench, f"{SWEEP} --json live.json"):
        wait_for(Path("live.json").exists)
        with Path("live.json").open() as original:
            yield
            assert Path("live.json").samefile(f"/proc/self/fd/{original.fileno()}")


@pytest.mark.parametrize(
    "command", [f"run {SMALL}", SWEEP, "merge a.json", "compare a.json a.json", "list"]
)
def test_no_output_replaces_the_file_of_a_running_sweep(bench, command):
    Path("a.json").write_text(json.dumps(document(result())))
    Path("link.json").symlink_to("live.json")
    with sweep_in_its_file(bench):
        for flag in ["--json"] if command == "list" else ["--json", "--csv", "--md"]:
            for path in ("live.json", "link.json"):
                done = bench(*command.split(), flag, path)
                assert (done.returncode, done.stdout) == (2, "")
                assert "sweep is writing" in done.stderr


def test_a_dry_run_may_look_at_it(bench):
    with sweep_in_its_file(bench):
        assert bench(*SWEEP.split(), "--json", "live.json", "--resume", "--dry-run").returncode == 0


def test_a_lock_that_a_kill_left_behind_refuses_nothing(bench):
    Path(".live.json.lock").touch()
    assert bench(*SMALL.split(), "--samples", 1, "--json", "live.json").returncode == 0


def test_a_run_spares_a_sweep_that_started_after_it(bench, monkeypatch, tmp_path):
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    # The notice about --launch comes once the outputs have been checked.
    with endless(bench, f"{SMALL} --launch split --json live.json") as run:
        assert "is ignored" in run.stderr.readline()
        with sweep_in_its_file(bench):
            run.terminate()
            assert run.wait() == 3
        assert "the results are kept in" in run.stderr.read()
