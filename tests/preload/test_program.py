"""`program` on the stand-in for the driver, where a launch takes 1 ms and what the test adds."""

import csv
import json
import subprocess
import sys
from pathlib import Path

import jsonschema
import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def program(stand_in, monkeypatch):
    def run(*steps, options=(), extra_ms=None, command=None):
        for allocator, ms in (extra_ms or {}).items():
            monkeypatch.setenv(f"STAND_IN_NS_{allocator}", str(int(ms * 1e6)))
        Path("out.json").unlink(missing_ok=True)
        words = command or stand_in.command(*(steps or ["allocate=take"]))
        usual = ["-a", "turnstile,scatter", "--processes", "2", "--json", "out.json"]
        done = stand_in.bench("program", *usual, *options, "--", *words)
        if "needs CUPTI" in done.stderr:
            pytest.skip("the toolkit has no CUPTI")
        if Path("out.json").exists():
            document = json.loads(Path("out.json").read_text())
            jsonschema.validate(
                document, json.loads((ROOT / "docs/results.schema.json").read_text())
            )
            done.results = document["results"]
            done.timed = {r["allocator"]: r for r in done.results if r["workload"] == "program"}
        return done

    return run


def test_it_counts_ranks_and_finds_a_heap(program, monkeypatch):
    monkeypatch.setenv("STAND_IN_NEEDS", str(20 << 20))
    done = program(
        "quiet=idle",
        "allocate=take",
        options=("--write-sizes", "sizes.csv"),
        extra_ms={"scatter": 1, "cuda-malloc": 9, "untouched": 9},
    )
    assert (done.returncode, done.stderr) == (0, "")
    assert done.results[0]["metrics"]["peak_live_bytes"] == 4_800_000
    assert Path("sizes.csv").read_text() == "size,count\n48,100000\n"
    assert {name: r["phases"]["kernels"]["median_us"] for name, r in done.timed.items()} == {
        "turnstile": 2000,
        "scatter": 4000,
        "cuda-malloc": 20000,
        "untouched": 20000,
    }
    assert done.timed["scatter"]["kernels"]["take"] == {"launches": 1, "time_us": 2000}
    assert "Take turnstile: the kernels run 10.0 times as fast" in done.stdout
    # It tries 6 and 12 MiB first.
    assert "To switch: gpumalloc-bench exec -a turnstile --heap 24MiB -- " in done.stdout


@pytest.mark.parametrize(
    ("extra_ms", "said", "switches"),
    [
        ({}, "Allocation does not matter here", False),
        ({"untouched": 1}, "Relinking alone makes them 2.00 times as fast", True),
        ({"cuda-malloc": 1, "untouched": 1, "turnstile": 0.03}, "Take turnstile", True),
        ({"cuda-malloc": 1, "untouched": 1}, "It ties with scatter", True),
        ({"cuda-malloc": 1, "untouched": 1, "turnstile": 0.5}, "Take scatter", True),
        ({"turnstile": 1, "scatter": 1}, "Keep CUDA's own malloc", False),
        ({"cuda-malloc": 2}, "Leave the program as it is", False),
        ({"cuda-malloc": 3, "turnstile": 1, "scatter": 1}, "Leave the program as it is", False),
    ],
)
def test_the_advice(program, extra_ms, said, switches):
    done = program(extra_ms=extra_ms)
    assert said in done.stdout
    assert ("To switch" in done.stdout) == switches
    assert ("Take " in done.stdout) == ("Take " in said or "ties" in said)


@pytest.mark.parametrize(
    ("steps", "options", "status", "said", "code"),
    [
        (["allocate=take", "exit=3"], [], "crashed", "exited with status 3", 1),
        (["crash=take"], [], "crashed", "null on a heap of 80MiB; CUDA reported CUDA_ERROR_700", 1),
        (["null=take"], [], "exhausted", "1 request got null", 0),
        (["allocate=take", "print=41"], ["--check", "grep 42"], "corrupt", "the check exited", 1),
        (["allocate=take", "print=42"], ["--check", "grep 42"], "ok", "", 0),
    ],
)
def test_the_verdicts(program, steps, options, status, said, code):
    done = program(*steps, options=options)
    assert (done.timed["turnstile"]["status"], done.returncode) == (status, code)
    assert said in done.timed["turnstile"]["message"]
    assert ("there is no advice" in done.stdout) == (status != "ok")


