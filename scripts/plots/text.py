"""Measures and wraps text, so that a page can be laid out before it is drawn."""

from functools import cache

from matplotlib import rcParams
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from plots import words

POINTS_PER_INCH = 72
USUAL_BODY = 9.5


def title() -> float:
    """The sizes are in points, and are the theme's."""
    return float(rcParams["figure.titlesize"])


def body() -> float:
    return float(rcParams["font.size"])


def small() -> float:
    return float(rcParams["axes.labelsize"])


def scaled(inches: float) -> float:
    """A length that was chosen for the usual type, in proportion to the theme's."""
    return inches * body() / USUAL_BODY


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
            lines += _broken(piece, room, size, bold)
    return lines


def _broken(word: str, room: float, size: float, bold: bool) -> list[str]:
    if len(word) < 2 or width(word, size, bold) <= room:
        return [word]
    half = len(word) // 2
    return [*_broken(word[:half], room, size, bold), *_broken(word[half:], room, size, bold)]
