"""Made-up results files."""

import itertools

H100 = ("gpu", "H100", 132)
SLICE = ("gpu", "H100", 16)
A100 = ("gpu", "A100", 108)
CPU = ("cpu", "CPU executor", 8)

PROFILED = "profiled: the times include the launch"

_serial = itertools.count()


def run(device=H100, **others):
    executor, name, sms = device
    return {
        "version": "0.1.0",
        "date": "2026-01-01T00:00:00Z",
        "argv": ["gpumalloc-bench", str(next(_serial))],
        "executor": executor,
        "device": {"name": name, "sms": sms},
        **others,
    }


def phase(median, interval=None, **others):
    interval = list(interval or (median, median))
    times = {"samples_us": [median] * 6, "process_us": [median] * 3}
    return {"median_us": median, "ci95_us": interval, **times, **others}


def result(allocator="mine", time=100.0, *, floor=None, params=None, **others):
    """`time` is a median or a phase, and `floor` the median that its ratio refers to."""
    alloc = time if isinstance(time, dict) else phase(time)
    if floor:
        alloc["floor_ratio"] = alloc["median_us"] / floor
    is_ok = others.get("status", "ok") == "ok"
    return {
        "run": 0,
        "allocator": allocator,
        "origin": "original",
        "workload": "alloc-free",
        "mode": "per-thread",
        "params": {"size": "64", "threads": 1000, "seed": 1, **(params or {})},
        "status": "ok",
        "message": "" if is_ok else "the cause",
        "phases": {"alloc": alloc} if is_ok else {},
        "metrics": {},
        "series": {},
        **others,
    }


def outside(revision, time):
    return result("theirs", time, origin="external", adapter={"revision": revision})


def floor(time, **others):
    return result("floor", time, floor=time, **others)


def document(*results, runs=None):
    return {"schema": 1, "runs": runs or [run()], "results": list(results)}


def as_format_1(file):
    """Without what format 2 has added."""
    added = ("id", "floor", "profiled")
    results = [{key: each[key] for key in each if key not in added} for each in file["results"]]
    return {"schema": 1, "runs": file["runs"], "results": results}
