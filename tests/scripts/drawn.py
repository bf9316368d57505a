"""Draws charts for tests, and reads them back."""

import itertools

from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.text import Text

from plots import render


def draw(chart):
    return render.PAINTERS[chart.kind](chart)


def texts(figure):
    return [each for each in figure.findobj(Text) if each.get_visible() and each.get_text()]


def wording(figure):
    return [each.get_text() for each in texts(figure)]


def assert_legible(chart):
    name = chart.name
    figure = draw(chart)
    canvas = FigureCanvasAgg(figure)
    drawn = []
    canvas.get_renderer().draw_text = lambda *_, mtext, drawn=drawn, **__: drawn.append(mtext)
    canvas.draw()
    boxes = [(each.get_text(), each.get_window_extent()) for each in drawn if each]
    assert len(boxes) > 5
    for content, box in boxes:
        assert all(figure.bbox.contains(*corner) for corner in box.corners()), (name, content)
    for (one, one_box), (other, other_box) in itertools.combinations(boxes, 2):
        assert not one_box.padded(-1).overlaps(other_box), (name, one, other)
