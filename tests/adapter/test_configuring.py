"""The CMake options, in a build of the project without CUDA that stops short of the driver."""

import re
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]

ADAPTERS = """
#include "allocators/adapter.hpp"
struct Handle { void* malloc(std::size_t) { return nullptr; } void free(void*) {} };
inline constexpr std::string_view names[]{%s};
template <int number>
struct Mine {
  static constexpr gpumalloc::AllocatorInfo info{.name = names[number]};
  explicit Mine(std::size_t) {}
  Handle handle() { return {}; }
};
GPUMALLOC_ADAPTERS(%s);
"""


def write_adapters(path, *names):
    path.parent.mkdir(exist_ok=True)
    types = ", ".join(f"Mine<{number}>" for number in range(len(names)))
    path.write_text(ADAPTERS % (", ".join(f'"{name}"' for name in names), types))


class Project:
    """Commands run in `home`. What they print has CMake's line breaks taken out."""

    def __init__(self, home, build):
        self.home = home
        self.build = build

    def cmake(self, *arguments, succeeds):
        done = subprocess.run(["cmake", *arguments], capture_output=True, text=True, cwd=self.home)
        output = " ".join((done.stdout + done.stderr).split())
        assert (done.returncode == 0) == succeeds, output
        return output

    def configure(self, succeeds=True, **options):
        defaults = {"CUDA": "OFF", "ALLOCATORS": "", "EXTRA_ALLOCATORS": ""}
        flags = [f"-DGPUMALLOC_{name}={value}" for name, value in (defaults | options).items()]
        # No optimisation and no debugging information is the quickest to compile.
        flags.append("-DCMAKE_BUILD_TYPE=None")
        return self.cmake("-S", ROOT, "-B", self.build, *flags, succeeds=succeeds)

    def check_names(self, succeeds):
        arguments = ["--target", "gpumalloc_registry_names"]
        return self.cmake("--build", self.build, *arguments, succeeds=succeeds)

    def units(self):
        registry = (self.build / "units/gpumalloc_registry.cpp").read_text()
        return set(re.findall(r"generated::add_allocator_(\w+)", registry))


@pytest.fixture(scope="module")
def build(tmp_path_factory):
    return tmp_path_factory.mktemp("build")


@pytest.fixture
def project(tmp_path, build):
    home = tmp_path / "my work"
    home.mkdir()
    return Project(home, build)


@pytest.mark.parametrize(
    "options",
    [
        {"ALLOCATORS": "cudaMalloc,BUMP_DEBR"},
        {"ALLOCATORS": "bump+debr;Cuda_Malloc;floor"},
        {"ALLOCATORS": "cuda-malloc, bump-debr"},
    ],
)
def test_builds_just_the_backends_named(project, options):
    project.configure(**options)
    assert project.units() == {"cuda_malloc", "bump_debr", "floor"}


def test_all_is_every_backend(project):
    project.configure()
    everything = project.units()
    project.configure(ALLOCATORS="all")
    assert project.units() == everything > {"bump", "turnstile", "floor"}


def test_a_wrong_name_gets_the_right_ones(project):
    output = project.configure(succeeds=False, ALLOCATORS="bump,turnstyle")
    assert re.search(
        r"no backend is named 'turnstyle'\. The names are: .*gpuheap.*turnstile", output
    )


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("absent.cuh", None, "there is no file {home}/absent.cuh"),
        ("mine.cuh", "", "{home}/mine.cuh needs CUDA, and this build has none"),
        ("mine.h", "__device__ int counter;", "{home}/mine.h needs CUDA"),
        ("mine.cmake", "", "{home}/mine.cmake never calls gpumalloc_add_allocator"),
        ("mine.cmake", "gpumalloc_add_allocator(mine)", "needs a HEADER"),
        ("mine.cmake", "gpumalloc_add_allocator(mine HEADER a.h)", "there is no HEADER a.h"),
        ("mine.cmake", "gpumalloc_add_allocator(mine HEADER a.h FLAG -g)", "what is 'FLAG;-g'?"),
        ("mine.cmake", "gpumalloc_add_allocator(mine HEADER a.h SOURCES b.cu)", "{home}/b.cu does"),
        ("mine.cmake", "gpumalloc_add_allocator(floor HEADER a.h)", "'floor' is already taken"),
    ],
)
def test_bad_input_is_named(project, name, text, message):
    if text is not None:
        (project.home / name).write_text(text)
    output = project.configure(succeeds=False, EXTRA_ALLOCATORS=name)
    assert message.format(home=project.home) in output


def test_names_are_checked_by_the_build(project):
    write_adapters(project.home / "a/mine.hpp", "first", "Second_One")
    write_adapters(project.home / "b/mine.hpp", "third")
    (project.home / "b/CMakeLists.txt").write_text("gpumalloc_add_allocator(b HEADER mine.hpp)")
    extra = "a/mine.hpp,b"

    project.configure(ALLOCATORS="second-one", EXTRA_ALLOCATORS=extra)
    assert project.units() == {"floor", "adapter_mine", "b"}
    project.check_names(succeeds=True)

    project.configure(ALLOCATORS="fourth", EXTRA_ALLOCATORS=extra)
    output = project.check_names(succeeds=False)
    assert re.search(r"no backend is named 'fourth'.*turnstile.*first, second-one, third", output)

    taken = {
        "SECOND-ONE": f"'Second_One' in {project.home}/a/mine.hpp",
        "twin": f"'Twin' in {project.home}/b/mine.hpp",
        "Bump_Debr": "the built-in backend 'bump-debr'",
        "cudaMalloc": "the built-in backend 'cuda-malloc'",
        "floor": "the built-in backend 'floor'",
        "All": "the command line",
        "none": "the results",
    }
    write_adapters(project.home / "b/mine.hpp", "Twin", *taken)
    project.configure(ALLOCATORS="floor", EXTRA_ALLOCATORS=extra)
    output = project.check_names(succeeds=False)
    for name, owner in taken.items():
        assert f"'{name}' in {project.home}/b/mine.hpp is already taken by {owner}" in output
    # A second try must not find the check done.
    project.check_names(succeeds=False)
