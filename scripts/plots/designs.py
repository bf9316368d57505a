"""The figures that belong to one workload: what each shows, and what its reader must be told."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from plots import measures, words
from plots.chart import Kind
from plots.measures import Measure, Unit
from plots.results import Case

PREFIX_SUM_PHASES = ("alloc", "write", "free")


@dataclass(frozen=True)
class Design:
    """A row of panels for each setting and mode, with a panel for each measure."""

    kind: Kind
    title: str
    panels: Mapping[str, Measure]
    notes: Callable[[Sequence[Case]], list[str]]
    # A figure of lines is drawn where cases differ in this parameter alone.
    along: str = ""
    # A figure of series is drawn where some case has this one.
    series: str = ""


def _fixed(*notes: str) -> Callable[[Sequence[Case]], list[str]]:
    return lambda _: list(notes)


def _latency_notes(cases: Sequence[Case]) -> list[str]:
    notes = [
        "Percentiles over single calls. Lower is better. The fill is a percentage of what that "
        "backend was found to hold, not of the heap."
    ]
    clocks = sorted(case.metrics["clock_ns"] for case in cases if "clock_ns" in case.metrics)
    if clocks:
        ends = dict.fromkeys(words.duration(clocks[end] / 1000) for end in (0, -1))
        notes.append(f"Reading the clock costs {' to '.join(ends)}.")
    return notes


def _prefix_sum(*phases: str) -> measures.Reading:
    def read(case: Case) -> float | None:
        times = [case.metrics.get(f"prefix_sum_{phase}_us") for phase in phases]
        return None if None in times else sum(filter(None, times))

    return read


def _reclaimed_early(case: Case) -> float | None:
    retired, early = (case.metrics.get(name) for name in ("retired", "reclaimed_before_drain"))
    return early / retired if retired and early is not None else None


def _leaking_time(case: Case) -> float | None:
    return case.leaking.warm_us if case.leaking else None


_LATENCY = {
    f"{call}, {'the slowest' if rank == 'max' else rank}": measures.call_time(f"{call}_{rank}_ns")
    for call in ("alloc", "free")
    for rank in ("p50", "p99", "max")
}
_CAPACITY = {
    "fill": measures.share("utilization"),
    "refill, after freeing all": measures.share("refill_utilization"),
}
_HELD = "Requested bytes held after the first round with a null, over the heap. Higher is better."
_CAPACITY_NOTES = _fixed(f"{_HELD} Each is the worst of the cycles.")
_FRAGMENTATION = {
    "utilization": measures.share("utilization"),
    "address span": measures.byte_count("address_span"),
    "largest block": measures.byte_count("largest_block"),
}
_FRAGMENTATION_NOTES = _fixed(
    "Utilization is the share of the heap that can be held after ageing, and the largest block the "
    "largest request that is then served: higher is better. The address span runs from the lowest "
    "live byte to the highest."
)
_OUTPUT = {
    **{
        phase: replace(measures.phase(phase), reference=_prefix_sum(phase))
        for phase in PREFIX_SUM_PHASES
    },
    "all three": replace(measures.TIME, reference=_prefix_sum(*PREFIX_SUM_PHASES)),
}
_STAGING = {
    "run": measures.phase("run"),
    "hit rate": measures.share("hit_rate", "share of the visits"),
    "copied to the device": measures.byte_count("bytes_to_device"),
    "copied to the host": measures.byte_count("bytes_to_host"),
}
_MEDIANS = "Times are medians of the warm rounds. Lower is better."

DESIGNS: Mapping[str, Sequence[Design]] = {
    "latency": [
        Design(Kind.LATENCY, "The time of one call", _LATENCY, _latency_notes),
        Design(Kind.LATENCY_FILL, "One call as the heap fills", _LATENCY, _latency_notes, "fill"),
    ],
    "capacity": [
        Design(Kind.CAPACITY, "How much of the heap can be had", _CAPACITY, _CAPACITY_NOTES),
        Design(Kind.CAPACITY_SIZE, "Capacity against size", _CAPACITY, _CAPACITY_NOTES, "size"),
        Design(
            Kind.CAPACITY_CYCLES,
            "Capacity from cycle to cycle",
            _CAPACITY,
            _fixed(_HELD),
            series="utilization",
        ),
    ],
    "fragmentation": [
        Design(Kind.FRAGMENTATION, "The heap after ageing", _FRAGMENTATION, _FRAGMENTATION_NOTES),
        Design(
            Kind.FRAGMENTATION_ROUNDS,
            "The heap while it ages",
            {
                "address span": measures.byte_count("address_span"),
                "live bytes": measures.byte_count("live_bytes"),
            },
            _fixed(
                "The address span runs from the lowest live byte to the highest. Round 0 is before "
                "ageing."
            ),
            series="address_span",
        ),
        Design(
            Kind.OCCUPANCY,
            "Where the live blocks lie after ageing",
            {"": measures.share("occupancy")},
            _fixed("Each strip is the heap's address range, cut into equal slices."),
            series="occupancy",
        ),
    ],
    "particles": [
        Design(
            Kind.PARTICLES, "Moving particles", {"step": measures.phase("step")}, _fixed(_MEDIANS)
        )
    ],
    "output": [
        Design(
            Kind.OUTPUT,
            "Output of varying size, beside a prefix sum",
            _OUTPUT,
            _fixed(
                _MEDIANS,
                "The prefix sum takes one buffer for all threads, and was timed in each case.",
            ),
        )
    ],
    "graph": [
        Design(
            Kind.GRAPH,
            "A graph under edge updates",
            {name: measures.phase(name) for name in ("build", "insert", "delete", "free")},
            _fixed(_MEDIANS),
        )
    ],
    "reclaim": [
        Design(
            Kind.RECLAIM,
            "The cost of safe reclamation",
            {
                "run": replace(measures.phase("run"), reference=_leaking_time),
                "peak in limbo": measures.byte_count("peak_limbo_bytes"),
                "reclaimed before the drain": Measure(
                    "share of the retired nodes", Unit.SHARE, _reclaimed_early
                ),
            },
            _fixed(_MEDIANS, "The reclaimer none leaks every retired node."),
        ),
        Design(
            Kind.RECLAIM_EPOCHS,
            "Live, limbo and total bytes by epoch",
            {"": Measure("bytes", Unit.BYTES_OVER_DECADES, lambda _: None)},
            _fixed(
                "A node is in limbo from when it is retired until it is freed; the line breaks "
                "where none is. The total is all that has been allocated, which a leak would hold."
            ),
            series="epoch",
        ),
    ],
    "staging": [
        Design(Kind.STAGING, "Shipping tiles, by strategy", _STAGING, _fixed(_MEDIANS)),
        Design(
            Kind.STAGING_TILES,
            "Shipping tiles, by working set",
            _STAGING,
            _fixed(_MEDIANS),
            "tiles",
        ),
    ],
}
