"""A mode's two halves: the route by which it asks, and who asks."""

MODES = (
    *("per-thread", "per-warp", "per-block"),
    *("service", "service-per-warp", "service-per-block"),
    *("async", "async-per-warp", "async-per-block"),
)
DIRECT, SERVICE, ASYNC = "direct", "service", "async"
PER_THREAD = MODES[0]


def route(mode: str) -> str:
    first = mode.partition("-")[0]
    return first if first in (SERVICE, ASYNC) else DIRECT


def grouping(mode: str) -> str:
    """Named as the direct mode in which the same threads ask."""
    return mode if route(mode) == DIRECT else mode.partition("-")[2] or PER_THREAD


def order(mode: str) -> tuple[int, str]:
    return MODES.index(mode) if mode in MODES else len(MODES), mode
