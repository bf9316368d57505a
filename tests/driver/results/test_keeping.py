"""No command destroys a file, and a name that ends in .gz is gzipped."""

import gzip
import json
from pathlib import Path

import pytest
from documents import as_format_1, document, result

SMALL = "--executor cpu -a bump -t 64 --heap 16M --samples 2"
COMMANDS = [f"run {SMALL}", f"sweep s.json {SMALL}", "merge a.json", "compare a.json a.json"]
OUTPUTS = [(command, flag) for command in COMMANDS for flag in ("--json", "--csv", "--md")]
OUTPUTS.append(("list", "--json"))


@pytest.fixture(autouse=True)
def _inputs(bench):
    Path("s.json").write_text('{"grids": [{}]}')
    bench(*SMALL.split(), "--json", "a.json")


def kept():
    return sorted(path.name for path in Path().glob("*~"))


@pytest.mark.parametrize(("command", "flag"), OUTPUTS)
def test_the_earlier_file_is_kept_and_named(bench, command, flag):
    Path("out").write_text("a sweep's definition")
    Path("out.~1~").write_text("older")
    done = bench(*command.split(), flag, "out")
    assert done.returncode == 0
    assert f"the earlier 'out' is kept as '{Path.cwd()}/out.~2~'" in done.stderr
    assert [Path(name).read_text() for name in kept()] == ["older", "a sweep's definition"]
    assert "bump" in Path("out").read_text()


@pytest.mark.parametrize(("command", "flag"), OUTPUTS)
def test_a_name_that_ends_in_gz_is_gzipped(bench, command, flag):
    assert bench(*command.split(), flag, "out.gz").returncode == 0
    text = gzip.decompress(Path("out.gz").read_bytes()).decode()
    assert "bump" in (str(json.loads(text)) if flag == "--json" else text)
    assert not kept()


def test_a_large_document_is_gzipped_whole(bench):
    results = [result(f"n{index * 7919}", index + 0.5) for index in range(20_000)]
    Path("a.json").write_text(json.dumps(document(*results)))
    assert bench("merge", "a.json", "--json", "out.json.gz").returncode == 0
    merged = json.loads(gzip.decompress(Path("out.json.gz").read_bytes()))
    assert as_format_1(merged)["results"] == results


def test_an_empty_file_or_the_same_contents_need_no_keeping(bench):
    Path("out").touch()
    for _ in range(2):
        assert bench("merge", "a.json", "--json", "out", "--quiet").stderr == ""
    assert not kept()
