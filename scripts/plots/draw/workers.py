"""Renders charts on all the cores that this process may use."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Collection, Generator, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import closing
from itertools import islice, product

from plots.draw.render import batches, render
from plots.figures.chart import Chart

MOST_WORKERS = 8

# The index of a chart, and formats.
Job = tuple[int, Collection[str]]

# A worker inherits them, since they hold functions that cannot be pickled.
_inherited: list[Chart] = []


def renderings(charts: Sequence[Chart], formats: Collection[str]) -> Iterator[dict[str, bytes]]:
    """In the charts' order."""
    # A chart is several jobs, so that a few charts keep many cores busy.
    parts = batches(formats)
    with closing(_done(charts, list(product(range(len(charts)), parts)))) as done:
        for _ in charts:
            yield dict(file for files in islice(done, len(parts)) for file in files.items())


def _done(charts: Sequence[Chart], jobs: Sequence[Job]) -> Generator[dict[str, bytes], None, None]:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else 1
    workers = min(cores, MOST_WORKERS, len(jobs))
    if workers < 2:
        yield from (render(charts[index], formats) for index, formats in jobs)
        return
    pool = ProcessPoolExecutor(workers, multiprocessing.get_context("fork"), _start, (charts,))
    try:
        yield from pool.map(_render, jobs)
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


def _render(job: Job) -> dict[str, bytes]:
    index, formats = job
    return render(_inherited[index], formats)
