"""The library's rewriting and hooks, through `exec`, on the stand-in for the driver."""

import os
import signal
import subprocess
from pathlib import Path

import pytest

TAKE = "launch take with a heap"
RUNTIME_CALLS = """
extern "C" __global__ void child(void** out) { cudaFree(*out); }
extern "C" __global__ void take(void** out) { cudaMalloc(out, 64); child<<<1, 1>>>(out); }
"""


def heaps(done):
    return [line for line in done.log if line.startswith(("allocate", "built-in", "free"))]


def links(done):
    return [line for line in done.log if line.startswith("link")]


@pytest.fixture
def linked(monkeypatch, tmp_path):
    """Gives the test a cache of its own, and returns a reader of what was linked last."""
    monkeypatch.setenv("GPUMALLOC_CACHE", str(tmp_path / "cache"))
    monkeypatch.setenv("STAND_IN_KEEP", str(tmp_path / "kept"))
    return lambda name: next((tmp_path / "kept").glob(name)).read_text(encoding="latin-1")


def section(path, name):
    out = Path(name)
    subprocess.run(["objcopy", "-O", "binary", "-j", name, path, out], check=True)
    return out.read_bytes()


def parts_of(program):
    """Writes the linked fat binary and its parts to files, and returns their names with commas."""
    data = section(program, ".nv_fatbin") + section(program, "__nv_relfatbin")
    names = []
    while (start := data.find(b"\x50\xed\x55\xba")) >= 0:
        end = start + 16 + int.from_bytes(data[start + 8 : start + 16], "little")
        names.append(f"part{len(names)}")
        Path(names[-1]).write_bytes(data[start:end])
        data = data[end:]
    return ",".join(names)


@pytest.mark.parametrize("route", ["lookup", "dlsym", "linked"])
@pytest.mark.parametrize("launch", ["allocate", "launch-ex", "cooperative", "graph"])
def test_every_way_to_the_driver_and_to_a_launch_gets_a_heap(stand_in, route, launch):
    done = stand_in.run(f"route={route}", "device=0", f"load={stand_in.module()}", f"{launch}=take")
    assert (done.log[-1], done.stdout, done.stderr) == (TAKE, "", "")


@pytest.mark.parametrize(
    "load", ["load-wrapper", "load-file", "module", "module-ex", "module-fatbin", "module-file"]
)
def test_every_way_of_loading(stand_in, load):
    assert stand_in.run("device=0", f"{load}={stand_in.module()}", "allocate=take").log[-1] == TAKE


@pytest.mark.parametrize(
    "flags",
    [
        ("-arch=sm_90", "-ptx"),
        ("-arch=sm_90a", "-fatbin"),
        ("-arch=sm_75", "-fatbin", "-lineinfo"),
        ("-arch=sm_90", "-fatbin", "-G"),
        ("-arch=sm_90", "-fatbin", "--no-compress"),
        ("-arch=sm_90", "-fatbin", "--compress-mode=speed"),
    ],
)
@pytest.mark.parametrize("allocator", ["turnstile", "counting"])
def test_every_kind_of_image(stand_in, monkeypatch, flags, allocator):
    if "--compress-mode" in flags[-1] and b"--compress-mode" not in subprocess.check_output(
        ["nvcc", "--help"]
    ):
        pytest.skip("this nvcc has only LZ4, which the other cases use")
    steps = ["init", "device=0", f"load={stand_in.module(*flags)}", "allocate=take"]
    stand_in.bench("exec", "--", "env", f"GPUMALLOC_ALLOCATOR={allocator}", stand_in.client, *steps)
    assert Path("log").read_text().splitlines()[-1] == TAKE


@pytest.mark.parametrize(
    "allocator",
    ["scatter", "cuda-malloc"]
    + [f"ouroboros{a}{b}" for a in ("", "-chunk") for b in ("", "-va", "-vl")],
)
def test_every_allocator_links(stand_in, allocator):
    module = stand_in.module("-arch=sm_90", "-fatbin", "-DALIGNED")
    done = stand_in.run("device=0", f"load={module}", "allocate=wide", options=("-a", allocator))
    assert done.log[-1] == "launch wide with a heap that aligns"


