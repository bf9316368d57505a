"""scripts/slurm.sh. The tests that submit jobs need the cluster of with_cluster.sh."""

import json
import os
import re
import subprocess
import time
from pathlib import Path

import pytest
from built import BENCH

ROOT = Path(__file__).parents[2]
SWEEP = {
    "defaults": {"allocator": "bump", "threads": 64, "heap": "16M", "samples": 2},
    "grids": [{"size": "16:512:x2", "mode": ["per-thread", "per-warp"]}, {"workload": "churn"}],
}
CPU = ("--executor", "cpu")
ODD = "a b 'c' \"d\" $HOME $(touch ran) `touch ran` %j%%a *;\n#SBATCH --hold é"

pytestmark = pytest.mark.usefixtures("driver")


@pytest.fixture(autouse=True)
def _folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("sweep.json").write_text(json.dumps(SWEEP))


@pytest.fixture
def cluster():
    """Never a user's real one."""
    own = os.environ.get("GPUMALLOC_TEST_SLURM")
    if not own or own != os.environ.get("SLURM_CONF"):
        pytest.skip("needs tests/slurm/with_cluster.sh")
    yield
    for job in queue("%A"):
        call("scancel", job)
    wait_until(lambda: not queue("%A"))


needs_cluster = pytest.mark.usefixtures("cluster")


def call(*command, **options):
    return subprocess.run(
        command, capture_output=True, text=True, timeout=300, check=False, **options
    )


def slurm(*arguments, sweep="sweep.json", **options):
    return call(ROOT / "scripts/slurm.sh", sweep, "--bench", BENCH, *arguments, **options)


def queue(columns):
    return call("squeue", "--noheader", f"--format={columns}").stdout.splitlines()


def wait_until(condition):
    deadline = time.monotonic() + 240
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.1)


def finish(done):
    """The merge job's exit code. This asks more often than `sbatch --wait`."""
    assert done.returncode == 0, done.stderr
    wait_until(lambda: not queue("%A"))
    job = call("scontrol", "show", "job", done.stdout.strip()).stdout
    return int(job.split(" ExitCode=")[1].split(":")[0])


def load(path):
    return json.loads(Path(path).read_text())


def cases(path):
    keys = ("allocator", "workload", "mode", "params", "status")
    return sorted(json.dumps([each[key] for key in keys]) for each in load(path)["results"])


def unbroken(*options):
    call(BENCH, "sweep", "sweep.json", *CPU, *options, "--json", "unbroken.json")
    return cases("unbroken.json")


@needs_cluster
def test_shards_merged_have_exactly_the_cases_of_an_unbroken_sweep():
    defaults = SWEEP["defaults"] | {"csv": "own.csv"}
    Path("sweep.json").write_text(json.dumps(SWEEP | {"defaults": defaults}))
    outputs = ["--json", "all.json", "--csv", "all.csv"]
    done = slurm(*outputs, "--shards", "3", *CPU, "--seed", "7", "--", "--wait")
    assert done.returncode == 0, done.stderr
    assert Path("all.csv").read_text().count("\n") == 21
    assert not Path("own.csv").exists()
    assert cases("all.json") == unbroken("--seed", "7")
    merged = load("all.json")
    assert len(merged["results"]) == 20
    shards = [run["argv"][run["argv"].index("--shard") + 1] for run in merged["runs"]]
    assert shards == ["0/3", "1/3", "2/3"]
    assert "merged 3 files" in Path("all.shards/merge.log").read_text()


