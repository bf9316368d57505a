"""Figures with a row for each backend: dots on a log axis, where a bar's length means nothing."""

from collections.abc import Callable, Iterator, Sequence

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from plots import notes, style, text, words
from plots.chart import Chart, Kind, Panel
from plots.measures import Measure
from plots.page import Cell, Page, Slot
from plots.results import Case
from plots.scale import Scale

PANEL_WIDTH = 2.3
ROW_HEIGHT = 0.22
_BACKDROP = {"facecolor": "white", "edgecolor": "none", "pad": 0.8}
_REFERENCES = {
    Kind.OUTPUT: ("backend", "prefix sum"),
    Kind.RECLAIM: ("this case", "the same with reclaimer none"),
}

# Draws a case that has a value in its row, given the value of its floor or the baseline.
DrawCase = Callable[[Axes, int, Case, Measure, float | None], None]


def comparison(chart: Chart) -> Figure:
    return _values(chart, "Warm time by backend")


def by_measure(chart: Chart) -> Figure:
    return _values(chart, chart.title)


def _values(chart: Chart, title: str) -> Figure:
    def draw(axes: Axes, row: int, case: Case, measure: Measure, origin: float | None) -> None:
        value, look = measure.of(case), chart.looks[case.backend]
        assert value is not None
        reference = measure.reference(case)
        caption = measure.unit.spell(value) + notes.marks(case)
        if not measure.unit.is_logarithmic:
            axes.barh(row, value, 0.55, color=look.colour, linewidth=0, gid="bar")
        else:
            if start := reference or origin:
                _stem(axes, row, start, value, look)
            if reference:
                _ring(axes, row, reference, style.MUTED, "reference")
            axes.plot(
                value, row, marker=look.marker, color=look.colour, ms=text.scaled(6.5), gid="warm"
            )
        if divisor := origin if chart.baseline else reference:
            caption += f" ({words.ratio(value / divisor)})"
        label(axes, row, max(value, reference or 0), caption)

    has_references = any(each.measure.reference(c) for each in chart.panels for c in each.cases)
    legend, own_notes = [], list(chart.notes)
    if has_references:
        own, other = _REFERENCES[chart.kind]
        legend = _legend(own, other)
    if chart.baseline:
        own_notes.append(f"Dashed: {chart.baseline_name}. In brackets: the ratio to it.")
    elif has_references:
        own_notes.append(f"In brackets: {own} ÷ {other}.")
    widest = "888 MiB†" + " (888.8x)" * bool(has_references or chart.baseline)
    return _figure(chart, title, Measure.both, widest, draw, legend, own_notes)


def cold_against_warm(chart: Chart) -> Figure:
    def draw(axes: Axes, row: int, case: Case, _measure: Measure, _origin: float | None) -> None:
        assert case.warm_us
        look, caption = chart.looks[case.backend], "no cold"
        if case.cold_us:
            _stem(axes, row, case.warm_us, case.cold_us, look)
            _ring(axes, row, case.cold_us, look.colour, "cold")
            caption = words.ratio(case.cold_us / case.warm_us)
        axes.plot(case.warm_us, row, marker="o", color=look.colour, ms=text.scaled(4.5), gid="warm")
        label(axes, row, max(case.warm_us, case.cold_us or 0), caption + notes.marks(case))

    def times(_measure: Measure, case: Case) -> tuple[float | None, ...]:
        return case.warm_us, case.cold_us

    own_notes = [
        "Cold is the first round on a new heap, a single sample. The label is cold ÷ warm."
    ]
    if chart.baseline:
        own_notes.append(f"Dashed: the warm time of {chart.baseline_name}.")
    legend = _legend("warm", "cold")
    return _figure(chart, "Cold against warm", times, "888 MiB†", draw, legend, own_notes)


def _legend(dot: str, ring: str) -> list[Line2D]:
    return [
        Line2D([], [], color=style.INK, linestyle="", marker="o", mfc=face, ms=size, label=name)
        for name, face, size in ((dot, style.INK, 6), (ring, "white", 8))
    ]