def test_a_run_that_hangs_is_killed_with_its_children(program, stand_in):
    program()
    script = '"$@"; [ "$GPUMALLOC_ALLOCATOR" != scatter ] || (sleep 1.5; touch survived)'
    command = ["sh", "-c", script, "-", *stand_in.command("allocate=take")]
    done = program(options=("--timeout", "1"), command=command)
    assert done.timed["scatter"]["status"] == "timeout"
    subprocess.run(["sleep", "0.7"], check=True)
    assert not Path("survived").exists()


def test_a_program_that_fails_under_every_quick_allocator_is_told_of_races(program, stand_in):
    script = '"$@"; case $GPUMALLOC_ALLOCATOR in turnstile|scatter) exit 1; esac'
    done = program(command=["sh", "-c", script, "-", *stand_in.command("allocate=take")])
    assert (done.returncode, "Look for a race of its own" in done.stdout) == (1, True)
    assert "To switch" not in done.stdout


def test_an_empty_variable_counts_as_unset(program, monkeypatch):
    monkeypatch.setenv("GPUMALLOC_HEAP", "")
    assert program("allocate=take").returncode == 0


def test_child_processes_and_resets_add_up(program, stand_in):
    steps = stand_in.command("allocate=take", "reset=0", "allocate=take")
    done = program(command=["sh", "-c", '"$@" && "$@"', "-", *steps])
    assert done.results[0]["requests"] == 400_000
    assert done.timed["turnstile"]["kernels"]["take"]["launches"] == 4


def test_kernels_of_exit_handlers_count(program):
    done = program("at-exit", "allocate=take")
    assert done.results[0]["requests"] == 200_000
    assert done.timed["turnstile"]["kernels"]["take"]["launches"] == 2


def test_wrong_frees_are_to_be_mended_first(program):
    done = program("twice=take")
    assert (done.returncode, [r["status"] for r in done.results]) == (1, ["corrupt"])
    assert "it frees 1 block twice" in done.stdout


def test_a_program_that_never_allocates_runs_once(program):
    done = program("quiet=idle")
    assert (done.returncode, len(done.results)) == (0, 1)
    assert "No kernel allocates" in done.stdout


@pytest.mark.parametrize(
    ("steps", "said"),
    [(["print=1"], "launched no kernel"), (["allocate=take", "leave=0"], "exit handlers")],
)
def test_what_cannot_be_measured_is_refused(program, steps, said):
    done = program(*steps)
    assert (done.returncode, said in done.stderr) == (2, True)


def test_a_driver_without_a_gpu_is_refused(program, monkeypatch):
    monkeypatch.setenv("STAND_IN_NO_GPU", "1")
    assert "the driver finds none" in program().stderr


def test_the_results_are_ordinary(program, stand_in):
    first = program(extra_ms={"cuda-malloc": 4, "untouched": 4}, options=("--csv", "out.csv"))
    with Path("out.csv").open() as rows:
        assert [row["kernels_median_us"] for row in csv.DictReader(rows)][1:3] == ["1000", "1000"]
    Path("out.json").rename("old.json")
    assert first.stdout.count("Take turnstile") == 1
    assert "Take turnstile" in stand_in.bench("merge", "old.json", "--md", "-").stdout

    program(extra_ms={"turnstile": 1})
    assert stand_in.bench("compare", "old.json", "old.json").returncode == 0
    slower = stand_in.bench("compare", "old.json", "out.json")
    assert (slower.returncode, "slower" in slower.stdout) == (1, True)

    plot = [sys.executable, ROOT / "scripts/plot.py", "old.json", "-o", "figures"]
    subprocess.run(plot, check=True, capture_output=True)
    assert any("turnstile" in figure.read_text() for figure in Path("figures").glob("*.svg"))
