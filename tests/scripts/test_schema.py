"""The schema, the results that are shipped, the driver and the plots agree with one another."""

import json
import subprocess
from pathlib import Path

import jsonschema
import pytest

from plots.charts import charts_of
from plots.partners import linked
from plots.reader import read_results

ROOT = Path(__file__).parents[2]
SAMPLE = ROOT / "tests" / "samples" / "results-v1.json"
PUBLISHED = [
    path
    for path in sorted((ROOT / "results").glob("*.json"))
    if "results" in json.loads(path.read_bytes())
]


def validate(document):
    jsonschema.validate(document, json.loads((ROOT / "docs" / "results.schema.json").read_bytes()))


def check(path):
    document = json.loads(path.read_bytes())
    validate(document)
    charts = charts_of(linked(read_results([path]).cases))
    drawn = {case.index for chart in charts for case in chart.cases}
    assert drawn >= {
        index
        for index, each in enumerate(document["results"])
        if each["allocator"] != "floor" and each["status"] != "unsupported"
    }


@pytest.mark.parametrize("path", [SAMPLE, *PUBLISHED], ids=lambda path: path.name)
def test_shipped_results_are_valid(path):
    check(path)


def test_the_schema_rejects_an_unknown_status():
    document = json.loads(SAMPLE.read_bytes())
    document["results"][0]["status"] = "fine"
    with pytest.raises(jsonschema.ValidationError):
        validate(document)


def test_a_fresh_sweep_is_valid(tmp_path, driver):
    path = tmp_path / "fresh.json"
    sweep = SAMPLE.with_name("sweep-v1.json")
    subprocess.run([driver, "sweep", sweep, "--json", path], check=True, timeout=300)
    document = json.loads(path.read_bytes())
    validate(document)
    assert all("effort" in result for result in document["results"])


def test_fresh_results_are_valid(tmp_path, driver):
    path = tmp_path / "fresh.json"
    command = [driver, "--executor", "cpu", "-t", "256", "--samples", "6", "--json", path]
    subprocess.run(command, check=True, timeout=300)
    check(path)
    cases = read_results([path]).cases
    assert all(case.warm_us and case.device.executor == "cpu" for case in cases)
