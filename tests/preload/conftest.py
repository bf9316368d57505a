import shutil
import subprocess
from pathlib import Path

import pytest
from built import BENCH

LIBRARY = BENCH.parent / "lib/libgpumalloc.so.0"
BUILT = BENCH.parent / "tests/preload"

KERNELS = """
#include <cstdio>
namespace own { __device__ __noinline__ int free(int malloc) { return malloc + 1; } }
extern "C" __device__ __noinline__ int free_list(int n) { return own::free(n); }
extern "C" __global__ void idle(int* out) { *out = free_list(*out); printf("malloc free"); }
#ifndef IDLE
extern "C" __global__ void take(void** out, size_t n) { free(*out); *out = malloc(n); }
#endif
#ifdef ALIGNED
struct alignas(128) Wide { int words[32]; };
extern "C" __global__ void wide(Wide** out) { delete *out; *out = new Wide; }
#endif
"""


@pytest.fixture(scope="session")
def nvcc(tmp_path_factory):
    """Compiles in a folder of its own, once for each list of arguments, and returns the output."""
    if not LIBRARY.exists() or not shutil.which("nvcc"):
        pytest.skip("needs a build with CUDA")
    made = {}

    def run(*arguments, source=None):
        if (arguments, source) not in made:
            folder = tmp_path_factory.mktemp("nvcc")
            (folder / "source.cu").write_text(source or "")
            sources = ["source.cu"] if source else []
            command = ["nvcc", *sources, *map(str, arguments), "-o", "out"]
            subprocess.run(command, cwd=folder, check=True)
            made[arguments, source] = folder / "out"
        return made[arguments, source]

    return run


@pytest.fixture(scope="session")
def cache(tmp_path_factory):
    return tmp_path_factory.mktemp("cache")


@pytest.fixture
def bench(nvcc, cache, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GPUMALLOC_CACHE", str(cache))

    def run(*arguments, driver=BENCH, **options):
        command = [driver, *map(str, arguments)]
        return subprocess.run(
            command, capture_output=True, encoding="utf-8", timeout=240, check=False, **options
        )

    return run


@pytest.fixture
def with_rings(tmp_path):
    """A driver that has the adapters of rings.cuh, in a folder with a space in its name."""
    folder = tmp_path / "with rings"
    (folder / "lib/gpumalloc").mkdir(parents=True)
    shutil.copy(LIBRARY, folder / "lib")
    shutil.copy(BUILT / "rings.so", folder / "lib/gpumalloc")
    return shutil.copy(BENCH, folder)


class StandIn:
    """Runs driver_client.cpp on stand_in_driver.cpp."""

    client = BUILT / "driver-client"

    def __init__(self, bench, nvcc):
        self.bench, self.nvcc = bench, nvcc

    def module(self, *flags):
        return self.nvcc(*(flags or ["-arch=sm_90", "-fatbin"]), source=KERNELS)

    def command(self, *steps):
        return [self.client, "init", "device=0", f"load={self.module()}", *steps]

    def run(self, *steps, options=(), **more):
        done = self.bench("exec", *options, "--", self.client, "init", *steps, **more)
        log = Path("log")
        done.log = log.read_text().splitlines() if log.exists() else []
        log.unlink(missing_ok=True)
        return done


@pytest.fixture
def stand_in(bench, nvcc, tmp_path, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(BUILT / "stand-in"))
    monkeypatch.setenv("STAND_IN_LOG", str(tmp_path / "log"))
    found = StandIn(bench, nvcc)
    if "not built for this GPU" in found.run(f"load={found.module()}").stderr:
        pytest.skip("the stand-in is an sm_90, and the build is for later GPUs only")
    return found
