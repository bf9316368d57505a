"""Several files, --only, --baseline, --label, --format, and the sample of a large sweep."""

import pytest

from drawn import assert_legible, draw, lines, wording
from made_up import A100, CHURN, H100, external, from_file, graph, grid, record, write
from plots import cli, labels, output
from plots.figures.charts import charts_of
from plots.load import read_results
from plots.select import select
from plots.settings import value_order
from timings import times_by_backend

pytestmark = pytest.mark.usefixtures("_theme")

TIMES = "\N{MULTIPLICATION SIGN}"
SETTINGS = [
    *(("alloc-free", {"size": size}) for size in ("64", "4096", "16-4096")),
    ("churn", CHURN | {"threads": 1 << 20, "heap": 3 << 29}),
]
GRID = grid(["cuda-malloc", "bump-debr", "turnstile"], ["per-thread", "per-warp"], SETTINGS)


@pytest.fixture
def plot(tmp_path, capsys):
    """The exit code, the names of the files written, and standard error."""

    def run(*arguments):
        status = cli.main([*map(str, arguments), "-o", str(tmp_path / "out")])
        return status, sorted(path.name for path in tmp_path.glob("out/*")), capsys.readouterr().err

    return run


def test_each_file_s_cases_keep_their_own_device_and_floor(tmp_path):
    paths = [
        write(tmp_path, [record("floor", 3), record(time=30)], [H100], "gpu.json"),
        write(tmp_path, [], [H100], "empty.json"),
        write(tmp_path, [record("floor", 6), record(time=60)], [A100], "other.json"),
        write(tmp_path, [record("bump", 9)], [H100], "more.json"),
    ]
    chosen = select(read_results([*paths, tmp_path / "." / "gpu.json"]), [], None, [])
    made = {chart.name: [times_by_backend(chart.panels[-1])] for chart in charts_of(chosen.cases)}
    assert made["comparison_NVIDIA-H100-80GB-HBM3"] == [{"ouroboros": 30, "bump": 9, "floor": 3}]
    assert made["comparison_NVIDIA-A100"] == [{"ouroboros": 60, "floor": 6}]


def test_the_bad_one_of_several_files_is_named(tmp_path, plot):
    status, written, said = plot(write(tmp_path, [record()]), tmp_path / "absent.json")
    assert (status, written) == (2, [])
    assert "absent.json: No such file" in said


@pytest.mark.parametrize(
    ("only", "cases_kept", "floors_kept"),
    [
        (["turnstile"], 8, 4),
        (["cudaMalloc,bump+debr"], 16, 4),
        (["turnstile,churn", "Per_Warp"], 1, 1),
        (["allocator=turnstile", "size=4k,16-4KiB"], 4, 2),
        (["threads=100k"], 18, 3),
        (["threads=2^20,heap=1.5GiB"], 6, 1),
        (["iterations=32"], 6, 1),
        (["floor"], 0, 4),
        (["gpu,comparison"], 24, 4),
    ],
)
def test_only_keeps_what_is_named_and_its_floors(cases, only, cases_kept, floors_kept):
    floors = [case.is_floor for case in cases(GRID, only=only)]
    assert (floors.count(False), floors.count(True)) == (cases_kept, floors_kept)


def test_only_takes_an_input_file_by_its_name(cases):
    records = [graph(), from_file(graph(time=2), "graph", "data/web.txt")]
    assert [case.index for case in cases(records, only=["graph=web.txt"])] == [1]


def test_only_and_format_choose_the_files(tmp_path, plot):
    done = plot(write(tmp_path, GRID), "--only", "size", "--format", "SVG,html")
    assert done == (0, ["index.html", "size.svg"], "")


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (
            "--only turnstyle",
            "no backend, workload, mode or figure 'turnstyle'; the nearest is 'turnstile'",
        ),
        ("--only sise=64", "no parameter 'sise'; the nearest is 'size'"),
        ("--only size=164096", "no size '164096'"),
        ("--only churn,size=4096", "no case has all of these"),
        ("--only turnstile,", "figure ''"),
        ("--baseline scatter", "no backend 'scatter'"),
        ("--label turnstile", "is not NAME=TEXT"),
        ("--label other.json=x", "no backend or file 'other.json'"),
        ("--label turnstile=cuda-malloc", "two backends would be called 'cuda-malloc'"),
    ],
)
def test_a_bad_choice_gets_one_line_and_exit_2(tmp_path, plot, options, cause):
    status, written, said = plot(write(tmp_path, GRID), *options.split())
    (line,) = said.splitlines()
    assert (status, written) == (2, [])
    assert options.split()[0] in line
    assert cause in line


def test_files_that_are_replaced_are_kept(tmp_path, plot):
    (tmp_path / "out").mkdir()
    (tmp_path / "out/index.html").write_text("my page")
    arguments = (write(tmp_path, [record()]), "--only", "figure=comparison", "--format", "html")
    status, names, said = plot(*arguments)
    assert (status, names) == (0, ["earlier.~1~", "index.html"])
    assert (tmp_path / "out/earlier.~1~/index.html").read_text() == "my page"
    assert "earlier.~1~" in said
    assert plot(*arguments) == (0, names, "")


