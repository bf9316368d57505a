"""Real programs on a real GPU."""

import importlib.util
import json
import os
import shutil
import signal
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
EXAMPLE = HERE.parents[1] / "examples/program"
OUROBOROS = [f"ouroboros{a}{b}" for a in ("", "-chunk") for b in ("", "-va", "-vl")]
ALLOCATORS = ["turnstile", "scatter", *OUROBOROS]
RDC = ("-rdc=true", "-lcudadevrt")


@pytest.fixture(scope="module", autouse=True)
def architecture():
    query = "nvidia-smi --query-gpu=compute_cap --format=csv,noheader"
    found = subprocess.run(query, shell=True, capture_output=True, text=True, check=False)
    if found.returncode != 0:
        assert os.environ.get("GPUMALLOC_REQUIRE_GPU", "") in ("", "0"), "there is no GPU"
        pytest.skip("there is no GPU")
    return found.stdout.split()[0].replace(".", "")


@pytest.fixture
def scenarios(nvcc, architecture):
    def build(*flags):
        target = [] if any("arch" in flag for flag in flags) else [f"-arch=sm_{architecture}"]
        return nvcc("-std=c++17", HERE / "scenarios.cu", *target, *flags, "-lcuda")

    return build


@pytest.fixture
def passes(bench):
    def run(*command, options=("--heap", "256M"), **more):
        done = bench("exec", *options, "--", *command, **more)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    return run


@pytest.fixture
def measure(bench):
    def run(*command, options=("-a", "turnstile", "--processes", "1"), **more):
        done = bench("program", *options, "--json", "out.json", "--", *command, **more)
        assert done.returncode in (0, 1), done.stderr
        return json.loads(Path("out.json").read_text())["results"], done

    return run


def test_the_scenarios_need_another_heap(scenarios):
    assert subprocess.run([scenarios(), "plain"], check=False).returncode == 1


@pytest.mark.parametrize(
    "name",
    [
        "plain",
        "launch-ex",
        "cooperative",
        "captured",
        "graph-node",
        "host-threads",
        "reset",
        "each-device",
        "own-context",
        "green-context",
    ],
)
def test_every_way_of_launching(scenarios, passes, name):
    passes(scenarios(), name)


@pytest.mark.parametrize(
    "flags",
    [("-cudart=shared",), ("--default-stream=per-thread",), ("-G",), ("-arch=compute_75",), RDC],
)
def test_every_way_of_building(scenarios, passes, flags):
    passes(scenarios(*flags), "captured")


def test_code_for_one_architecture(scenarios, passes, architecture):
    if int(architecture) < 90:
        pytest.skip("this GPU has no such code")
    passes(scenarios(f"-arch=sm_{architecture}a"), "plain")


@pytest.mark.parametrize("name", ["runtime-calls", "child-kernels"])
@pytest.mark.parametrize("allocator", ["turnstile", "cuda-malloc"])
def test_the_device_runtime(scenarios, passes, name, allocator):
    passes(scenarios(*RDC), name, options=("-a", allocator, "--heap", "256M"))


def test_a_program_that_links_the_library(scenarios, bench):
    folder = Path(bench("--version").args[0]).parent / "lib"
    program = scenarios(f"-L{folder}", f"-Xlinker=--as-needed,-rpath,{folder}", "-lgpumalloc")
    assert subprocess.run([program, "plain"], check=False).returncode == 0


def test_child_processes(scenarios, passes):
    passes("sh", "-c", '"$0" plain && "$0" plain', scenarios())


@pytest.mark.parametrize("allocator", ["turnstile", "ouroboros", "cuda-malloc"])
def test_the_limit_is_the_programs_own(scenarios, bench, allocator):
    assert bench("exec", "-a", allocator, "--", scenarios(), "late-limit").returncode == 0


@pytest.mark.parametrize("allocator", ["turnstile", "scatter", "ouroboros", "ouroboros-chunk-vl"])
@pytest.mark.parametrize("size", [132, 2052, 4100, 8196, 90 << 20])
def test_what_fitted_cudas_heap_still_fits(scenarios, passes, allocator, size):
    passes(scenarios(), "fits", size, options=("-a", allocator))


