"""What merge and compare accept as a results file, and what they say of the rest."""

import gzip
import json
import random
from pathlib import Path

import pytest
from documents import document, phase, result

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests/samples/results-v1.json"
STORED = sorted([*ROOT.glob("tests/samples/results-v*.json"), *ROOT.glob("results/*.json.gz")])


def read_back(bench, content):
    Path("in.json").write_bytes(content.encode() if isinstance(content, str) else content)
    return bench("merge", "in.json", "--keep", "all", "--json", "-")


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_every_stored_file_opens_whole(bench, path):
    content = path.read_bytes()
    text = gzip.decompress(content) if path.suffix == ".gz" else content
    assert json.loads(read_back(bench, content).stdout) == json.loads(text)
    assert bench("compare", path, path, "--threshold", "0").returncode == 0


def test_a_file_comes_back_byte_for_byte(bench):
    assert read_back(bench, SAMPLE.read_bytes()).stdout == SAMPLE.read_text()


@pytest.mark.parametrize(
    "save",
    [
        lambda data: "\ufeff" + json.dumps(data),
        lambda data: json.dumps(data, indent="\t").replace("\n", "\r\n") + "\r\n\r\n",
        lambda data: json.dumps(data, sort_keys=True, indent=2),
        lambda data: json.dumps(data, separators=(" , ", " : ")),
        lambda data: gzip.compress(json.dumps(data).encode()),
    ],
    ids=["bom", "crlf", "sorted", "spaced", "gzip"],
)
def test_files_as_other_programs_save_them(bench, save):
    data = json.loads(SAMPLE.read_text())
    assert json.loads(read_back(bench, save(data)).stdout) == data


def test_what_this_build_does_not_know_is_kept(merge):
    odd = result("future", workload="sorting", mode="per-cluster", status="skipped")
    odd["params"] |= {"ratio": 0.5, "shape": [1, {"a": True}], "seed": 2**64 - 1}
    odd = {"before": {"run": 7, "text": 'a "b" \\ \\" \n {é} '}, **odd, "after": [[1, 2], None]}
    second = document(odd) | {"note": {"by": "me  too"}, "count": 3}
    second["runs"][0]["host"] = "node 7"
    merged, _ = merge(document(result()), second)
    assert merged["results"][1] == odd | {"run": 1}
    assert merged["runs"][1] == second["runs"][0]
    assert (merged["note"], merged["count"]) == (second["note"], 3)


def test_numbers_are_read_alike_across_the_edges_of_buffers(compare):
    draw = random.Random(1)
    samples = [[10 ** draw.uniform(-7, 7) for _ in range(5)] for _ in range(4000)]

    def file(shift):
        phases = [{"median_us": shift(own), "samples_us": own} for own in samples]
        return [result(time=each, params={"seed": seed}) for seed, each in enumerate(phases)]

    # Just at the slowest sample, and then just beyond it: only an exact range tells them apart.
    for factor, verdict in ((1, "unchanged"), (1 + 1e-15, "slower")):
        new = file(min)
        for each, own in zip(new, samples, strict=True):
            each["phases"]["alloc"] = phase(max(own) * factor)
        found, _ = compare(document(*file(min)), document(*new), options=["--threshold", "0"])
        assert found["devices"][0]["counts"][verdict] == len(samples)


def spoilt(old, new):
    text = json.dumps(document(result(time=phase(5, (4, 6), samples_us=[7, 8, 9]))))
    assert old in text
    return text.replace(old, new, 1)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "is empty"),
        ("[]", "is not a JSON object"),
        ("allocator,origin\n", "is not JSON in UTF-8 at line 1, column 1"),
        ('{"a": [[1,\n2, 3, x]]}', "at line 2, column 7"),
        ("{}".encode("utf-16"), "UTF-8"),
        ('{"grids": []}', "is not a results file"),
        (json.dumps(document()) * 2, "expected end of input"),
        (json.dumps(document()) + "\0\0", "zero byte"),
        (gzip.compress(SAMPLE.read_bytes())[:-20], "gzip data is damaged"),
        ('{"a":' + "[" * 100_000, "nested more than 64 deep"),
        ('{"results": [{"new": 1}], "runs": [], "schema": 2}', "schema 2, which is newer"),
        ('{"results": {"new": 1}, "runs": [3], "schema": 2}', "schema 2, which is newer"),
        ('{"schema": 1, "runs": [], "results": {}}', "results is not a list"),
        ('{"schema": 1, "runs": [3], "results": []}', "runs[0] is not an object"),
        (spoilt('"schema": 1', '"schema": "1"'), "schema is not the number 1"),
        (spoilt('"run": 0', '"run": 1'), "results[0] names run 1, which the file lacks"),
        (spoilt('"run": 0', '"run": -1'), "results[0].run is not a whole number"),
        (spoilt('"run": 0', '"run": 0, "run": 0'), "has the key 'run' twice"),
        (spoilt('"gpu"', '"tpu"'), "runs[0].executor is neither gpu nor cpu"),
        (spoilt('"mode"', '"mood"'), "results[0].mode is missing"),
        (spoilt('"median_us": 5', '"median_us": "5"'), "phases.alloc.median_us is not a number"),
        (spoilt('"median_us": 5', '"median_us": -5'), "median_us is negative"),
        (spoilt("[4, 6]", "[6, 4]"), "ci95_us is not two numbers"),
        *(
            (spoilt("[7, 8, 9]", samples), "is not JSON")
            for samples in ("[7, 8,]", "[07, 8]", "[7., 8]", "[7 8, 9]", "[7,, 8]", "[1e999, 8]")
        ),
    ],
    ids=lambda value: repr(value)[:40],
)
def test_a_bad_file_is_refused_with_its_name_and_the_cause(bench, content, cause):
    for done in (read_back(bench, content), bench("compare", SAMPLE, "in.json")):
        assert (done.returncode, done.stdout) == (2, "")
        assert done.stderr.startswith("gpumalloc-bench: in.json: ")
        assert cause in done.stderr
        assert done.stderr.count("\n") == 1


def test_a_file_cut_anywhere_is_refused(bench):
    whole = SAMPLE.read_bytes().rstrip()
    for length in random.Random(1).sample(range(1, len(whole)), 40):
        done = read_back(bench, whole[:length])
        assert done.returncode == 2
        assert "is cut short" in done.stderr


def test_paths_that_are_no_files(bench):
    assert "absent.json: No such file" in bench("compare", SAMPLE, "absent.json").stderr
    assert ".: Is a directory" in bench("compare", ".", SAMPLE).stderr


def test_a_path_stays_as_typed(bench):
    for name in ("[a,b]", "-x"):
        Path(name).write_bytes(SAMPLE.read_bytes())
    assert bench("compare", "[a,b]", "--", "-x").returncode == 0