def test_only_cudas_functions_are_renamed(stand_in, linked):
    done = stand_in.run(f"load={stand_in.module()}")
    assert links(done) == ["link program PTX", "link allocator PTX -maxrregcount=32"]
    text = linked("program*.ptx")
    assert text.count("gpumalloc_malloc") == text.count("gpumalloc_free") == 2
    assert "free_list" in text
    assert "\0malloc\0" not in linked("linked.cubin")
    assert "\0free\0" not in linked("linked.cubin")


def test_names_in_comments_and_strings_do_not_count(stand_in):
    Path("own.ptx").write_text(
        '.version 8.0\n.target sm_75 // .extern .func free();\n.file 1 "free; {.cu"\n'
        "/* .extern .func malloc(); */ .address_size 64\n"
        '.visible .func free() { ret; }\n.entry k() .pragma "nounroll"; { call free; }\n'
    )
    assert stand_in.run("load=own.ptx").log == ["load as given"]


@pytest.mark.parametrize("form", ["-fatbin", "-cubin", "-ptx"])
def test_a_module_that_does_not_allocate_is_left_alone(stand_in, form):
    module = stand_in.module("-arch=sm_90", form, "-DIDLE")
    done = stand_in.run("device=0", f"load={module}", "quiet=idle")
    assert done.log == ["load as given", "launch idle"]


@pytest.mark.parametrize(
    "flags",
    [
        ("-arch=sm_90", "-cubin"),
        ("-gencode=arch=compute_90,code=sm_90", "-fatbin"),
        ("-gencode=arch=compute_80,code=sm_80", "-fatbin"),
        (
            "-gencode=arch=compute_90,code=sm_90",
            "-gencode=arch=compute_75,code=compute_75",
            "-fatbin",
        ),
    ],
)
def test_a_module_that_allocates_without_ptx_stops_the_program(stand_in, flags):
    done = stand_in.run("device=0", "limit=100", f"load={stand_in.module(*flags)}", "print=went on")
    assert (done.returncode, done.stdout, done.log[1:]) == (70, "", [])
    assert "has no PTX for this GPU" in done.stderr
    assert "-arch=sm_90" in done.stderr


def test_the_newest_ptx_that_the_gpu_can_run_is_taken(stand_in, linked):
    newest = subprocess.check_output(["nvcc", "--list-gpu-arch"], text=True).split()[-1]
    targets = dict.fromkeys([newest, "compute_75", "compute_89", "compute_80"])
    module = stand_in.module("-fatbin", *(f"-gencode=arch={t},code={t}" for t in targets))
    stand_in.run(f"load={module}")
    assert f".target sm_{90 if newest == 'compute_90' else 89}" in linked("program*.ptx")


def test_the_device_runtime_is_linked_and_its_cuda_malloc_replaced(stand_in, linked):
    program = stand_in.nvcc("-arch=sm_90", "-rdc=true", source=RUNTIME_CALLS + "int main() {}")
    done = stand_in.run("device=0", f"load-wrapper={parts_of(program)}", "allocate=take")
    assert "link program cubin" in done.log
    assert done.log[-1] == TAKE
    assert "\0malloc\0" not in linked("linked.cubin")


def test_a_linked_cubin_is_not_taken_for_the_device_runtime(stand_in):
    program = stand_in.nvcc("-arch=sm_90", "-rdc=true", source=RUNTIME_CALLS + "int main() {}")
    assert stand_in.run(f"load={parts_of(program).split(',')[0]}").returncode == 70


def test_register_limits_carry_over(stand_in, linked, monkeypatch):
    module = stand_in.module("-arch=sm_90", "-fatbin", "-maxrregcount=72")
    assert links(stand_in.run(f"load={module}"))[0] == "link program PTX -maxrregcount=72"
    monkeypatch.setenv("GPUMALLOC_REGISTERS", "64")
    assert links(stand_in.run(f"load={module}"))[0] == "link program PTX -maxrregcount=64"


