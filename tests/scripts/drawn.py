"""Draws charts for tests, and reads them back."""

import math
from unittest import mock

import numpy as np
from matplotlib.lines import Line2D
from matplotlib.patches import Patch
from matplotlib.text import Text

from plots.draw.render import draw


def texts(figure):
    return [each for each in figure.findobj(Text) if each.get_visible() and each.get_text()]


def wording(figure):
    return [line for each in texts(figure) for line in each.get_text().splitlines()]


def lines(axes):
    """Each labelled line's pieces."""
    found = {}
    for line in axes.lines:
        if line.get_label()[:1] not in ("", "_"):
            values = [None if math.isnan(y) else float(f"{y:.6g}") for y in line.get_ydata()]
            found.setdefault(line.get_label(), []).append(values)
    return found


def marked(axes, which):
    """The values of a panel's dots or rings, from the top down."""
    return [line.get_xdata()[0] for line in axes.lines if line.get_gid() == which]


def error_bars(axes):
    """Each as its two ends."""
    found = (each.get_xydata() for each in axes.lines if each.get_gid() == "intervals")
    return [bar[:2].round(6).tolist() for points in found for bar in points.reshape(-1, 3, 2)]


def assert_legible(chart):
    assert_figure_is_legible(draw(chart), chart.name)


def assert_figure_is_legible(figure, name):
    """Of the texts that drawing reaches. Nothing is painted, which would only take time."""
    drawn = {}
    with (
        mock.patch.object(Text, "draw", lambda text, _: drawn.setdefault(text)),
        mock.patch.object(Line2D, "draw"),
        mock.patch.object(Patch, "draw"),
    ):
        figure.draw(figure.canvas.get_renderer())
    shown = [each for each in drawn if each.get_visible() and each.get_text().strip()]
    assert len(shown) > 2
    boxes = np.array([Text.get_window_extent(each).get_points() for each in shown])
    starts, ends = boxes[:, 0], boxes[:, 1]
    is_outside = ((starts < 0) | (ends > figure.bbox.max)).any(axis=1)
    assert [shown[index] for index in is_outside.nonzero()[0]] == [], name
    overlaps = ((starts[:, None] + 1 <= ends) & (starts <= ends[:, None] - 1)).all(axis=2)
    assert [(shown[a], shown[b]) for a, b in np.argwhere(np.triu(overlaps, 1))] == [], name
