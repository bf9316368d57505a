"""What the driver takes from its command line and its standard input, and what it prints."""

import json
import subprocess
from pathlib import Path

import pytest


@pytest.mark.parametrize(
    "words", [["list"], ["list", "--json", "-"], ["verify", "-a", "turnstile", "--executor", "cpu"]]
)
def test_a_closed_pipe_ends_it_quietly(bench, words):
    reader = subprocess.Popen(["true"], stdin=subprocess.PIPE)
    reader.wait()
    assert bench(*words, stdout=reader.stdin).stderr == ""
    reader.stdin.close()


def test_help_starts_with_the_commands(bench):
    text = bench("help").stdout
    assert text.index("Commands") < text.index("Examples") < text.index("Options")
    assert bench("help", "show").stdout == bench("show", "--help").stdout


def test_verify_writes_json(bench):
    done = bench("verify", "-q", "-a", "scatter", "--executor", "cpu", "--json", "-")
    report = json.loads(done.stdout)
    assert report["counts"]["passed"] == sum(c["outcome"] == "passed" for c in report["checks"]) > 5


def test_the_seed_is_an_axis_and_a_sweep_may_come_from_standard_input(bench):
    sweep = '{"grids": [{"allocator": "turnstile", "seed": [3, 5]}]}'
    lines = bench("sweep", "-", "--dry-run", "--executor", "cpu", input=sweep).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["3", "3", "5", "5"]


def test_a_share_with_decimals_is_stored_as_a_number(bench):
    options = ["-w", "latency", "--fill", "99,99.9", "--heap", "1.1MiB", "-s", "16", "-t", "8"]
    options += ["--executor", "cpu", "-a", "bump", "--samples", "1", "--fill-of", "capacity"]
    done = bench(*options, "--json", "out.json", "--md", "out.md")
    assert "heap 1.1MiB" in done.stdout
    whole, decimal = json.loads(Path("out.json").read_text())["results"]
    assert [repr(each["params"]["fill"]) for each in (whole, decimal)] == ["99", "99.9"]
    assert (whole["status"], decimal["status"]) == ("ok", "ok")
    assert bench("merge", "out.json", "--md", "-").stdout == Path("out.md").read_text()
