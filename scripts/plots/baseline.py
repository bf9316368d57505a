"""Turns a figure of backends' lines into one of their ratios to the baseline."""

from dataclasses import replace

from plots.chart import Chart, Panel
from plots.measures import Measure, Unit
from plots.results import Case


def as_ratios(chart: Chart, parameter: str) -> Chart:
    """Shares and bytes stay as they are."""
    baseline = chart.baseline
    if baseline is None:
        return chart

    def relative(panel: Panel) -> Panel:
        measure = panel.measure
        if measure.unit is not Unit.MICROSECONDS:
            return panel
        divisors = {
            case.params[parameter]: case for case in panel.cases if case.backend == baseline
        }

        def read(case: Case) -> float | None:
            other = case.own_floor if baseline.is_floor else divisors.get(case.params[parameter])
            value, divisor = measure.read(case), measure.of(other) if other else None
            return value / divisor if value is not None and divisor else None

        return replace(panel, measure=Measure("time ratio", Unit.RATIO, read))

    changed = chart.with_panels(relative)
    if all(panel.measure.unit is not Unit.RATIO for panel in changed.panels):
        return chart
    note = f"Each time is divided by that of {chart.baseline_name} at the same point."
    return replace(changed, notes=[*chart.notes, note])
