"""The PDF figures fit a paper's column, and lose nothing on the way."""

from io import BytesIO

import pytest
from pypdf import PdfReader

import made_up
from drawn import assert_figure_is_legible, marked, texts, wording
from made_up import churn, grid, record, split
from plots.draw import render, theme

POINTS = 72
LONG_NAMES = ["ouroboros-chunk-va", "turnstile", "x" * 100]
SPLITS = [
    churn(time=manager + collector, mode="async", params=split(manager, collector))
    for manager in (2, 4, 8, 16)
    for collector in (2, 4, 8, 16)
]
SIZES = [*(str(16 << step) for step in range(3)), *(f"4-{8 << step}" for step in range(11))]


def pages(chart):
    return list(render.column_pages(chart))


@pytest.fixture(autouse=True)
def _column_theme():
    with theme.applied(is_column=True):
        yield


@pytest.mark.parametrize(
    "records",
    [
        made_up.every_workload(),
        grid(LONG_NAMES, ["per-thread"], [("alloc-free", {"size": size}) for size in SIZES]),
        [churn(), *SPLITS, made_up.callback(1), made_up.callback(32)],
        [record(), record(mode="async", params={"lanes": 1})],
    ],
    ids=["workloads", "long names and mixed sizes", "service", "vacant panels"],
)
def test_every_page_fits_and_can_be_read(charts, records):
    for chart in {chart.kind: chart for chart in charts(records).values()}.values():
        for page in pages(chart):
            width, height = page.get_size_inches()
            assert width == 3.3
            assert height <= 8
            assert min(each.get_size() for each in texts(page)) >= 7
            assert_figure_is_legible(page, chart.name)


def test_each_time_is_on_one_page_under_its_own_heading(charts):
    records = [
        record(time=30 * lanes + 3 * index, mode=mode, params={"lanes": lanes})
        for lanes in (2, 3)
        for index, mode in enumerate(made_up.MAIN_MODES)
    ]
    drawn = pages(charts(records)["comparison"])
    assert len(drawn) == 2
    for lanes, page in zip((2, 3), drawn, strict=True):
        assert f"{lanes} lanes" in wording(page)
        assert [marked(axes, "warm") for axes in page.axes] == [
            [30 * lanes + 3 * n] for n in range(4)
        ]


def test_a_wide_sweep_of_splits_keeps_every_split(charts):
    drawn = pages(charts(SPLITS)["splits"])
    assert sum(len(line.get_xdata()) for page in drawn for line in page.axes[0].lines) == 16


def test_the_file_has_a_column_s_width_real_text_and_no_type_3_font(charts):
    chart = charts([record()])["comparison"]
    content = render.render(chart, ["pdf"])["pdf"]
    (page,) = PdfReader(BytesIO(content)).pages
    assert page.mediabox.width == pytest.approx(3.3 * POINTS)
    assert "ouroboros*" in page.extract_text()
    assert {font.get_object()["/Subtype"] for font in page["/Resources"]["/Font"].values()} == {
        "/Type0"
    }