@pytest.mark.parametrize("allocator", ["turnstile", "scatter", "ouroboros"])
def test_over_aligned_new(scenarios, passes, allocator):
    passes(scenarios(), "aligned", options=("-a", allocator))


def test_size_zero_does_what_cudas_does(scenarios, passes):
    own = subprocess.check_output([scenarios(), "size-zero"], text=True)
    assert passes(scenarios(), "size-zero") == own


def test_the_programs_own_names_stay(scenarios, passes):
    assert passes(scenarios(), "own-names") == "malloc free 2\n"


def test_a_null_is_told_once_before_the_crash(scenarios, bench):
    done = bench("exec", "--", scenarios(), "null-then-crash")
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.count("got null from turnstile, whose heap is 80 MiB") == 1


def test_a_program_without_ptx_is_stopped(scenarios, bench, architecture):
    program = scenarios(f"-gencode=arch=compute_{architecture},code=sm_{architecture}")
    done = bench("exec", "--", program, "plain")
    assert done.returncode == 70
    assert f"-arch=sm_{architecture}" in done.stderr


@pytest.mark.parametrize("allocator", [*ALLOCATORS, "cuda-malloc"])
def test_the_example(nvcc, architecture, passes, allocator):
    sources = [EXAMPLE / "main.cu", EXAMPLE / "shapes.cu"]
    program = nvcc("-std=c++17", f"-arch=sm_{architecture}", "-rdc=true", *sources)
    assert passes(program, options=("-a", allocator)) == subprocess.check_output(program, text=True)


def test_an_adapter(scenarios, passes, measure, with_rings):
    passes(scenarios(), "captured", options=("-a", "ring"), driver=with_rings)
    options = ("-a", "ring", "--processes", "1", "--heap", "64M")
    results, _ = measure(scenarios(), "plain", options=options, driver=with_rings)
    assert results[1]["adapter"]["revision"] == "r1"
    assert sorted(name.split("(")[0] for name in results[1]["kernels"]) == ["give_back", "take"]


def test_leaks_are_counted_past_a_reset(scenarios, measure):
    results, done = measure(scenarios(), "leaks")
    counts = results[0]["kernels"]["leak()"]
    assert [counts[key] for key in ("requests", "smallest", "largest")] == [192, 16, 79]
    assert counts["never_freed"] == 30
    assert [result["kernels"]["leak()"]["launches"] for result in results[1:4]] == [1, 1, 1]
    assert done.returncode == 0


def test_wrong_frees_are_reported(scenarios, measure):
    results, done = measure(scenarios(), "misuses")
    counts = results[0]["kernels"]["misuse(void*)"]
    assert (counts["double_frees"], counts["foreign_frees"]) == (5, 3)
    assert (done.returncode, len(results)) == (1, 1)


@pytest.mark.skipif(not shutil.which("ncu"), reason="needs Nsight Compute")
@pytest.mark.parametrize("outside", [False, True])
def test_under_a_profiler(scenarios, bench, outside):
    ncu = ["ncu", "--clock-control", "none", "--metrics", "gpu__time_duration.sum"]
    switch = [bench("--version").args[0], "exec", "--"]
    command = [*(ncu + switch if outside else switch + ncu), scenarios(), "plain"]
    assert "give_back" in subprocess.check_output(command, text=True, timeout=120)


CUPY = """
import cupy
source = 'extern "C" __global__ void take(void** out) { out[threadIdx.x] = malloc(32768); }'
out = cupy.zeros(1024, dtype=cupy.uint64)
cupy.RawKernel(source, "take")((1,), (1024,), (out,))
print(len(set(out.get().tolist()) - {0}))
"""


@pytest.mark.skipif(not importlib.util.find_spec("cupy"), reason="needs CuPy")
def test_cupy(passes):
    assert passes(sys.executable, "-c", CUPY) == "1024\n"