@needs_cluster
def test_names_and_paths_stay_text(tmp_path):
    folder = tmp_path / ODD
    folder.mkdir()
    (folder / ODD).write_text(json.dumps(SWEEP))
    sizes = ODD + "\\.csv"
    (folder / sizes).write_text("16,1\n32,1\n")
    options = ["--json", f"{ODD}.json", "--shards=1", *CPU, "--size-histogram", sizes]
    done = slurm(*options, "--", "--export=NONE", "--chdir=/", sweep=ODD, cwd=folder)
    assert finish(done) == 0
    assert load(folder / f"{ODD}.json")["results"][0]["inputs"]["size"]["path"] == sizes
    names = {path.name for path in (folder / f"{ODD}.shards").iterdir()}
    assert names == {"0-of-1.json", "0-of-1.log", "merge.log"}
    assert not list(tmp_path.rglob("ran"))


@needs_cluster
def test_the_users_options_reach_both_jobs():
    own = ["--hold", "-p", "other", "--comment=it's $mine", "--time", "7", "--quiet"]
    own += ["--dependency=singleton"]
    for_merge = ["--merge-option=--time=2", "--merge-option", "--gres=none"]
    done = slurm("--json", "all.json", "--at-once", "2", *for_merge, "--", *own)
    array, merge = sorted(queue("%F|%K|%P|%k|%l|%E"), key=lambda line: int(line.split("|")[0]))
    number = array.split("|")[0]
    assert array.startswith(f"{number}|0-3%2|other|it's $mine|7:00|singleton")
    wanted = f"{done.stdout.strip()}|N/A|other|it's $mine|2:00|afterany:{number}"
    assert merge.startswith(wanted)


@needs_cluster
def test_without_a_gpu_it_fails_and_merges_no_earlier_shard(monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert finish(slurm("--json", "all.json", "--shards", "1", *CPU)) == 0
    Path("all.json").write_text("earlier")
    assert finish(slurm("--json", "all.json", "--shards", "1")) == 3
    assert Path("all.json").read_text() == "earlier"
    assert "GPU" in Path("all.shards/0-of-1.log").read_text().splitlines()[-1]
    assert "did not finish: 0." in Path("all.shards/merge.log").read_text()


@needs_cluster
def test_cases_that_fail_are_merged_too():
    options = ["--timeout", "0.001", "--samples", "100000", "--size", "16"]
    assert slurm("--json", "all.json", "--shards", "2", *CPU, *options, "--", "-W").returncode == 1
    assert cases("all.json") == unbroken(*options)
    assert {each["status"] for each in load("all.json")["results"]} == {"timeout"}


def results_so_far(path):
    try:
        return load(path)["results"]
    except (FileNotFoundError, json.JSONDecodeError):
        return []


@needs_cluster
@pytest.mark.parametrize("how", ["requeued", "cancelled"])
def test_a_job_that_was_stopped_goes_on(how):
    slow = {"max-noise": 0, "max-time": 0.4, "size": "16:1024:x2"}
    Path("sweep.json").write_text(json.dumps({"grids": [{"allocator": "bump", **slow}]}))
    arguments = ["--json", "all.json", "--shards", "1", *CPU]
    done = slurm(*arguments)
    wait_until(lambda: len(results_so_far("all.shards/0-of-1.json")) >= 2)
    first, *_ = results_so_far("all.shards/0-of-1.json")
    (job,) = (line.split()[0] for line in queue("%i %j") if line.endswith("sweep"))
    if how == "requeued":
        assert call("scontrol", "requeue", job).returncode == 0
        # Slurm would otherwise hold it back for two minutes. In the second in which its credential
        # was revoked, the node refuses it.
        wait_until(lambda: f"{job} PD" in queue("%i %t"))
        call("scontrol", "update", f"JobId={job}", "StartTime=now+3")
    else:
        call("scancel", job)
        assert finish(done) == 3
        assert not Path("all.json").exists()
        done = slurm(*arguments)
    assert finish(done) == 0
    assert cases("all.json") == unbroken("--samples", "1")
    merged = load("all.json")
    assert merged["results"][0] == first
    assert {each["run"] for each in merged["results"]} == {0, 1}


@needs_cluster
@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (["--", "--partition=absent"], "nothing was submitted"),
        (["--merge-option", "--partition=absent", "--", "--hold"], "the array was cancelled"),
    ],
)
def test_a_refused_job_leaves_nothing_in_the_queue(options, cause):
    done = slurm("--json", "all.json", *options)
    assert (done.returncode, done.stdout) == (3, "")
    assert cause in done.stderr
    assert not queue("%A")


