"""Measures and wraps text, so that a page can be laid out before it is drawn."""

from functools import cache

from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from plots import words

POINTS_PER_INCH = 72
TITLE = 13.0
BODY = 9.5
SMALL = 8.5


@cache
def width(text: str, size: float, bold: bool = False) -> float:
    """In inches."""
    font = FontProperties(family="DejaVu Sans", size=size, weight="bold" if bold else "normal")
    points, _, _ = text_to_path.get_text_width_height_descent(text, font, ismath=False)
    return float(points) / POINTS_PER_INCH


def line_height(size: float) -> float:
    """In inches."""
    return 1.4 * size / POINTS_PER_INCH


def wrap(text: str, room: float, size: float, bold: bool = False) -> list[str]:
    """Breaks a list of parameters between them, and anything else between words."""
    joint = words.SEPARATOR if words.SEPARATOR in text else " "
    lines: list[str] = []
    for piece in text.split(joint) if text else []:
        if lines and width(lines[-1] + joint + piece, size, bold) <= room:
            lines[-1] += joint + piece
        elif " " in piece:
            lines += wrap(piece, room, size, bold)
        else:
            lines.append(piece)
    return lines
