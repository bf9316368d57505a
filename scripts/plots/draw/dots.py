"""Figures with a row for each backend: dots on a log axis, bars, verdicts and maps of heaps."""

from collections.abc import Callable, Iterator

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.patches import Patch, Rectangle
from matplotlib.text import Text
from matplotlib.transforms import offset_copy

from plots import labels, notes, style
from plots.draw import theme
from plots.draw.axes import mark_intervals, mark_values
from plots.draw.page import Page
from plots.figures.chart import Chart, Panel
from plots.model import Case

# What a dot and its ring stand for.
_RINGS = {
    "cold-warm": ("warm", "cold"),
    "reclaim": ("this case", "the same with reclaimer none"),
}


def values(chart: Chart) -> Figure:
    is_cold = chart.kind == "cold-warm"
    drawn: dict[object, list[float]] = {}
    for _, cases, measure in chart.panels:
        drawn.setdefault(measure.scale_key, []).extend(v for c in cases for v in measure.extent(c))
    has_rings = any(each.measure.reference(c) for each in chart.panels for c in each.cases)
    names = _RINGS.get(chart.kind, ("allocator", "prefix sum")) if has_rings else ()
    legend = [
        Line2D([], [], color=style.INK, linestyle="", marker="o", mfc=face, ms=size, label=name)
        for name, face, size in zip(names, (style.INK, "white"), (6, 8), strict=False)
    ]
    own_notes = list(chart.notes)
    if is_cold:
        own_notes += [
            "Cold is the first round on a new heap. The label is cold ÷ warm.",
            f"Dashed: the warm time of {chart.baseline_name}." if chart.baseline else "",
        ]
    elif chart.baseline:
        own_notes.append(f"Dashed: {chart.baseline_name}. In brackets: the ratio to it.")
    elif has_rings:
        own_notes.append(f"In brackets: {' ÷ '.join(names)}.")

    has_ratios = not is_cold and bool(has_rings or chart.baseline)
    label_room = theme.width("888 MiB†‡" + " (888.8x)" * has_ratios, theme.small()) + 0.13
    page = Page(chart, 1.6 + label_room, _names_width(chart))
    spare = min(0.6, label_room / page.panel_width)
    height = theme.lines(1.2 * len(chart.backends) + 2.6)
    for panel, axes, starts_row in page.panels(height, legend, own_notes):
        measure = panel.measure
        most_ticks = page.panel_width / theme.lines(3.6 if measure.unit.is_binary else 2.9)
        mark_values(axes.xaxis, measure, drawn[measure.scale_key], most_ticks, spare)
        origins = _origins(chart, panel)
        for origin in dict.fromkeys(filter(None, origins.values())):
            axes.axvline(origin, color=style.MUTED, linestyle="--", linewidth=0.9)
        for row, case in _rows(chart, panel, axes, starts_row, measure.has):
            _draw_case(chart, panel, axes, row, case, origins.get(case))
    return page.figure


def _draw_case(
    chart: Chart, panel: Panel, axes: Axes, row: int, case: Case, origin: float | None
) -> None:
    measure, is_cold = panel.measure, chart.kind == "cold-warm"
    value, ring = measure.of(case) or 0, measure.reference(case)
    colour, marker, _ = chart.looks[case.backend]

    def dot(at: float, gid: str, marker: str, size: float, edge: str, face: str) -> None:
        size *= theme.body()
        axes.add_artist(Line2D([at], [row], marker=marker, ms=size, color=edge, mfc=face, gid=gid))

    if not measure.unit.is_logarithmic:
        axes.add_artist(Rectangle((0, row - 0.275), value, 0.55, color=colour, lw=0, gid="bar"))
    else:
        if start := ring or (None if is_cold else origin):
            stem = Line2D([start, value], [row, row], color=colour, linewidth=2, alpha=0.4)
            stem.set_solid_capstyle("butt")
            axes.add_artist(stem)
        mark_intervals(axes.xaxis, colour, {row: measure.interval(case)})
        if ring:
            dot(ring, "ring", "o", 0.84, colour if is_cold else style.MUTED, "white")
        dot(value, "warm", "o" if is_cold else marker, 0.47 if is_cold else 0.68, colour, colour)
    if is_cold:
        caption = (labels.ratio(ring / value) if ring else "no cold") + notes.marks(case)
    else:
        caption = measure.unit.spell(value) + notes.marks(case)
        if divisor := origin if chart.baseline else ring:
            caption += f" ({labels.ratio(value / divisor)})"
    _write(axes, max(measure.extent(case)), row, caption)


