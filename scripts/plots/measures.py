"""The quantities that a panel can show, and how each is read from a case."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto

from plots import words
from plots.results import Case

Reading = Callable[[Case], float | None]


class Unit(Enum):
    MICROSECONDS = auto()
    PER_SECOND = auto()
    RATIO = auto()
    BYTES = auto()
    BYTES_OVER_DECADES = auto()
    SHARE = auto()

    @property
    def is_logarithmic(self) -> bool:
        return self not in (Unit.BYTES, Unit.SHARE)

    def spell(self, value: float) -> str:
        return {
            Unit.MICROSECONDS: words.duration,
            Unit.PER_SECOND: words.rate,
            Unit.RATIO: words.ratio,
            Unit.BYTES: words.rounded_bytes,
            Unit.BYTES_OVER_DECADES: words.rounded_bytes,
            Unit.SHARE: words.percentage,
        }[self](value)


@dataclass(frozen=True)
class Measure:
    # Of the axis.
    name: str
    unit: Unit
    read: Reading
    # The metric that it reads, which is also the name of its series.
    key: str = ""
    # What each case is set against, in its own row.
    reference: Reading = lambda _: None

    def of(self, case: Case) -> float | None:
        """None unless it can be drawn: an exhausted case has numbers too, but for less work."""
        value = self.read(case) if case.is_ok else None
        return None if value == 0 and self.unit.is_logarithmic else value

    def has(self, case: Case) -> bool:
        return self.of(case) is not None

    def both(self, case: Case) -> tuple[float | None, ...]:
        """Its value and its reference, as far as they are drawn."""
        return (self.of(case), self.reference(case) or None) if self.has(case) else ()

    @property
    def scale_key(self) -> object:
        """A figure's panels share a scale if they agree in this."""
        return self.key if self.unit is Unit.BYTES else self.unit

    @property
    def axis_label(self) -> str:
        return f"{self.name} (log scale)" if self.unit.is_logarithmic else self.name


TIME = Measure("time", Unit.MICROSECONDS, lambda case: case.warm_us)
REQUEST_RATE = Measure("requests per second", Unit.PER_SECOND, lambda case: case.requests_per_s)
CALL_RATE = Measure("calls per second", Unit.PER_SECOND, lambda case: case.requests_per_s)
ROUND_TRIP = Measure("round trip", Unit.MICROSECONDS, lambda c: c.metrics.get("round_trip_us"))


def phase(name: str) -> Measure:
    return Measure("time", Unit.MICROSECONDS, lambda case: case.medians_us.get(name))


def call_time(metric: str) -> Measure:
    def read(case: Case) -> float | None:
        nanoseconds = case.metrics.get(metric)
        return None if nanoseconds is None else nanoseconds / 1000

    return Measure("time of one call", Unit.MICROSECONDS, read)


def share(metric: str, name: str = "share of the heap") -> Measure:
    return Measure(name, Unit.SHARE, lambda case: case.metrics.get(metric), metric)


def byte_count(metric: str) -> Measure:
    return Measure("bytes", Unit.BYTES, lambda case: case.metrics.get(metric), metric)
