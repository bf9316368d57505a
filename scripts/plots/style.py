"""What each backend looks like, the same in every figure of every file."""

import colorsys
import hashlib
from dataclasses import dataclass

from plots.results import FLOOR, Backend

INK = "#222222"
MUTED = "#666666"
GRID = "#e3e3e3"
BAND = "#f3f3f3"
ALERT = "#b00020"


@dataclass(frozen=True)
class Look:
    colour: str
    marker: str


# From Okabe and Ito's palette and Paul Tol's muted one. No twelve hues are distinct to every eye,
# so each backend has its own marker too.
_LOOKS = {
    "cuda-malloc": Look("#009e73", "s"),
    "ouroboros": Look("#0072b2", "o"),
    "ouroboros-va": Look("#56b4e9", "<"),
    "ouroboros-vl": Look("#332288", ">"),
    "ouroboros-chunk": Look("#117733", "h"),
    "ouroboros-chunk-va": Look("#999933", "p"),
    "ouroboros-chunk-vl": Look("#aa4499", "d"),
    "gpuheap": Look("#e69f00", "^"),
    "bump": Look("#000000", "P"),
    "bump-debr": Look("#cc79a7", "v"),
    "scatter": Look("#882255", "*"),
    "turnstile": Look("#d55e00", "D"),
    FLOOR: Look(MUTED, "."),
}
_SPARE_MARKERS = "os^vD<>ph"


def look(backend: Backend) -> Look:
    if backend.name in _LOOKS:
        return _LOOKS[backend.name]
    digest = hashlib.sha256(backend.name.encode(errors="replace")).digest()
    channels = colorsys.hls_to_rgb(digest[0] / 256, 0.3 + 0.2 * digest[1] / 256, 0.7)
    colour = "#" + "".join(f"{round(255 * channel):02x}" for channel in channels)
    return Look(colour, _SPARE_MARKERS[digest[2] % len(_SPARE_MARKERS)])


def backend_order(backend: Backend) -> tuple[bool, int, str, bool]:
    """The project's own backends, then others by name, then the floor."""
    rank = list(_LOOKS).index(backend.name) if backend.name in _LOOKS else len(_LOOKS)
    return backend.name == FLOOR, rank, backend.name, backend.is_reimplementation
