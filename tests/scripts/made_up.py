"""Results documents for tests."""

import itertools
import json

H100 = {"executor": "gpu", "device": {"name": "NVIDIA H100 80GB HBM3", "sms": 132}}
CPU = {"executor": "cpu", "device": {"name": "CPU executor", "sms": 8}}
MAIN_MODES = ("per-thread", "per-warp", "per-block", "async")
SIZES = ("16", "64", "256", "1024", "4096", "16-4096")
CHURN = {"iterations": 32, "live": 1, "work": 0}
STANDARD_GRID = [
    *(("alloc-free", {"size": s, "threads": t}) for t in (100_000, 1 << 20) for s in SIZES),
    ("alloc-free", {"size": "256", "threads": 3_200_000, "lanes": 1}),
    *(("churn", {"size": size, "threads": 270_336} | CHURN) for size in ("64", "16-4096")),
]
ORIGINS = {
    "cuda-malloc": "vendor",
    "floor": "baseline",
    "bump": "baseline",
    "turnstile": "original",
}


def record(allocator="ouroboros", time=90.0, *, params=None, cold=None, **changes):
    """An alloc-free case whose phases take two thirds and one third of `time`."""
    cold = cold or 2 * time
    return {
        "run": 0,
        "allocator": allocator,
        "origin": ORIGINS.get(allocator, "reimplementation"),
        "workload": "alloc-free",
        "mode": "per-thread",
        "params": {"size": "64", "threads": 100_000, "block": "256", "lanes": 32}
        | {"heap": 8 << 30, "seed": 1}
        | (params or {}),
        "status": "ok",
        "message": "",
        "fallback": 0,
        "phases": {
            "alloc": {"median_us": time * 2 / 3, "cold_us": cold * 2 / 3},
            "free": {"median_us": time / 3, "cold_us": cold / 3},
        },
    } | changes


def document(records, runs=(H100,)):
    return {"schema": 1, "runs": list(runs), "results": list(records)}


def write(directory, records, runs=(H100,)):
    path = directory / "results.json"
    path.write_text(json.dumps(document(records, runs)))
    return path


def grid(allocators, modes, settings):
    """Every combination, each with a time of its own, and a floor for each setting."""
    records = []
    for workload, params in settings:
        records.append(record("floor", 7.0, workload=workload, params=params))
        for allocator, mode in itertools.product(allocators, modes):
            time = 10.0 * len(records) ** 2
            records.append(record(allocator, time, workload=workload, mode=mode, params=params))
    return records


def split(manager=8, collector=8, app=None, launch="split"):
    app = app or 132 - manager - collector
    return {"manager-sms": manager, "collector-sms": collector, "app-sms": app, "launch": launch}


def one_warp_per_sm(sms):
    return {"block": "32", "blocks-per-sm": 1, "threads": 32 * sms}


def churn(allocator="turnstile", time=90.0, mode="per-thread", params=None, **changes):
    """Its rate follows from its threads and its time."""
    made = record(allocator, workload="churn", mode=mode, params=CHURN | (params or {}), **changes)
    rate = 64 * made["params"]["threads"] / time * 1e6
    phase = {"median_us": time, "cold_us": 2 * time, "requests_per_s": rate}
    return made | {"phases": {"churn": phase}}


def callback(threads=1, round_trip=3.0, mode="per-thread", **changes):
    phase = {"median_us": 32 * round_trip, "requests_per_s": threads / round_trip * 1e6}
    made = record("none", origin="baseline", workload="callback", mode=mode, **changes)
    return made | {
        "params": {"threads": threads, "block": "256", "iterations": 32, "work": 0, "seed": 1},
        "phases": {"callback": phase},
        "metrics": {"round_trip_us": round_trip},
    }


def external(revision=None, untimed_round=False):
    """Changes that make a record an outside allocator's."""
    adapter = {"smallest_heap": 1 << 20, "untimed_round": untimed_round}
    return {"origin": "external", "adapter": adapter | ({"revision": revision} if revision else {})}
