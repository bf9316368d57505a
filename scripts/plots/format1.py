"""Gives files of format 1 what format 2 states: floors, profiling, and what each metric is."""

from bisect import bisect
from collections import defaultdict
from collections.abc import Sequence

from plots.model import FLOOR
from plots.schema import Document, Metric

_CALLS = ("alloc", "free")
# Those that the plots read.
METRICS = {
    **{
        f"{call}_{rank}_ns": Metric("ns", "time of one call", None if rank == "max" else "lower")
        for call in _CALLS
        for rank in ("p50", "p99", "max")
    },
    **{f"prefix_sum_{phase}_us": Metric("us", "time") for phase in (*_CALLS, "write")},
    **dict.fromkeys(
        ("address_span", "peak_limbo_bytes", "bytes_to_device", "bytes_to_host"),
        Metric("bytes", "bytes"),
    ),
    **dict.fromkeys(
        ("vertices", "edges", "particles", "retired", "reclaimed_before_drain", "app_sms"),
        Metric("count", "count"),
    ),
    "clock_ns": Metric("ns", "time"),
    "round_trip_us": Metric("us", "round trip"),
    "utilization": Metric("share", "share of the heap", "higher"),
    "refill_utilization": Metric("share", "share of the heap", "higher"),
    "largest_block": Metric("bytes", "bytes", "higher"),
    "hit_rate": Metric("share", "share of the visits", "higher"),
}


def migrate(documents: Sequence[Document]) -> None:
    """Ids count through all the files, since a case whose own has no floor takes another's."""
    for number, result in enumerate(each for document in documents for each in document.results):
        result.id, result.floor, result.profiled = number, None, "profiled:" in result.message
    for document in documents:
        document.metrics = METRICS
        _find_floors([document])
    if len(documents) > 1:
        _find_floors(documents)


def _find_floors(documents: Sequence[Document]) -> None:
    """The floor with most params; of its repeats, the last before the case, else the first."""
    results = [(each, owner.runs[each.run]) for owner in documents for each in owner.results]

    def key(index: int, names: frozenset[str]) -> object:
        result, run = results[index]
        device = run.executor, run.device.name, run.device.sms
        return device, result.workload, result.profiled, *((n, result.params[n]) for n in names)

    floors: dict[object, list[int]] = defaultdict(list)
    shapes: dict[frozenset[str], frozenset[str]] = {}
    for index, (result, _) in enumerate(results):
        if result.allocator == FLOOR:
            names = frozenset(result.params)
            floors[key(index, shapes.setdefault(names, names))].append(index)
    for names in sorted(shapes, key=len, reverse=True):
        for index, (result, _) in enumerate(results):
            if result.allocator == FLOOR or result.floor is not None:
                continue
            # A service case is measured against the whole GPU.
            fits = names <= result.params.keys()
            fits &= not ("app-sms" in names and "launch" in result.params)
            if fits and (repeats := floors.get(key(index, names))):
                result.floor = results[repeats[max(0, bisect(repeats, index) - 1)]][0].id
