"""Renders charts on all the cores that this process may use."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import repeat

from plots.draw.render import render
from plots.figures.chart import Chart

MOST_WORKERS = 8

# A worker inherits them, since they hold functions that cannot be pickled.
_inherited: list[Chart] = []


def renderings(charts: Sequence[Chart], formats: Collection[str]) -> Iterator[dict[str, bytes]]:
    """In the charts' order."""
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    workers = min(cores, MOST_WORKERS, len(charts))
    if workers < 2:
        yield from map(render, charts, repeat(formats))
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (charts,))
    try:
        yield from pool.map(_render, range(len(charts)), repeat(formats))
    finally:
        pool.shutdown(cancel_futures=True)


def _start(charts: Sequence[Chart]) -> None:
    _inherited.extend(charts)
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _render(index: int, formats: Collection[str]) -> dict[str, bytes]:
    return render(_inherited[index], formats)
