"""The figures that belong to one workload: what each shows, and what its reader must be told."""

from collections.abc import Mapping
from typing import NamedTuple

from plots import measures
from plots.measures import BYTES, SHARE, Measure, phase
from plots.model import VERDICTS, Case
from plots.schema import Metric
from plots.settings import grouped

_MEDIANS = "Times are medians of the warm rounds. Lower is better."


class Figure(NamedTuple):
    """A row of panels for each setting and mode. A panel shows a measure, or a metric by name."""

    # Its first word is the workload.
    kind: str
    title: str
    panels: Mapping[str, Measure | str]
    note: str = _MEDIANS
    # A figure of lines is drawn where cases differ in this parameter alone.
    along: str = ""
    # A figure of series is drawn where some case has this one.
    series: str = ""

    def without_times(self, declared: Mapping[str, Metric]) -> "Figure":
        def is_time(shown: Measure | str) -> bool:
            # A file need not declare a metric that none of its cases has.
            if isinstance(shown, str):
                return shown not in declared or declared[shown].is_time
            return shown.unit is measures.MICROSECONDS

        panels = {title: shown for title, shown in self.panels.items() if not is_time(shown)}
        return self._replace(panels=panels, note=self.note.removeprefix(_MEDIANS).lstrip())


def _beside_prefix_sum(measure: Measure, *phases: str) -> Measure:
    def read(case: Case) -> float | None:
        times = [case.metrics.get(f"prefix_sum_{name}_us") for name in phases]
        return None if None in times else sum(filter(None, times))

    return measure._replace(reference=read)


def _early(case: Case) -> float | None:
    retired, early = (case.metrics.get(name) for name in ("retired", "reclaimed_before_drain"))
    return early / retired if retired and early is not None else None


def _leaking_time(case: Case) -> float | None:
    return case.leaking.warm_us if case.leaking else None


_LATENCY = {
    f"{call}, {'the slowest' if rank == 'max' else rank}": f"{call}_{rank}_ns"
    for call in ("alloc", "free")
    for rank in ("p50", "p99", "max")
}
_PERCENTILES = "Percentiles over single calls. Lower is better."
_FILLS = {"fill": "utilization", "refill, after freeing all": "refill_utilization"}
_CYCLES = {title: Measure("share of the heap", SHARE, key=key) for title, key in _FILLS.items()}
_HELD = "Requested bytes held after the first round with a null, over the heap. Higher is better."
_WORST = f"{_HELD} Each is the worst of the cycles."
_SPAN = "The address span runs from the lowest live byte to the highest."
_ROUNDS = {"address span": "address_span", "live bytes": "live_bytes"}
_PHASES = ("alloc", "write", "free")
_GRAPH = {name: phase(name) for name in ("build", "insert", "delete", "free")}
_STAGING: Mapping[str, Measure | str] = {
    "run": phase("run"),
    "hit rate": "hit_rate",
    "copied to the device": "bytes_to_device",
    "copied to the host": "bytes_to_host",
}

FIGURES = (
    Figure("latency", "The time of one call", _LATENCY, _PERCENTILES),
    Figure("latency-fill", "One call as the heap fills", _LATENCY, _PERCENTILES, along="fill"),
    Figure("capacity", "How much of the heap can be had", _FILLS, _WORST),
    Figure("capacity-size", "Capacity against size", _FILLS, _WORST, along="size"),
    Figure("capacity-cycles", "Capacity from cycle to cycle", _CYCLES, _HELD, series="utilization"),
    Figure(
        "fragmentation",
        "The heap after ageing",
        {key.replace("_", " "): key for key in ("utilization", "address_span", "largest_block")},
        "Utilization is the share of the heap that can be held after ageing, and the largest block "
        f"the largest request that is then served: higher is better. {_SPAN}",
    ),
    Figure(
        "fragmentation-rounds",
        "The heap while it ages",
        {title: Measure("bytes", BYTES, key=key) for title, key in _ROUNDS.items()},
        f"{_SPAN} Round 0 is before ageing.",
        series="address_span",
    ),
    Figure(
        "fragmentation-occupancy",
        "Where the live blocks lie after ageing",
        {"": Measure("place in the address range", SHARE)},
        "Each strip is the heap's address range, cut into equal slices.",
        series="occupancy",
    ),
    Figure("particles", "Moving particles", {"step": phase("step")}),
    Figure(
        "output",
        "Output of varying size, beside a prefix sum",
        {name: _beside_prefix_sum(phase(name), name) for name in _PHASES}
        | {"all three": _beside_prefix_sum(measures.TIME, *_PHASES)},
        f"{_MEDIANS} The prefix sum takes one buffer for all threads, and was timed in each case.",
    ),
    Figure("graph", "A graph under edge updates", _GRAPH),
    Figure(
        "reclaim",
        "The cost of safe reclamation",
        {
            "run": phase("run")._replace(reference=_leaking_time),
            "peak in limbo": "peak_limbo_bytes",
            "reclaimed before the drain": Measure("share of the retired nodes", SHARE, _early),
        },
        f"{_MEDIANS} The reclaimer none leaks every retired node.",
    ),
    Figure(
        "reclaim-epochs",
        "Live, limbo and total bytes by epoch",
        {"": Measure("bytes", BYTES._replace(is_logarithmic=True))},
        "A node is in limbo from when it is retired until it is freed; the line breaks where none "
        "is. The total is all that has been allocated, which a leak would hold.",
        series="epoch",
    ),
    Figure("staging", "Shipping tiles, by strategy", _STAGING),
    Figure("staging-tiles", "Shipping tiles, by working set", _STAGING, along="tiles"),
)
# Any workload has this where it has no times.
VERDICT_FIGURE = Figure(
    VERDICTS,
    "The verdict on each case",
    {"": Measure("", SHARE)},
    "A case is ok if it ran to its end and passed every check. The report says why others are not.",
)
BY_WORKLOAD = grouped(FIGURES, lambda figure: figure.kind.partition("-")[0])
