"""The frame that every figure shares: title, device, legend, a grid of panels, footnotes."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plots import notes, style, text, words
from plots.chart import Chart, Panel

MARGIN = 0.18
COLUMN_GAP = 0.3
NARROWEST_PAGE = 6.8
LEGEND_HANDLE = 0.65
# Within a column of both the ACM's and the IEEE's two-column layouts.
COLUMN_WIDTH, COLUMN_HEIGHT = 3.3, 8.0
COLUMN_MARGIN = 0.03


class TooTallError(Exception):
    """The panels do not fit in one column, and there are several."""


@dataclass(frozen=True)
class Cell:
    """The size of a panel, and the room for its axes' labels, in inches."""

    width: float
    height: float
    left: float
    below: float
    gap: float = COLUMN_GAP


@dataclass(frozen=True)
class Slot:
    panel: Panel
    axes: Axes
    starts_row: bool


@dataclass(frozen=True)
class _Line:
    content: str
    left: float
    depth: float
    size: float
    bold: bool = False
    colour: str = style.INK


class Page:
    """Laid out from the top down, in inches; the figure's height is whatever that comes to."""

    def __init__(self, chart: Chart, cell: Cell) -> None:
        self._chart = chart
        self._cell = cell
        columns = max(len(row.panels) for row in chart.rows)
        self._margin = COLUMN_MARGIN if chart.is_column else MARGIN
        around = (
            2 * self._margin
            + cell.left
            + (columns - 1) * cell.gap
            + (0.15 if chart.is_column else 0.1)
        )
        wanted = max(NARROWEST_PAGE, around + columns * cell.width)
        self._width = COLUMN_WIDTH if chart.is_column else wanted
        self.panel_width = (self._width - around) / columns
        self._depth = self._margin
        self._lines: list[_Line] = []
        self.figure = Figure()

    def compose(self, title: str, legend: Sequence[Artist], own_notes: Sequence[str]) -> list[Slot]:
        chart = self._chart
        self._paragraph(title, text.title(), bold=True)
        self._paragraph(words.device(chart.device), text.body())
        self._paragraph(words.fields(chart.shared), text.body(), colour=style.MUTED)
        if chart.device.executor == "cpu":
            self._paragraph(notes.CPU_WARNING, text.body(), bold=True, colour=style.ALERT)
        legend_depth, legend_columns = self._reserve_legend(legend)
        corners = self._reserve_panels()
        self._depth += 0.08
        for note in [*notes.footnotes(chart), *own_notes]:
            self._paragraph(note, text.small(), colour=style.MUTED)

        height = self._depth + self._margin
        if chart.is_column and height > COLUMN_HEIGHT and len(chart.panels) > 1:
            raise TooTallError
        self.figure.set_label(title)
        self.figure.set_size_inches(self._width, height)
        for line in self._lines:
            self.figure.text(
                line.left / self._width,
                1 - line.depth / height,
                line.content,
                size=line.size,
                color=line.colour,
                weight="bold" if line.bold else "normal",
            )
        if legend:
            self.figure.legend(
                handles=_row_by_row(legend, legend_columns),
                loc="upper left",
                bbox_to_anchor=(self._margin / self._width, 1 - legend_depth / height),
                ncols=legend_columns,
            )
        slots = []
        for panel, column, left, bottom in corners:
            size_on_page = (self.panel_width / self._width, self._cell.height / height)
            axes = self.figure.add_axes((left / self._width, 1 - bottom / height, *size_on_page))
            slots.append(Slot(panel, axes, starts_row=column == 0))
        return slots

    def _paragraph(
        self, content: str, size: float, bold: bool = False, colour: str = style.INK
    ) -> None:
        for line in text.wrap(content, self._width - 2 * self._margin, size, bold):
            self._depth += text.line_height(size)
            self._lines.append(
                _Line(line, self._margin, self._depth - text.scaled(0.05), size, bold, colour)
            )

    def _reserve_legend(self, legend: Sequence[Artist]) -> tuple[float, int]:
        if not legend:
            return self._depth, 0
        widest = max(text.width(str(entry.get_label()), text.body()) for entry in legend)
        fitting = max(
            1, int((self._width - 2 * self._margin) / (widest + text.scaled(LEGEND_HANDLE)))
        )
        rows = math.ceil(len(legend) / fitting)
        top = self._depth + 0.1
        self._depth = top + rows * text.line_height(text.body())
        return top, math.ceil(len(legend) / rows)

    def _reserve_panels(self) -> list[tuple[Panel, int, float, float]]:
        """Each panel with its column, and its left and bottom edges."""
        corners = []
        step = text.line_height(text.body())
        heading = ""
        for row in self._chart.rows:
            self._depth += 0.12
            if row.heading != heading:
                self._paragraph(heading := row.heading, text.body() + 1, bold=True)
            titles = [text.wrap(panel.title, self.panel_width, text.body()) for panel in row.panels]
            self._depth += step * max(map(len, titles)) + 0.03
            for column, (panel, title) in enumerate(zip(row.panels, titles, strict=True)):
                left = self._margin + self._cell.left + column * (self.panel_width + self._cell.gap)
                for above, line in enumerate(reversed(title)):
                    depth = self._depth - 0.07 - above * step
                    self._lines.append(_Line(line, left, depth, text.body()))
                corners.append((panel, column, left, self._depth + self._cell.height))
            self._depth += self._cell.height + self._cell.below
        return corners


def _row_by_row(entries: Sequence[Artist], columns: int) -> list[Artist]:
    """Matplotlib fills a legend column by column."""
    return [entry for column in range(columns) for entry in entries[column::columns]]