@pytest.fixture
def two_clusters(tmp_path, monkeypatch):
    """Stand-ins that note their arguments and scripts, since real ones need Slurm's database."""
    programs = {
        "sbatch": 'cat >>scripts; echo "$*" >>calls; [[ $* != *absent* ]] && echo "$$;second"',
        "scancel": 'echo "scancel $*" >>calls',
    }
    for name, body in programs.items():
        Path(name).write_text(f"#!/bin/bash\n{body}\n")
        Path(name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    return lambda: Path("calls").read_text().splitlines()


def test_the_merge_job_goes_to_the_cluster_of_the_array(two_clusters):
    done = slurm("--json", "all.json", "--", "--clusters=first,second")
    assert re.fullmatch(r"[0-9]+\n", done.stdout)
    assert re.search(r"--clusters=second --dependency=afterany:[0-9]+$", two_clusters()[1])
    assert "on the cluster second" in done.stderr


def test_the_array_is_cancelled_on_its_own_cluster(two_clusters):
    done = slurm("--json", "all.json", "--merge-option=-pabsent", "--", "-M", "first,second")
    assert done.returncode == 3
    _, merge, cancel = two_clusters()
    assert cancel == f"scancel --clusters=second {merge.rpartition(':')[2]}"


@pytest.mark.usefixtures("two_clusters")
def test_a_shard_refuses_a_sweep_file_that_changed_in_the_queue():
    slurm("--json", "all.json", "--shards", "1", *CPU)
    script = Path("scripts").read_text().split("#!/bin/bash")[1]
    job = os.environ | {"SLURM_ARRAY_TASK_ID": "0", "SLURM_ARRAY_JOB_ID": "7"}
    assert call("bash", "-c", script, env=job).returncode == 0
    Path("sweep.json").write_text('{"grids": [{}]}')
    done = call("bash", "-c", script, env=job)
    assert done.returncode == 3
    assert "has changed since" in done.stderr


def test_a_dry_run_shows_the_jobs_and_asks_for_a_gpu():
    done = slurm("--json", "all.json", "--dry-run", "--heap", "2^40", "--", "--gres=gpu:1")
    assert done.returncode == 0, done.stderr
    assert "--executor gpu\n" in done.stdout
    assert done.stdout.count("--gres=gpu:1") == 2
    assert [path.name for path in Path().iterdir()] == ["sweep.json"]


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "needs --json"),
        ("--json", "needs a value"),
        ("--json -", "needs --json"),
        ("--json sweep.json", "is the sweep file"),
        ("--json absent/all.json", "cannot write"),
        ("--json .", "is a folder"),
        ("--json a\\b", "backslash"),
        ("--json a --shards 0", "not a number from 1"),
        ("--json a --shard 0/2", "--shards"),
        ("--json a --executor gpus", "--executor"),
        ("--json a --bench absent", "is not a program"),
        ("--json a -a bumb", "bump"),
        ("--json a --gres=gpu:1", "options of sbatch go after --"),
        ("--json a -- --array=0-9", "the array is this script's"),
        ("--json a -- --wrap=true", "would not submit"),
    ],
)
def test_bad_usage(arguments, cause):
    done = slurm("--dry-run", *arguments.split())
    assert (done.returncode, done.stdout) == (2, "")
    assert cause in done.stderr


def test_a_bad_sweep_file_is_found_before_submitting():
    Path("sweep.json").write_text('{"grids": [{"sise": 16}]}')
    done = slurm("--dry-run", "--json", "all.json")
    assert done.returncode == 2
    assert "sweep.json:1" in done.stderr
