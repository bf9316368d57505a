"""Includes point down the tables of docs/architecture.md."""

import re
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
DRIVER = "apps/gpumalloc-bench/"


def rows_under(heading):
    """The folders in each row of the section's table."""
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    section = page.split(f"## {heading}\n")[1].split("\n## ")[0]
    return [re.findall(r"`(.+?)`", cell) for cell in re.findall(r"^\| (`.*?) \|", section, re.M)]


def layers(heading, base):
    """Each folder just below `base`, with the first row that it is in."""
    found = {}
    for depth, row in enumerate(rows_under(heading)):
        for folder in row:
            found.setdefault(base + folder.split("/")[0] + "/", depth)
    return found


@pytest.mark.parametrize(("heading", "base"), [("Layers", ""), ("The driver", DRIVER)])
def test_no_include_points_up(heading, base):
    depths = layers(heading, base)
    edges = [
        (path.relative_to(ROOT).as_posix(), included, depth - depths[other])
        for folder, depth in depths.items()
        for path in (ROOT / folder).rglob("*.[ch]pp")
        for included in re.findall(r'#include "(.+)"', path.read_text(encoding="utf-8"))
        for other in depths
        if included.startswith(other)
    ]
    assert any(rise < 0 for *_, rise in edges)
    assert [(path, included) for path, included, rise in edges if rise > 0] == []


def test_every_folder_of_the_driver_has_a_row():
    folders = {f"{DRIVER}{path.name}/" for path in (ROOT / DRIVER).iterdir() if path.is_dir()}
    assert folders == layers("The driver", DRIVER).keys()
