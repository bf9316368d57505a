"""Reads the warm times out of cases, panels and charts."""


def times_by_backend(panel):
    return {case.backend.name: case.warm_us for case in panel.cases}


def times_by_panel(chart):
    return {panel.title: [case.warm_us for case in panel.cases] for panel in chart.panels}


def floor_times(cases):
    return [case.floor and case.floor.warm_us for case in cases if not case.is_floor]
