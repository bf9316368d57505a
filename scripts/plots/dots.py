"""Figures with a row for each backend. Dots, since a bar's length means nothing on a log axis."""

from collections.abc import Callable, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from plots import log_axis, notes, style, text, words
from plots.chart import Chart
from plots.page import Cell, Page
from plots.results import Case

PANEL_WIDTH = 2.3
ROW_HEIGHT = 0.22
VALUE_ROOM = 0.7
TICK_ROOM = 0.55
_BACKDROP = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}

# Draws a timed case in its row, given the floor's warm time.
DrawCase = Callable[[Axes, int, Case, style.Look, float | None], None]


def comparison(chart: Chart) -> Figure:
    times = [case.warm_us for case in chart.cases if case.warm_us]
    return _figure(chart, "Warm time by backend", times, _draw_warm, legend=[], own_notes=[])


def cold_against_warm(chart: Chart) -> Figure:
    times = [time for case in chart.cases for time in (case.warm_us, case.cold_us) if time]
    legend = [
        Line2D([], [], color=style.INK, linestyle="", marker="o", mfc=face, ms=size, label=label)
        for label, face, size in (("warm", style.INK, 6), ("cold", "white", 8))
    ]
    note = "Cold is the first round on a new heap, a single sample. The label is cold ÷ warm."
    return _figure(chart, "Cold against warm", times, _draw_cold_and_warm, legend, [note])


def _figure(
    chart: Chart,
    title: str,
    times: Sequence[float],
    draw: DrawCase,
    legend: Sequence[Line2D],
    own_notes: Sequence[str],
) -> Figure:
    backends = chart.backends
    names = [chart.label(backend) for backend in backends]
    left = max(text.width(name, text.BODY) for name in names) + 0.15
    page = Page(chart, Cell(PANEL_WIDTH, ROW_HEIGHT * (len(names) + 0.3), left, below=0.42))
    ends = log_axis.limits(times, spare=VALUE_ROOM / page.panel_width)

    for slot in page.compose(title, legend, own_notes):
        axes = slot.axes
        axes.set(xscale="log", xlim=ends, ylim=(len(names) - 0.35, -0.65))
        if times:
            log_axis.mark(axes.xaxis, ends, page.panel_width / TICK_ROOM, max(times))
            axes.set_xlabel("time (log scale)")
        else:
            axes.xaxis.set_visible(False)
        axes.set_yticks(*((range(len(names)), names) if slot.starts_row else ([], [])))
        axes.tick_params(axis="y", length=0, labelsize=text.BODY)
        axes.spines["left"].set_visible(False)

        cases = {case.backend: case for case in slot.panel.cases}
        floor = next((case.warm_us for case in slot.panel.cases if case.is_floor), None)
        if floor:
            axes.axvline(floor, color=style.MUTED, linestyle="--", linewidth=0.9)
        for row, backend in enumerate(backends):
            case = cases.get(backend)
            if case is None:
                _write_in_row(axes, row, "not run", style.MUTED)
            elif case.warm_us is None:
                _write_in_row(axes, row, notes.why_no_time(case), notes.status_colour(case))
            else:
                draw(axes, row, case, chart.looks[backend], floor)
    return page.figure


def _draw_warm(axes: Axes, row: int, case: Case, look: style.Look, floor: float | None) -> None:
    assert case.warm_us
    if floor:
        _stem(axes, row, floor, case.warm_us, look)
    axes.plot(case.warm_us, row, marker=look.marker, color=look.colour, ms=6.5, gid="warm")
    _label(axes, row, case.warm_us, words.duration(case.warm_us) + notes.marks(case))


def _draw_cold_and_warm(
    axes: Axes, row: int, case: Case, look: style.Look, _floor: float | None
) -> None:
    assert case.warm_us
    label = "no cold"
    if case.cold_us:
        _stem(axes, row, case.warm_us, case.cold_us, look)
        axes.plot(case.cold_us, row, marker="o", color=look.colour, mfc="white", ms=8, gid="cold")
        ratio = case.cold_us / case.warm_us
        label = f"{ratio:.1f}" if 0.1 <= ratio < 10 else words.three_digits(ratio)
        label += "\N{MULTIPLICATION SIGN}"
    axes.plot(case.warm_us, row, marker="o", color=look.colour, ms=4.5, gid="warm")
    _label(axes, row, max(case.warm_us, case.cold_us or 0), label + notes.marks(case))


def _stem(axes: Axes, row: int, start: float, end: float, look: style.Look) -> None:
    axes.plot([start, end], [row, row], color=look.colour, lw=2, alpha=0.4, solid_capstyle="butt")


def _label(axes: Axes, row: int, time: float, label: str) -> None:
    axes.annotate(
        label,
        (time, row),
        xytext=(7, 0),
        textcoords="offset points",
        va="center_baseline",
        size=text.SMALL,
        bbox=_BACKDROP,
    )


def _write_in_row(axes: Axes, row: int, label: str, colour: str) -> None:
    """At the right edge, where it cannot be read as a short time."""
    axes.text(
        0.99,
        row,
        label,
        transform=axes.get_yaxis_transform(),
        ha="right",
        va="center_baseline",
        size=text.SMALL,
        style="italic",
        color=colour,
        bbox=_BACKDROP,
    )
