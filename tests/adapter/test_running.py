"""The adapters of pieces.hpp and second/, in the driver that this folder builds."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest
from built import BENCH

from plots.load import read_results
from plots.report.ranking import rankings

DRIVER = BENCH.with_name("gpumalloc-bench-adapters")
MIB = 1 << 20

pytestmark = pytest.mark.skipif(not DRIVER.exists(), reason="the tests are not built")


def drive(*arguments):
    return subprocess.run([DRIVER, *arguments], capture_output=True, text=True, timeout=100)


def records(allocators, *more, status=0, samples=1):
    small = ["--executor", "cpu", "-t", "256", "--samples", str(samples)]
    heap = [] if "--heap" in more else ["--heap", "16MiB"]
    done = drive("-a", allocators, *small, *heap, *more, "--json", "-")
    assert done.returncode == status, done.stderr
    return [each for each in json.loads(done.stdout)["results"] if each["allocator"] != "floor"]


def catalogue():
    return json.loads(drive("list", "--json", "-").stdout)


def test_no_adapter_can_claim_another_origin():
    origins = {backend["name"]: backend["origin"] for backend in catalogue()["backends"]}
    assert origins["Two_Pieces"] == origins["second-copy"] == "external"


def test_runs_every_mode_in_a_new_process_for_each_case():
    found = records("two-pieces", "-w", "alloc-free,churn", "-m", "all")
    assert len(found) == 2 * len(catalogue()["modes"])
    assert {(each["status"], each["origin"]) for each in found} == {("ok", "external")}


def test_keeps_its_heap_between_rounds_as_ours_do():
    small = ["--keys", "64", "--operations", "4"]
    (found,) = records("two-pieces", "-w", "reclaim", *small, samples=3)
    assert (found["status"], found["message"]) == ("ok", "")


def test_a_worker_stays_while_its_built_in_heap_is_unused():
    def processes(*options):
        done = drive("--executor", "cpu", "-t", "64", "--samples", "1", *options)
        assert done.returncode == 0, done.stderr
        return done.stderr.count("chatter before main") / per_process

    per_process = 1
    per_process = processes("-a", "floor") / 2
    assert processes("-a", "ouroboros,turnstile", "-s", "16,64") == 2
    assert processes("-a", "ouroboros,turnstile", "-s", "16k") == 3
    assert processes("-a", "ouroboros", "--heap", "16M,32M") == 3


def test_does_not_inherit_the_floors_process():
    def greetings(allocator):
        done = drive("-a", allocator, "--executor", "cpu", "-t", "64", "--samples", "1")
        return done.stderr.count("chatter before main")

    # The driver and the floor's worker, and then one process more.
    assert greetings("two-pieces") / greetings("floor") == 3 / 2


def test_one_that_asks_to_share_a_process_does():
    first, second = records("shares", "-s", "16,32", status=1)
    assert first["status"] == "ok"
    assert "made twice in one process" in second["message"]


def test_requests_to_the_built_in_heap_are_counted():
    below, above, beyond = records("second-copy", "-s", "100,101,201")
    assert (below["fallback"], above["fallback"]) == (0, 256)
    assert beyond["status"] == "unsupported"


@pytest.mark.parametrize("how", ["--samples=1", "--profile"])
def test_what_it_prints_goes_to_standard_error(how):
    done = drive("-a", "two-pieces", "--executor", "cpu", how, "--json", "-")
    assert json.loads(done.stdout)["results"][-1]["status"] == "ok"
    for moment in ("before main", "from a constructor", "after main"):
        assert f"chatter {moment}" in done.stderr


def test_units_with_the_same_names_keep_their_own_code():
    # The second's digits come from its library, its source, its flag and its definition.
    found = records("two-pieces,second-copy")
    assert [each["metrics"]["metadata_bytes"] for each in found] == [1, 5432]


def test_the_record_holds_what_the_adapter_declared():
    small, fussy = records("fussy", "--heap", "16MiB,32MiB")
    assert small["status"] == "unsupported"
    assert f"smallest heap is {32 * MIB} B" in small["message"]
    assert fussy["adapter"] == {
        "revision": "v7",
        "smallest_heap": 32 * MIB,
        "untimed_round": True,
        "reuses_memory": False,
    }
    assert fussy["metrics"]["address_ranges"] == 0
    assert "cold_us" not in fussy["phases"]["alloc"]
    (usual,) = records("two-pieces")
    assert usual["metrics"]["address_ranges"] == 2
    assert "cold_us" in usual["phases"]["alloc"]


def test_one_that_never_reuses_is_ranked_apart(tmp_path):
    path = tmp_path / "run.json"
    drive("-a", "two-pieces,turnstile", "--executor", "cpu", "--samples", "1", "--json", path)
    schema = Path(__file__).parents[2] / "docs/results.schema.json"
    jsonschema.validate(json.loads(path.read_bytes()), json.loads(schema.read_bytes()))
    # Times from the CPU executor are not ranked.
    path.write_text(path.read_text().replace('"executor":"cpu"', '"executor":"gpu"'))
    (ranking,) = rankings(read_results([path]).cases, None)
    places = {each.backend.name: each.place for each in ranking.standings}
    assert places == {"turnstile": 1, "Two_Pieces": None}


@pytest.mark.parametrize("declared", [{}, {"reuses_memory": True}, {"reuses_memory": False}])
def test_a_stored_adapter_is_read_whole_with_or_without_reuses_memory(tmp_path, declared):
    document = json.loads(drive("-a", "plain", "--executor", "cpu", "--json", "-").stdout)
    document["results"][-1]["adapter"] = {"smallest_heap": MIB, "untimed_round": False, **declared}
    (tmp_path / "run.json").write_text(json.dumps(document))
    done = drive("merge", tmp_path / "run.json", "--csv", "-")
    assert done.returncode == 0, done.stderr
    assert "plain,external," in done.stdout


def test_the_footprint_is_measured_unless_declared():
    found = records("two-pieces,greedy,modest,second-copy")
    fair, greedy, modest, lent = (each["metrics"]["footprint_bytes"] for each in found)
    assert lent == 16 * MIB + 8  # With the counter of its fallbacks.
    assert 16 * MIB <= fair < 17 * MIB
    assert 128 * MIB <= greedy < 129 * MIB
    assert modest == 123456789


def test_a_share_is_of_what_it_took():
    # 256 blocks of 128 KiB are twice the heap, and a quarter of what it took.
    (greedy,) = records("greedy", "-s", "128KiB")
    assert greedy["status"] == "exhausted"
    assert "25%" in greedy["message"]
    done = drive("verify", "-a", "greedy", "--executor", "cpu", "--quiet")
    failed = [line.split()[2] for line in done.stdout.splitlines() if line.startswith("failed")]
    assert failed == ["exhaustion", "odd-heap"]


def test_the_cpu_executor_is_for_those_that_ask():
    (plain,) = records("plain")
    assert plain["status"] == "unsupported"
    assert "CPU executor" in plain["message"]


@pytest.mark.parametrize(
    ("allocator", "status", "message"),
    [
        ("strays", "corrupt", "is in none of the heap's 2 address ranges"),
        ("overlaps", "corrupt", "overlaps block"),
        ("faults", "crashed", "signal 11"),
        ("hangs", "timeout", "in phase alloc"),
        ("sleeps", "timeout", "in phase init"),
        ("throws", "crashed", "in phase init: no licence"),
        ("throws-text", "crashed", "in phase init: no licence"),
        ("throws-number", "crashed", "not a std::exception"),
        ("exits", "crashed", "exited with status 0"),
        ("null-range", "crashed", "impossible address range"),
    ],
)
def test_a_bad_adapter_costs_one_case(allocator, status, message):
    bad, good = records(f"{allocator},two-pieces", "--timeout", "3", status=1)
    assert (bad["status"], bad["phases"]) == (status, {})
    assert message in bad["message"]
    assert good["status"] == "ok"


@pytest.mark.parametrize(
    ("name", "verdict"), [("two-pieces", "skipped"), ("second-copy", "passed")]
)
def test_verify_can_dirty_only_borrowed_memory(name, verdict):
    lines = drive("verify", "-a", name, "--executor", "cpu").stdout.splitlines()
    verdicts = {line.split()[2]: line.split()[0] for line in lines[:-1]}
    assert (verdicts["dirty-heap"], verdicts["modes"]) == (verdict, "passed")