def test_a_kernel_that_no_longer_fits_stops_the_program(stand_in):
    done = stand_in.run("device=0", f"load={stand_in.module()}", "heavy=take", "print=went on")
    assert (done.returncode, done.stdout) == (70, "")
    assert "GPUMALLOC_REGISTERS=64" in done.stderr


@pytest.mark.parametrize(
    ("steps", "options", "made"),
    [
        ([], [], ["allocate 80 MiB on 0"]),
        (["limit=100"], [], ["allocate 264 MiB on 0"]),
        (["limit=50", "limit=100"], [], ["allocate 164 MiB on 0", "free", "allocate 264 MiB on 0"]),
        (["limit=3072"], [], ["allocate 3392 MiB on 0"]),
        (["limit=100"], ["--heap", "3M"], ["allocate 3 MiB on 0"]),
        (["limit=100"], ["-a", "cuda-malloc"], ["built-in heap of 100 MiB"]),
        (["limit=96"], ["-a", "ouroboros"], ["built-in heap of 256 MiB", "allocate 240 MiB on 0"]),
    ],
)
def test_the_heap_follows_the_programs_limit(stand_in, steps, options, made):
    load = f"load={stand_in.module()}"
    done = stand_in.run("device=0", load, "quiet=idle", *steps, "allocate=take", options=options)
    assert heaps(done) == made


def test_the_limit_reads_back(stand_in):
    steps = ["print-limit", "limit=9000", "limit=100", "print-limit", "allocate=take", "limit=100"]
    done = stand_in.run("device=0", f"load={stand_in.module()}", *steps)
    assert done.stdout.splitlines() == ["limit 8 MiB", "error 2", "limit 100 MiB"]


def test_a_limit_that_comes_too_late_stops_the_program_unless_the_heap_was_given(stand_in):
    steps = ["device=0", f"load={stand_in.module()}", "graph=idle", "limit=200", "print=went on"]
    done = stand_in.run(*steps)
    assert (done.returncode, done.stdout, "--heap" in done.stderr) == (70, "", True)
    assert stand_in.run(*steps, options=("--heap", "200M")).stdout == "went on\n"


@pytest.mark.parametrize(
    ("typed", "mib"), [("2G", 2048), ("5mib", 5), ("4194304", 4), ("7MB", 7), ("1.5G", 1536)]
)
def test_the_variable_sets_the_heap(stand_in, monkeypatch, typed, mib):
    monkeypatch.setenv("GPUMALLOC_HEAP", typed)
    done = stand_in.run("device=0", f"load={stand_in.module()}", "allocate=take")
    assert heaps(done) == [f"allocate {mib} MiB on 0"]


@pytest.mark.parametrize("typed", ["1,5G", "12", "-1", "2T", "much", "8 M", "99999999999999999999"])
def test_a_bad_heap_stops_the_program(stand_in, monkeypatch, typed):
    monkeypatch.setenv("GPUMALLOC_HEAP", typed)
    done = stand_in.run(f"load={stand_in.module()}")
    assert (done.returncode, f"GPUMALLOC_HEAP: '{typed}' is not" in done.stderr) == (70, True)


def test_each_device_and_each_reset_gets_a_heap(stand_in):
    steps = ["allocate=take", "device=1", "allocate=take", "device=0", "allocate=take"]
    done = stand_in.run("device=0", f"load={stand_in.module()}", *steps, "reset=0", "allocate=take")
    assert [line[-1] for line in heaps(done)] == ["0", "1", "0"]
    assert done.log.count(TAKE) == 4


def test_threads_share_one_heap(stand_in):
    done = stand_in.run(f"load={stand_in.module()}", "threads=take")
    assert (len(heaps(done)), done.log.count(TAKE)) == (1, 8)


def test_no_heap_is_made_during_a_capture(stand_in):
    steps = ["device=0", f"load={stand_in.module()}", "capture", "allocate=take", "end-capture"]
    assert heaps(stand_in.run(*steps)) == []
    assert stand_in.run(*steps, "graph=take").log[-1] == TAKE


