"""Draws charts for tests, and reads them back."""

import itertools
import math
from unittest import mock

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
        if not line.get_label().startswith("_"):
            values = [None if math.isnan(y) else float(f"{y:.6g}") for y in line.get_ydata()]
            found.setdefault(line.get_label(), []).append(values)
    return found


def marked(axes, which):
    """The values of a panel's dots or rings, from the top down."""
    return [line.get_xdata()[0] for line in axes.lines if line.get_gid() == which]


def assert_legible(chart):
    assert_figure_is_legible(draw(chart), chart.name)


def assert_figure_is_legible(figure, name):
    drawn = []
    with mock.patch.object(Text, "draw", lambda text, _: drawn.append(text)):
        figure.draw_without_rendering()
    shown = [
        each for each in dict.fromkeys(drawn) if each.get_visible() and each.get_text().strip()
    ]
    boxes = [(each.get_text(), Text.get_window_extent(each)) for each in shown]
    assert len(boxes) > 5
    for content, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), (name, content)
    for (one, one_box), (other, other_box) in itertools.combinations(boxes, 2):
        assert not one_box.padded(-1).overlaps(other_box), (name, one, other)
