"""The quantities that a panel can show, and how each is read from a case."""

from collections.abc import Callable, Mapping
from typing import NamedTuple

from plots import labels
from plots.model import Case
from plots.schema import Metric

Reading = Callable[[Case], float | None]


class Unit(NamedTuple):
    spell: Callable[[float], str]
    is_logarithmic: bool
    is_binary: bool = False


MICROSECONDS = Unit(labels.duration, True)
PER_SECOND = Unit(lambda rate: f"{labels.rounded_count(rate)}/s", True)
RATIO = Unit(labels.ratio, True)
BYTES = Unit(labels.rounded_bytes, False, is_binary=True)
SHARE = Unit(labels.percentage, False)
COUNT = Unit(labels.rounded_count, False)
_DECLARED_UNITS = {"count": COUNT, "bytes": BYTES, "share": SHARE}


class Measure(NamedTuple):
    label: str
    unit: Unit
    read: Reading = lambda _: None
    # The metric or the series that it shows.
    key: str = ""
    # What each case is set against, in its own row.
    reference: Reading = lambda _: None
    better: str | None = None

    def of(self, case: Case) -> float | None:
        """None unless it can be drawn: an exhausted case has numbers too, but for less work."""
        value = self.read(case) if case.is_ok else None
        return None if value == 0 and self.unit.is_logarithmic else value

    def has(self, case: Case) -> bool:
        return self.of(case) is not None

    @property
    def scale_key(self) -> object:
        """A figure's panels share a scale if they agree in this."""
        return self.key if self.unit in (BYTES, COUNT) else self.unit


TIME = Measure("time", MICROSECONDS, lambda case: case.warm_us, better="lower")
RATE = Measure("requests per second", PER_SECOND, lambda case: case.requests_per_s)


def phase(name: str) -> Measure:
    return Measure("time", MICROSECONDS, lambda case: case.medians_us.get(name))


def metric(name: str, declared: Mapping[str, Metric]) -> Measure:
    """A file need not declare a metric that none of its cases has."""
    found = declared.get(name) or Metric("count", name)
    unit = _DECLARED_UNITS.get(found.unit, MICROSECONDS)
    label = labels.plain(found.label, 40)
    return Measure(label, unit, lambda case: case.metrics.get(name), name, better=found.better)
