import gzip
import json

import pytest

from made_up import document, record
from plots import cli
from plots.reader import ResultsError, read_results


def test_time_is_the_sum_of_the_phases_without_drain(cases):
    phases = {
        "alloc": {"median_us": 9.25, "cold_us": 4000.0},
        "free": {"median_us": 5.5, "cold_us": 7.0},
        "drain": {"median_us": 1000.0},
    }
    (case,) = cases([record(phases=phases)])
    assert (case.warm_us, case.cold_us) == (14.75, 4007.0)


def test_a_cold_time_that_one_phase_lacks_is_absent_not_partial(cases):
    phases = {"alloc": {"median_us": 9}, "free": {"median_us": 5, "cold_us": 7}}
    (case,) = cases([record(phases=phases)])
    assert (case.warm_us, case.cold_us) == (14, None)


def test_the_rate_is_all_the_requests_over_all_the_time(cases):
    phases = {
        "alloc": {"median_us": 9, "requests_per_s": 1e8},
        "free": {"median_us": 1, "requests_per_s": 9e8},
        "drain": {"median_us": 1000},
    }
    partial = phases | {"free": {"median_us": 1}}
    rates = [case.requests_per_s for case in cases([record(phases=p) for p in (phases, partial)])]
    assert rates == [1.8e8, None]


@pytest.mark.parametrize(
    "status", ["exhausted", "unsupported", "timeout", "crashed", "corrupt", "leaked"]
)
def test_only_an_ok_case_has_a_time(cases, status):
    (case,) = cases([record(status=status)])
    assert (case.status, case.warm_us, case.cold_us) == (status, None, None)


@pytest.mark.parametrize("phases", [{}, {"alloc": {"median_us": 0}}, {"drain": {"median_us": 3}}])
def test_no_time_is_never_zero(cases, phases):
    (case,) = cases([record(phases=phases)])
    assert case.warm_us is None


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "utf-16-be"])
def test_a_file_saved_on_windows_reads_the_same(tmp_path, encoding):
    path = tmp_path / "results.json"
    content = json.dumps(document([record("tête", 30)]), indent=1, ensure_ascii=False)
    path.write_bytes(content.replace("\n", "\r\n").encode(encoding))
    (case,) = read_results([path]).cases
    assert (case.backend.name, case.warm_us) == ("tête", 30)


def one_record(**changes):
    return json.dumps(document([record(**changes)])).encode()


def test_a_gzipped_file_reads_the_same_unless_it_is_cut_short(tmp_path):
    path = tmp_path / "results.json.gz"
    packed = gzip.compress(json.dumps(document([record("bump", 30)])).encode())
    path.write_bytes(packed)
    (case,) = read_results([path]).cases
    assert (case.backend.name, case.warm_us) == ("bump", 30)
    path.write_bytes(packed[:-20])
    with pytest.raises(ResultsError, match="not gzip, or cut short"):
        read_results([path])


@pytest.mark.parametrize(("name", "pack"), [("r.json.gz", bytes), ("r.json", gzip.compress)])
def test_the_contents_tell_gzip_from_text_whatever_the_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(one_record(time=30)))
    (case,) = read_results([tmp_path / name]).cases
    assert case.warm_us == 30


BAD_FILES = [
    (None, "No such file"),
    (b"", "is empty"),
    (one_record()[:200], "cut short"),
    (b"allocator,status\nbump,ok\n", "not JSON"),
    (b"\x89PNG\r\n", "not JSON"),
    (b"[" * 100_000, "not JSON"),
    (b"[1, 2]", "not a results file"),
    (b'{"grids": []}', "not a results file"),
    (b'{"schema": 2}', "schema 2 is newer"),
    (b'{"schema": 1, "runs": []}', "has no results"),
    (json.dumps(document([])).encode(), "holds no results"),
    (json.dumps(document([7])).encode(), "results[0] is not an object"),
    (json.dumps(document([record()], [{}])).encode(), "runs[0] has no executor"),
    (one_record(series={"epoch": [1, "2"]}), "epoch in results[0].series is not a list of numbers"),
    (one_record(inputs={"size": {}}), "results[0].inputs.size has no path"),
    (one_record(run=1), "names run 1"),
    (one_record(run=-1), "names run -1"),
    (one_record(status=None), "results[0] has no status"),
    (one_record(fallback="3"), "fallback in results[0] is not a whole number"),
    (one_record(adapter={"revision": 7}), "revision in results[0].adapter is not text"),
    (one_record(metrics={"round_trip_us": "3"}), "round_trip_us in results[0].metrics"),
    (one_record(phases={"alloc": {"requests_per_s": -1}}), "requests_per_s in results[0]"),
    *(
        (one_record(phases={"alloc": {"median_us": time}}), "median_us in results[0].phases.alloc")
        for time in ("9.3", -1, True, float("nan"), float("inf"))
    ),
]


@pytest.mark.parametrize(("content", "cause"), BAD_FILES, ids=[cause for _, cause in BAD_FILES])
def test_a_bad_file_gets_one_line_and_exit_2(tmp_path, capsys, content, cause):
    path = tmp_path / "bad.json"
    if content is not None:
        path.write_bytes(content)
    assert cli.main([str(path), "-o", str(tmp_path / "figures")]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert str(path) in line
    assert cause in line
    assert not (tmp_path / "figures").exists()