@pytest.mark.parametrize("only", ["size=4,096", "threads=1,048,576", "threads=100.000"])
def test_only_refuses_thousands_separators(tmp_path, plot, only):
    status, _, said = plot(write(tmp_path, GRID), "--only", only)
    assert status == 2
    assert f"write '{only.partition('=')[2]}' without thousands separators" in said


def test_decimals_are_ordered_named_and_chosen_as_numbers(cases):
    assert sorted([99.9, 99, 7.5, 50], key=value_order) == [7.5, 50, 99, 99.9]
    assert labels.field("fill", 99.9) == "99.9% full"
    made = [record(params={"fill": fill, "heap": 7730941132}) for fill in (99, 99.9)]
    (chosen,) = cases(made, only=["fill=99.9", "heap=7.2GiB"])
    assert chosen.params["fill"] == 99.9


def test_a_baseline_gives_ratios_and_none_where_it_failed(charts):
    records = [
        record(name, time, params={"size": size})
        for size, own in (("16", (30, 60)), ("64", (90, 45)), ("256", (9, 9)))
        for name, time in zip(("bump", "turnstile"), own, strict=True)
    ]
    records[4]["status"] = "exhausted"
    made = charts(records, only=["turnstile"], baseline="bump")
    figure = draw(made["size"])
    assert lines(figure.axes[0]) == {"bump": [[1, 1, None]], "turnstile": [[2, 0.5, None]]}
    assert "B:\N{NO-BREAK SPACE}no baseline" in " ".join(wording(figure))
    said = set(wording(draw(made["comparison"])))
    assert {f"60 µs (2{TIMES})", f"45 µs (0.5{TIMES})", "9 µs"} <= said
    for chart in made.values():
        assert_legible(chart)


def test_a_label_renames_a_backend_but_keeps_its_look_and_its_marks(charts):
    records = [record(), record("theirs", **external("v1"))]
    plain = charts(records)["comparison"]
    chart = charts(records, labels=["ouroboros=$x^2$ = [4]", "theirs=Ours"])["comparison"]
    assert {"$x^2$ = [4]*", "Ours§"} <= set(wording(draw(chart)))
    assert list(chart.looks.values()) == list(plain.looks.values())


def test_labelled_files_stand_side_by_side(tmp_path, plot):
    old = write(tmp_path, [record("turnstile", 30)], name="old.json")
    new = write(tmp_path, [record("turnstile", 15)], name="new.json")
    tags = [f"{old}=before", f"{new}=after"]
    chosen = select(read_results([old, new]), [], "turnstile (before)", tags)
    chart = charts_of(chosen.cases, chosen.baseline)[0]
    assert [chart.label(each) for each in chart.backends] == [
        "turnstile (before)",
        "turnstile (after)",
    ]
    assert len(set(chart.looks.values())) == 2
    assert f"15 µs (0.5{TIMES})" in wording(draw(chart))
    status, _, said = plot(old, new, *(f"--label={each}" for each in tags), "--baseline=turnstile")
    assert status == 2
    assert "may mean 'turnstile (after)' or 'turnstile (before)'" in said


def test_devices_and_kinds_take_turns_within_the_limit(tmp_path, plot, monkeypatch):
    monkeypatch.setattr(output, "MOST_PANELS", 20)
    monkeypatch.setattr(output, "SAMPLE_PANELS", 20)
    records = [record(params={"seed": seed, "heap": heap}) for seed in range(4) for heap in (1, 2)]
    results = write(tmp_path, records + [each | {"run": 1} for each in records], [H100, A100])
    _, written, _ = plot(results, "--format", "svg", "--only", "figure=comparison")
    assert [name.split("_")[1] for name in written] == ["NVIDIA-A100", "NVIDIA-H100-80GB-HBM3"]


def test_all_figures_are_drawn_within_the_limit(tmp_path, plot, monkeypatch):
    monkeypatch.setattr(output, "SAMPLE_PANELS", 1)
    results = write(tmp_path, [record(), record("bump")])
    assert plot(results, "--format", "svg") == (0, ["cold-warm.svg", "comparison.svg"], "")


def test_figures_that_are_left_out_are_counted_aloud(tmp_path, plot, monkeypatch):
    monkeypatch.setattr(output, "MOST_PANELS", 1)
    monkeypatch.setattr(output, "SAMPLE_PANELS", 1)
    results = write(tmp_path, [record(), record("bump")])
    _, written, said = plot(results, "--format", "svg,html")
    assert written == ["comparison.svg", "index.html"]
    assert "1 of 2 figures are drawn" in said
    assert "1 of 2 figures are drawn" in (tmp_path / "out/index.html").read_text()
    assert plot(results, "--format", "svg", "--all-figures") == (0, ["cold-warm.svg", *written], "")


def test_drawing_nothing_is_no_success(tmp_path, plot):
    results = write(tmp_path, [record()])
    said = "plot.py: These cases make no figure named size.\n"
    assert plot(results, "--only", "figure=size", "--format", "pdf") == (1, [], said)
    assert plot(results, "--only", "figure=size") == (1, ["index.html"], said)


def test_a_figure_that_only_repeats_a_line_is_drawn_when_asked_for(tmp_path, plot):
    results = write(tmp_path, [record(params={"size": size}) for size in ("16", "64")])
    assert plot(results, "--format", "svg")[1] == ["size.svg"]
    asked = plot(results, "--format", "svg", "--only", "figure=size,comparison")
    assert asked[1] == ["comparison.svg", "size.svg"]
