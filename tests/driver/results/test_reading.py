"""What merge and compare accept as a results file, and what they say of the rest."""

import gzip
import json
import random
from pathlib import Path

import pytest
from documents import as_format_1, document, phase, result

ROOT = Path(__file__).parents[3]
SAMPLE = ROOT / "tests/samples/results-v2.json"
STORED = [
    *sorted(ROOT.glob("tests/samples/results-v*.json")),
    *sorted(ROOT.glob("results/*.json*")),
]


def read_back(bench, content):
    Path("in.json").write_bytes(content.encode() if isinstance(content, str) else content)
    return bench("merge", "in.json", "--keep", "all", "--json", "-")


@pytest.mark.parametrize("path", STORED, ids=lambda path: path.name)
def test_every_stored_file_opens_whole(bench, path):
    stored = path.read_bytes()
    before = json.loads(gzip.decompress(stored) if path.suffix == ".gz" else stored)
    after = json.loads(read_back(bench, stored).stdout)
    assert (as_format_1(after) if before["schema"] == 1 else after) == before
    floors = {each["id"]: each["phases"] for each in after["results"]}
    for each in after["results"]:
        assert each["metrics"].keys() <= after["metrics"].keys()
        for name, own in each["phases"].items():
            if "floor_ratio" in own:
                floor = floors[each.get("floor", each["id"])][name]
                assert own["floor_ratio"] == pytest.approx(own["median_us"] / floor["median_us"])
    compared = bench("compare", path, path, "--threshold", "0")
    assert compared.returncode in (0, 1)
    assert "slower" not in compared.stderr


def test_a_file_comes_back_byte_for_byte(bench):
    assert read_back(bench, SAMPLE.read_bytes()).stdout == SAMPLE.read_text()


def test_results_keep_their_floors_when_another_tool_reorders_or_drops_some(merge):
    data = json.loads(SAMPLE.read_text())
    dropped = data["results"].pop(0)
    data["results"].reverse()

    def floors(file):
        medians = {each["id"]: each["phases"].get("alloc") for each in file["results"]}
        return {
            each["metrics"]["wall_s"]: medians.get(each.get("floor")) for each in file["results"]
        }

    assert dropped["allocator"] == "floor"
    assert any(floors(data).values())
    assert floors(merge(data)[0]) == floors(data)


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
    assert merged["results"][1] == odd | {"run": 1, "id": 1}
    assert merged["runs"][1] == second["runs"][0]
    assert (merged["note"], merged["count"]) == (second["note"], 3)


def test_numbers_are_read_alike_across_the_edges_of_buffers(compare):
    draw = random.Random(1)
    samples = [[10 ** draw.uniform(-7, 7) for _ in range(5)] for _ in range(4000)]

    def file(shift):
        phases = [phase(shift(own), (min(own), max(own))) for own in samples]
        return [result(time=each, params={"seed": seed}) for seed, each in enumerate(phases)]

    # Just at the slowest sample, and then just beyond it: only an exact range tells them apart.
    for factor, verdict in ((1, "unclear"), (1 + 1e-15, "slower")):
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
        ('{"a": [1.5, 2.5, 3.5 4]}', "at line 1, column 22: unexpected number"),
        ("{}".encode("utf-16"), "UTF-8"),
        ('{"grids": []}', "is not a results file"),
        (json.dumps(document()) * 2, "expected end of input"),
        (json.dumps(document()) + "\0\0", "zero byte"),
        (gzip.compress(SAMPLE.read_bytes())[:-20], "gzip data is damaged"),
        ('{"a":' + "[" * 100_000, "nested more than 64 deep"),
        ('{"results": [{"new": 1}], "runs": [], "schema": 3}', "schema 3, which is newer"),
        ('{"results": {"new": 1}, "runs": [3], "schema": 3}', "schema 3, which is newer"),
        ('{"schema": 1, "runs": [], "results": {}}', "results is not a list"),
        ('{"schema": 1, "runs": [3], "results": []}', "runs[0] is not an object"),
        (spoilt('"schema": 1', '"schema": "1"'), "schema is not a number from 1 to 2"),
        (spoilt('"run": 0', '"run": 1'), "results[0] names run 1, which the file lacks"),
        (spoilt('"run": 0', '"run": -1'), "results[0].run is not a whole number"),
        (spoilt('"run": 0', '"run": 0, "run": 0'), "has the key 'run' twice"),
        (spoilt('"gpu"', '"tpu"'), "runs[0].executor is none of gpu, cpu"),
        (spoilt('"mode"', '"mood"'), "results[0].mode is missing"),
        (spoilt('"median_us": 5', '"median_us": "5"'), "phases.alloc.median_us is not a number"),
        (spoilt('"median_us": 5', '"median_us": -5'), "median_us is negative"),
        (SAMPLE.read_text().replace('"id":1,', '"id":0,'), "the id of several results"),
        (SAMPLE.read_text().replace('"unit":"us"', '"unit":"ms"'), "init_us.unit is none of"),
        (spoilt("[4, 6]", "[6, 4]"), "ci95_us is not two numbers"),
        *(
            (spoilt("[7, 8, 9]", samples), "is not JSON")
            for samples in ("[7, 8,]", "[07, 8]", "[7., 8]", "[7 8, 9]", "[7,, 8]", "[1e999, 8]")
        ),
        *(
            (spoilt("[7, 8, 9]", f"[6.5, {samples}]"), "is not JSON")
            for samples in ("7.5,", "07.5, 8.5", "7.e1, 8.5", "7.5e, 8.5", "1.0e999, 8.5")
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