def test_a_later_module_shares_the_heap(stand_in):
    wide = stand_in.module("-arch=sm_90", "-fatbin", "-DALIGNED")
    steps = [
        f"load={stand_in.module()}",
        "allocate=take",
        "unload",
        f"load={wide}",
        "allocate=take",
    ]
    done = stand_in.run("device=0", *steps)
    assert (len(heaps(done)), done.log[-1]) == (1, TAKE + " that aligns")


def test_a_null_is_told_once_even_before_a_crash(stand_in):
    done = stand_in.run("device=0", f"load={stand_in.module()}", "null=take", "crash=take", "abort")
    assert done.returncode == -signal.SIGABRT
    assert done.stderr.count("\n") == 1
    assert "48 B and got null from turnstile, whose heap is 80 MiB. Raise it" in done.stderr


def test_only_the_first_start_links(stand_in, linked):
    load = f"load={stand_in.module()}"
    assert links(stand_in.run(load))
    again = stand_in.run("device=0", load, "quiet=idle", "allocate=take")
    assert again.log == ["load relinked", "launch idle", "allocate 80 MiB on 0", TAKE]
    assert links(stand_in.run(load, options=("-a", "scatter")))


@pytest.mark.parametrize("damage", [lambda data: data[:-1], lambda data: data[:-9] + b"x" * 9])
def test_a_damaged_entry_is_not_used(stand_in, linked, damage):
    load = f"load={stand_in.module()}"
    stand_in.run(load)
    (entry,) = Path("cache").iterdir()
    entry.write_bytes(damage(entry.read_bytes()))
    assert links(stand_in.run(load))
    assert not links(stand_in.run(load))


def test_a_cache_that_others_may_write_is_not_used(stand_in, linked):
    load = f"load={stand_in.module()}"
    stand_in.run(load)
    Path("cache").chmod(0o777)
    assert links(stand_in.run(load))


def test_input_output_exit_code_and_signals_pass_through(stand_in):
    done = stand_in.bench(
        "exec", "--", "sh", "-c", 'cat; echo "$1" >&2; exit 9', "-", "-a", input="in"
    )
    assert (done.stdout, done.stderr, done.returncode) == ("in", "-a\n", 9)
    assert stand_in.bench("exec", "--", "sh", "-c", "kill -PIPE $$").returncode == -signal.SIGPIPE
    assert stand_in.bench("exec", "--", "./missing").returncode == 127


@pytest.mark.parametrize(
    ("name", "reason"),
    [
        ("gpuheap", "number of threads"),
        ("bump", "never reuses"),
        ("bump-debr", "enter and leave"),
        ("floor", "yardstick"),
        ("global-ring", "global variable the_ring"),
        ("turnstyle", "did you mean"),
    ],
)
def test_an_allocator_that_cannot_serve_is_refused(stand_in, with_rings, name, reason):
    done = stand_in.bench("exec", "-a", name, "--", "echo", "ran", driver=with_rings)
    assert (done.returncode, done.stdout) == (2, "")
    assert reason in done.stderr


def test_an_adapter_links(stand_in, with_rings, linked):
    done = stand_in.run(f"load={stand_in.module()}", options=("-a", "ring"), driver=with_rings)
    assert done.log[-1] == "load relinked"
    assert "clear_ring" not in linked("allocator*.ptx")


@pytest.mark.skipif(Path("/dev/nvidiactl").exists(), reason="there is a GPU")
@pytest.mark.parametrize("command", ["exec", "program"])
def test_without_a_gpu_nothing_runs(bench, command):
    environment = {**os.environ, "CUDA_VISIBLE_DEVICES": ""}
    done = bench(command, "--", "touch", "ran", env=environment)
    assert (done.returncode, "needs a GPU" in done.stderr, Path("ran").exists()) == (2, True, False)


@pytest.mark.parametrize("words", [[], ["--"], ["./mine"]])
def test_the_command_comes_after_two_dashes(bench, words):
    done = bench("exec", *words)
    assert (done.returncode, " -- " in done.stderr) == (2, True)
