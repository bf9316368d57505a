"""How the library gets on with the linker and the dynamic loader."""

import subprocess
import sys
from pathlib import Path

import pytest


def test_rtld_next_still_starts_from_the_caller(stand_in):
    assert stand_in.run("print-next").stdout == "found\n"


def test_a_linker_that_drops_unused_libraries_keeps_ours(stand_in):
    folder = stand_in.client.parents[2] / "lib"
    flags = [f"-L{folder}", "-Xlinker=--as-needed", "-lgpumalloc"]
    program = stand_in.nvcc(*flags, source="int main() {}")
    assert "[libgpumalloc.so.0]" in subprocess.check_output(["readelf", "-d", program], text=True)


def test_a_library_that_is_linked_too_late_to_be_found_stops_the_program(stand_in):
    ours = [f"-L{stand_in.client.parents[2] / 'lib'}", "-lgpumalloc"]
    driver = stand_in.client.parent / "stand-in/libcuda.so.1"
    Path("main.c").write_text("int main() {}")
    subprocess.run(["cc", "-shared", *ours, "-o", "libmine.so"], check=True)
    environment = {"LD_LIBRARY_PATH": f".:{ours[0][2:]}:{driver.parent}"}
    for libraries, said in [
        ([*ours, driver], ""),
        ([driver, *ours], "before -lcuda"),
        (["-L.", "-lmine", f"-Wl,-rpath-link,{ours[0][2:]}"], "into the program itself"),
    ]:
        subprocess.run(["cc", "main.c", "-Wl,--no-as-needed", *libraries], check=True)
        done = subprocess.run(
            "./a.out", env=environment, capture_output=True, text=True, check=False
        )
        assert (done.returncode, said in done.stderr) == (70 if said else 0, True)


PLUGIN = '__global__ void k() {} extern "C" void start() {}'


def run_python(stand_in, script):
    return stand_in.bench("exec", "--", sys.executable, "-c", f"import ctypes, os; {script}")


@pytest.mark.parametrize(
    "then", ["", ".start(); os._exit(0)", "; ctypes.CDLL('libm.so.6'); os._exit(0)"]
)
def test_a_plugin_whose_calls_would_be_hidden_stops_the_program(stand_in, then):
    plugin = stand_in.nvcc("-shared", "-Xcompiler=-fPIC", source=PLUGIN)
    # It has no CUDA itself, and finds the plugin on a search path of its own.
    Path("outer.c").write_text("void outer() {}")
    needs = [f"-L{plugin.parent}", "-Wl,--no-as-needed", "-l:out", f"-Wl,-rpath,{plugin.parent}"]
    subprocess.run(["cc", "-shared", "outer.c", *needs, "-o", "outer.so"], check=True)
    for path in (plugin, "./outer.so"):
        assert run_python(stand_in, f"ctypes.CDLL('{path}'){then}").returncode == 0
        done = run_python(stand_in, f"ctypes.CDLL('{path}', os.RTLD_DEEPBIND){then}")
        assert (done.returncode, f"{plugin} uses CUDA" in done.stderr) == (70, True)


@pytest.mark.parametrize("deep", ["libm.so.6", "missing.so", "libcuda.so.1"])
def test_a_deep_opening_is_not_blamed_for_what_another_thread_opens(stand_in, deep):
    plugin = stand_in.nvcc("-shared", "-Xcompiler=-fPIC", source=PLUGIN)
    done = run_python(
        stand_in,
        "import contextlib, threading\n"
        f"with contextlib.suppress(OSError): ctypes.CDLL('{deep}', os.RTLD_DEEPBIND)\n"
        f"threading.Thread(target=lambda: ctypes.CDLL('{plugin}').start()).start()",
    )
    assert (done.returncode, done.stderr) == (0, "")


def test_a_sanitizer_can_look_up_symbols_before_it_has_started(stand_in):
    Path("main.c").write_text("int main() { return 3; }")
    subprocess.run(
        ["cc", "-fsanitize=address", "-static-libasan", "main.c", "-o", "main"], check=True
    )
    done = stand_in.bench("exec", "--", "env", "ASAN_OPTIONS=detect_leaks=0", "./main")
    assert done.returncode == 3


def test_other_libraries_open_as_they_would_without_us(stand_in):
    Path("beside").mkdir()
    Path("plain.c").write_text("int answer() { return 42; }")
    Path("main.c").write_text(
        "#define _GNU_SOURCE\n#include <dlfcn.h>\n#include <stdlib.h>\n"
        "int main(int count, char** words) {\n"
        '  void* library = count > 1 ? dlmopen(atoi(words[1]), "plain.so", RTLD_NOW)\n'
        '                            : dlopen("plain.so", RTLD_NOW | RTLD_DEEPBIND);\n'
        '  return library ? ((int (*)())dlsym(library, "answer"))() : 1; }'
    )
    subprocess.run(["cc", "-shared", "plain.c", "-o", "beside/plain.so"], check=True)
    subprocess.run(["cc", "main.c", "-ldl", "-Wl,-rpath,$ORIGIN/beside", "-o", "main"], check=True)
    assert stand_in.bench("exec", "--", "./main").returncode == 42
    assert stand_in.bench("exec", "--", "./main", "0").returncode == 42
    done = stand_in.bench("exec", "--", "./main", "-1")
    assert (done.returncode, "dlmopen" in done.stderr) == (70, True)
