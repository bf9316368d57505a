"""Includes point down the tables of docs/internals/architecture.md, and spare the backends."""

import re
import subprocess
from pathlib import Path

import pytest
from built import CXX

ROOT = Path(__file__).parents[2]
DRIVER = "apps/gpumalloc-bench/"
SUFFIXES = {".cpp", ".hpp", ".cu", ".cuh", ".h"}


def depths_under(heading, base):
    """Each folder of the section's table, with the number of its row."""
    page = (ROOT / "docs/internals/architecture.md").read_text(encoding="utf-8")
    section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
    rows = re.findall(r"^\| (`.*?) \|", section, re.M)
    return {
        base + name: depth for depth, row in enumerate(rows) for name in re.findall(r"`(.+?)`", row)
    }


def sources_in(folder):
    paths = (ROOT / folder).rglob("*")
    return [path.relative_to(ROOT).as_posix() for path in paths if path.suffix in SUFFIXES]


def layer_of(path, depths):
    """The innermost folder that has a row, if any has."""
    return max((folder for folder in depths if path.startswith(folder)), key=len, default=None)


@pytest.mark.parametrize(("heading", "base"), [("Layers", ""), ("The driver", DRIVER)])
def test_no_include_points_up(heading, base):
    depths = depths_under(heading, base)
    edges = [
        (path, included, depths[layer_of(path, depths)] - depths[layer_of(included, depths)])
        for path in {path for folder in depths for path in sources_in(folder)}
        for included in re.findall(r'#include ["<](.+)[">]', (ROOT / path).read_text("utf-8"))
        if layer_of(included, depths)
    ]
    assert any(rise < 0 for *_, rise in edges)
    assert sorted((path, included) for path, included, rise in edges if rise > 0) == []


def test_every_folder_with_sources_has_a_row():
    depths = depths_under("Layers", "")
    tops = [
        path.name
        for path in ROOT.iterdir()
        if (path / "CMakeLists.txt").exists() or path.name in ("apps", "examples")
    ]
    sources = [path for top in tops if top != "tests" for path in sources_in(top)]
    assert any(path.endswith(".cu") for path in sources)
    assert [path for path in sources if not layer_of(path, depths)] == []


def test_every_folder_of_the_driver_has_a_row():
    folders = {f"{DRIVER}{path.name}/" for path in (ROOT / DRIVER).iterdir() if path.is_dir()}
    assert folders == depths_under("The driver", DRIVER).keys()


def test_a_backend_reads_no_header_of_the_host_s_side():
    """An edit to one would recompile every backend."""
    workloads = sorted(ROOT.glob("workloads/*/kernels.hpp"))
    headers = [ROOT / "bench/adapter/unit.hpp", ROOT / "conformance/kernels.hpp", *workloads]
    compiler = [*CXX, "-std=c++20", f"-I{ROOT}", "-MM"]
    read = subprocess.run([*compiler, *headers], capture_output=True, text=True, check=True).stdout
    assert workloads
    assert "bench/binding.hpp" in read
    assert re.findall(r"bench/(?:options|registry|trial|rounds|metrics)\.hpp", read) == []
