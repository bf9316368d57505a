import gzip
import json

import pytest

from made_up import METRICS, document, latency, metric, record, write
from plots import cli
from plots.load import InputError, read_results
from timings import floor_times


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
    with pytest.raises(InputError, match="not gzip, or cut short"):
        read_results([path])


@pytest.mark.parametrize(("name", "pack"), [("r.json.gz", bytes), ("r.json", gzip.compress)])
def test_the_contents_tell_gzip_from_text_whatever_the_name(tmp_path, name, pack):
    (tmp_path / name).write_bytes(pack(one_record(time=30)))
    (case,) = read_results([tmp_path / name]).cases
    assert case.warm_us == 30


def format_2(records, metrics=METRICS):
    return json.dumps(document(records, metrics=metrics)).encode()


BAD_FILES = [
    (None, "No such file"),
    (b"", "is empty"),
    (one_record()[:200], "cut short"),
    (b"allocator,status\nbump,ok\n", "not JSON"),
    (b"\x89PNG\r\n", "not JSON"),
    (b"[" * 100_000, "not JSON"),
    (b"[1, 2]", "not a results file"),
    (b'{"grids": []}', "not a results file"),
    (b'{"schema": 3}', "schema 3 is newer"),
    (b'{"schema": 1, "runs": []}', "missing required field `results`"),
    (json.dumps(document([])).encode(), "holds no results"),
    (json.dumps(document([7])).encode(), "`object`, got `int` - at `$.results[0]`"),
    (json.dumps(document([record()], [{}])).encode(), "field `executor` - at `$.runs[0]`"),
    (one_record(series={"epoch": [1, "2"]}), "got `str` - at `$.results[0].series[...][1]`"),
    (one_record(inputs={"size": {}}), "field `path` - at `$.results[0].inputs[...]`"),
    (one_record(run=1), "names run 1"),
    (one_record(run=-1), "names run -1"),
    (one_record(status=None), "field `status` - at `$.results[0]`"),
    (one_record(fallback="3"), "`int`, got `str` - at `$.results[0].fallback`"),
    (one_record(adapter={"revision": 7}), "`str`, got `int` - at `$.results[0].adapter.revision`"),
    (one_record(metrics={"a": 1, "b": "3"}), "got `str` - at `$.results[0].metrics[...]`"),
    (one_record(phases={"alloc": {"requests_per_s": -1}}), "[0].phases[...].requests_per_s"),
    (
        one_record(phases={"alloc": {"cold_us": 1e-9}}),
        "picosecond - at `$.results[0].phases[...]`",
    ),
    *(
        (one_record(phases={"alloc": {"median_us": time}}), "results[0].phases[...].median_us")
        for time in ("9.3", -1, True, float("nan"), float("inf"))
    ),
    (format_2([record()], {"m": metric("ms", "m")}), "'ms' - at `$.metrics[...].unit`"),
    (
        format_2([record("floor"), record("floor", id=0), record(floor=0)]),
        "several results have the id 0",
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


def test_a_case_has_the_floor_that_it_names_and_no_other(cases):
    records = [record(floor=70), record("floor", 3, id=70), record("floor", 6), record()]
    assert floor_times(cases([*records, record(floor=99)], metrics={})) == [3, None, None]


def test_an_id_holds_only_within_its_file(tmp_path):
    paths = [
        write(tmp_path, [record("floor", 3), record(floor=0)], name="a", metrics={}),
        write(tmp_path, [record("floor", 6), record(floor=0)], name="b", metrics={}),
        write(tmp_path, [record(id=1, floor=0)], name="c", metrics={}),
        write(tmp_path, [record("floor", 9), record()], name="old"),
    ]
    assert floor_times(read_results(paths).cases) == [3, 6, None, 9]


def test_a_case_is_profiled_if_it_says_so_whatever_its_message(cases):
    found = cases([record(profiled=True), record(message="profiled: no")], metrics={})
    assert [case.profiled for case in found] == [True, False]


def test_a_metric_s_unit_is_the_declared_one_whatever_its_name(cases):
    units = {"a_us": "ns", "b_ns": "s", "c_s": "us", "d_ns": "bytes"}
    declared = {name: metric(unit, name) for name, unit in units.items()}
    (case,) = cases([record(metrics=dict.fromkeys([*units, "other"], 2))], metrics=declared)
    assert case.metrics == pytest.approx({"a_us": 0.002, "b_ns": 2e6, "c_s": 2, "d_ns": 2})


def test_files_that_disagree_on_a_unit_are_refused(tmp_path):
    old = write(tmp_path, [latency()], name="old")
    new = write(tmp_path, [latency()], metrics={"alloc_p99_ns": metric("bytes", "p99")})
    with pytest.raises(InputError, match=r"results.json: alloc_p99_ns is in bytes, but .* in ns"):
        read_results([new, old])


def test_unknown_keys_and_nulls_are_passed_over(tmp_path):
    phases = {"alloc": {"median_us": 4, "local_bytes": 16, "new": [1]}}
    made = document(
        [record(phases=phases, new={}, message=None)],
        metrics={"m": METRICS["hit_rate"] | {"new": 1}},
    )
    (tmp_path / "r").write_text(json.dumps(made | {"new": 1}))
    (case,) = read_results([tmp_path / "r"]).cases
    assert (case.warm_us, case.message) == (4, "")