def _origins(chart: Chart, panel: Panel) -> dict[Case, float | None]:
    """For each case, the value of the baseline or of its own floor."""
    _, cases, measure = panel
    if chart.baseline and not chart.baseline.is_floor:
        found = (measure.of(case) for case in cases if case.backend == chart.baseline)
        return dict.fromkeys(cases, next(found, None))
    if not any(case.is_floor for case in cases):
        return {}
    return {case: measure.of(case.own_floor) for case in cases if case.own_floor}


def verdicts(chart: Chart) -> Figure:
    page = Page(chart, 1.1, _names_width(chart))
    height = theme.lines(1.2 * len(chart.backends) + 0.6)
    for panel, axes, starts_row in page.panels(height, [], chart.notes):
        axes.xaxis.set_visible(False)
        axes.set_xlim(0, 1)
        for row, case in _rows(chart, panel, axes, starts_row, lambda _: True):
            _write(axes, 0, row, case.status + notes.marks(case), offset=0)
        for verdict in axes.texts:
            verdict.set(x=0.02, ha="left")
    return page.figure


def occupancy(chart: Chart) -> Figure:
    """A strip for each backend, dark where its live blocks lie."""
    shades, quarters = colormaps["Blues"], {n / 4: f"{25 * n}%" for n in range(5)}
    legend = [
        Patch(facecolor=shades(share), edgecolor=style.MUTED, linewidth=0.5, label=f"{text} live")
        for share, text in quarters.items()
    ]
    page = Page(chart, 5.2, _names_width(chart))
    height = theme.lines(1.6 * len(chart.backends) + 2.6)
    for panel, axes, _ in page.panels(height, legend, chart.notes):
        for row, case in _rows(chart, panel, axes, True, lambda c: bool(c.series.get("occupancy"))):
            shares, extent = [case.series["occupancy"]], (0, 1, row + 0.38, row - 0.38)
            strip = axes.imshow(shares, shades, aspect="auto", interpolation="none", extent=extent)
            strip.set_clim(0, 1)
            axes.barh(row, 1, 0.76, fill=False, edgecolor=style.MUTED, linewidth=0.5, clip_on=False)
            # Within the strip, since a column has no margin.
            _write(axes, 1, row, notes.marks(case), offset=-4).set(ha="right")
        axes.set(xlim=(0, 1), xlabel=panel.measure.label)
        axes.set_xticks(list(quarters), list(quarters.values()))
    return page.figure


def _names_width(chart: Chart) -> float:
    return max(theme.width(chart.label(each), theme.body()) for each in chart.backends) + 0.15


def _rows(
    chart: Chart, panel: Panel, axes: Axes, is_named: bool, has_value: Callable[[Case], bool]
) -> Iterator[tuple[int, Case]]:
    """Names the rows, says why in those that are empty, and yields the others."""
    backends = chart.backends
    axes.set_ylim(len(backends) - 0.35, -0.65)
    axes.tick_params(axis="y", left=False, pad=0, labelsize=theme.body())
    names = [chart.label(backend) for backend in backends] if is_named else []
    axes.set_yticks(range(len(names)), names)
    axes.yaxis.set_visible(is_named)
    axes.spines["left"].set_visible(False)
    cases = {case.backend: case for case in panel.cases}
    for row, backend in enumerate(backends):
        case = cases.get(backend)
        if case and case.is_ok and has_value(case):
            yield row, case
        # One of several floors may have run, and be the floor of no case here.
        elif case or not (backend.is_floor and backend.tag_place):
            # At the right edge, where it cannot be read as a short time.
            reason = notes.why_absent(case, panel.measure) if case else "not run"
            why = _write(axes, 0.99, row, reason)
            why.set(ha="right", style="italic", transform=axes.get_yaxis_transform())
            why.set_color(notes.status_colour(case) if case else style.MUTED)


def _write(axes: Axes, place: float, row: int, caption: str, offset: float = 7) -> Text:
    beside = offset_copy(axes.transData, axes.get_figure(root=True), offset / 72)
    text = axes.text(place, row, caption, transform=beside, va="center_baseline")
    text.set(size=theme.small(), bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.8})
    return text
