"""An adapter that lacks a part gets one error, which names the part."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest
from built import CXX

ROOT = Path(__file__).parents[2]
INFO = 'static constexpr gpumalloc::AllocatorInfo info{.name = "mine"};'
MALLOC = "void* malloc(std::size_t);"
FREE = "void free(void*);"
MAKE = "explicit Mine(std::size_t);"
LEND = "Handle handle() const;"
LINE = "GPUMALLOC_ADAPTERS(Mine);"
SOUND = f"""
struct Mine {{
  {INFO}
  struct Handle {{ {MALLOC} {FREE} }};
  {MAKE}
  {LEND}
}};
{LINE}
"""

# What to replace in the sound adapter, with what, and a part of the message.
FAULTS = [
    (LINE, "", "must name its adapters"),
    (LINE, f"namespace mine {{ {LINE} }}", "must name its adapters"),
    (LINE, "GPUMALLOC_ADAPTERS();", "must name its adapters"),
    (INFO, "", "constexpr gpumalloc::AllocatorInfo info"),
    (
        INFO,
        "static const gpumalloc::AllocatorInfo info;",
        "constexpr gpumalloc::AllocatorInfo info",
    ),
    *(('"mine"', f'"{name}"', "info.name must") for name in ("", "a,b", "a b", "-a", "a;b")),
    ('"mine"', '"mine", .is_floor = true', "info.is_floor"),
    ('"mine"', '"mine", .reuses_memory = false', "void reset()"),
    (MAKE, "Mine();", "public constructor"),
    (LEND, "", "public handle()"),
    (LEND, "Handle* handle() const;", "must return a struct"),
    ("struct Handle", "struct Handle final", "not final"),
    (FREE, f"{FREE} ~Handle();", "trivially copyable"),
    (MALLOC, "", "void* malloc(std::size_t)"),
    (MALLOC, "int malloc(std::size_t);", "void* malloc(std::size_t)"),
    (FREE, "void free(void*, std::size_t);", "void free(void*)"),
    (FREE, f"{FREE} void checkpoint();", "block hooks"),
    (LEND, f"{LEND} void* address_ranges();", "address_ranges() must"),
    (LEND, f"{LEND} std::size_t footprint_bytes;", "footprint_bytes() must"),
    (LEND, f"{LEND} void metadata_bytes();", "metadata_bytes() must"),
    (LEND, f"{LEND} int class_edges();", "class_edges() must"),
    (LEND, f"{LEND} int fallback_requests(int);", "fallback_requests() must"),
]


def errors(folder, compiler, adapter, header, use):
    source = folder / "unit.cpp"
    source.write_text(f'#include "bench/adapter/{header}"\n{adapter}\n{use}\n')
    done = subprocess.run(
        [*compiler, "-std=c++20", f"-I{ROOT}", source],
        capture_output=True,
        text=True,
        cwd=folder,
        env=os.environ | {"LC_ALL": "C"},
    )
    found = [line for line in done.stderr.splitlines() if " error: " in line]
    assert bool(found) == (done.returncode != 0), done.stderr
    return found


def host_errors(folder, adapter, sound):
    compiler = [*CXX, "-fsyntax-only"]
    use = """
      using gpumalloc::bench::adapter::check_adapters;
      bool report() { return check_adapters<::GpumallocAdapters, true>(); }
      static_assert(check_adapters<::GpumallocAdapters, false>() == SOUND);
    """.replace("SOUND", str(sound).lower())
    return errors(folder, compiler, adapter, "requirements.hpp", use)


@pytest.mark.parametrize(
    "make",
    [
        MAKE,
        "explicit Mine(const gpumalloc::HeapConfig&);",
        "Mine(gpumalloc::simt::Memory&, const gpumalloc::HeapConfig&);",
    ],
)
def test_a_sound_adapter_compiles(tmp_path, make):
    assert host_errors(tmp_path, SOUND.replace(MAKE, make), sound=True) == []


@pytest.mark.parametrize(("part", "replacement", "message"), FAULTS)
def test_the_one_error_names_the_part(tmp_path, part, replacement, message):
    (error,) = host_errors(tmp_path, SOUND.replace(part, replacement), sound=False)
    assert "gpumalloc adapter: " in error
    assert message in error


def test_every_requirement_has_a_fault():
    text = (ROOT / "bench/adapter/requirements.hpp").read_text()
    messages = re.findall(r'GPUMALLOC_REQUIRE\(\s*"([^"]*)"', text)
    assert messages
    assert [each for each in messages if not any(part in each for *_, part in FAULTS)] == []


@pytest.mark.skipif(not shutil.which("nvcc"), reason="there is no nvcc")
@pytest.mark.parametrize(
    ("malloc", "message"),
    [("", "void* malloc(std::size_t)"), (MALLOC, '__host__ function("Mine::Handle::malloc')],
)
def test_nvcc_names_the_part_too(tmp_path, malloc, message):
    adapter = SOUND.replace(MALLOC, malloc).replace(FREE, "__device__ void free(void*) {}")
    use = """
      using Unit = gpumalloc::bench::adapter::Unit<::GpumallocAdapters>;
      void add(std::vector<gpumalloc::bench::Backend>& all) { Unit::add<>(all, false); }
    """
    compiler = ["nvcc", "-x", "cu", "-ptx", "--Werror=cross-execution-space-call"]
    found = errors(tmp_path, compiler, adapter, "unit.hpp", use)
    assert found
    assert all(message in error for error in found), found