def _figure(
    chart: Chart,
    title: str,
    values_of: Callable[[Measure, Case], Sequence[float | None]],
    widest_label: str,
    draw: DrawCase,
    legend: Sequence[Line2D],
    own_notes: Sequence[str],
) -> Figure:
    label_room = text.width(widest_label, text.small()) + 0.13
    width = max(PANEL_WIDTH, 1.6 + label_room)
    page = Page(chart, Cell(width, *row_room(chart, ROW_HEIGHT), below=text.scaled(0.42)))
    values: dict[object, list[float]] = {}
    for panel in chart.panels:
        found = (values_of(panel.measure, case) for case in panel.cases)
        own = values.setdefault(panel.measure.scale_key, [])
        own += [value for each in found for value in each if value is not None]

    for slot in page.compose(title, legend, own_notes):
        axes, measure = slot.axes, slot.panel.measure
        spare = min(0.6, label_room / page.panel_width)
        Scale(measure.unit, values[measure.scale_key], spare).across(axes, page.panel_width)
        axes.set_xlabel(measure.axis_label)
        axes.xaxis.set_visible(bool(values[measure.scale_key]))
        origins = _origins(chart, slot.panel)
        for origin in dict.fromkeys(filter(None, origins.values())):
            axes.axvline(origin, color=style.MUTED, linestyle="--", linewidth=0.9)
        for row, case in rows(chart, slot, measure.has):
            draw(axes, row, case, measure, origins.get(case))
    return page.figure


def _origins(chart: Chart, panel: Panel) -> dict[Case, float | None]:
    """For each case, the value of the baseline or of its own floor."""
    cases, measure = panel.cases, panel.measure
    if chart.baseline and not chart.baseline.is_floor:
        found = (measure.of(case) for case in cases if case.backend == chart.baseline)
        return dict.fromkeys(cases, next(found, None))
    if not any(case.is_floor for case in cases):
        return {}
    return {case: measure.of(case.own_floor) for case in cases if case.own_floor}


def row_room(chart: Chart, row_height: float) -> tuple[float, float]:
    """A panel's height, and the width of the backends' names."""
    names = [chart.label(backend) for backend in chart.backends]
    widest = max(text.width(name, text.body()) for name in names)
    return text.scaled(row_height) * (len(names) + 0.3), widest + 0.15


def rows(chart: Chart, slot: Slot, has_value: Callable[[Case], bool]) -> Iterator[tuple[int, Case]]:
    """Names the rows, says why in those that are empty, and yields the others."""
    axes, backends = slot.axes, chart.backends
    axes.set_ylim(len(backends) - 0.35, -0.65)
    names = [chart.label(backend) for backend in backends] if slot.starts_row else []
    axes.set_yticks(range(len(names)), names)
    axes.tick_params(axis="y", length=0, labelsize=text.body())
    axes.spines["left"].set_visible(False)
    cases = {case.backend: case for case in slot.panel.cases}
    for row, backend in enumerate(backends):
        case = cases.get(backend)
        if case is None:
            # One of several floors may have run, and be the floor of no case here.
            if not (backend.is_floor and backend.tag_place):
                _write_in_row(axes, row, "not run", style.MUTED)
        elif case.is_ok and has_value(case):
            yield row, case
        else:
            why = notes.why_absent(case, slot.panel.measure)
            _write_in_row(axes, row, why, notes.status_colour(case))


def _stem(axes: Axes, row: int, start: float, end: float, look: style.Look) -> None:
    axes.plot([start, end], [row, row], color=look.colour, lw=2, alpha=0.4, solid_capstyle="butt")


def _ring(axes: Axes, row: int, value: float, colour: str, gid: str) -> None:
    axes.plot(value, row, marker="o", color=colour, mfc="white", ms=text.scaled(8), gid=gid)


def label(axes: Axes, row: int, value: float, caption: str, offset: float = 7) -> None:
    axes.annotate(
        caption,
        (value, row),
        xytext=(offset, 0),
        textcoords="offset points",
        va="center_baseline",
        size=text.small(),
        bbox=_BACKDROP,
    )


def _write_in_row(axes: Axes, row: int, caption: str, colour: str) -> None:
    """At the right edge, where it cannot be read as a short time."""
    axes.text(
        0.99,
        row,
        caption,
        transform=axes.get_yaxis_transform(),
        ha="right",
        va="center_baseline",
        size=text.small(),
        style="italic",
        color=colour,
        bbox=_BACKDROP,
    )
