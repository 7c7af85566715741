"""A measurement, and a band of them, in words."""

import math

from scenarios.cluster import Number
from scenarios.cluster.measures import Aspect, Gap, Measure, Measurement
from scenarios.cluster.spread import Band
from scenarios.formatters.numbers import fixed, percent, size, without_spare_zeros
from scenarios.text import printable


def measurement_text(measure: Measure, measurement: Measurement) -> str:
    if isinstance(measurement, Gap):
        return measurement.value
    if isinstance(measurement, str):
        return printable(measurement) or "(empty)"
    if measure.aspect is Aspect.SHARE:
        return percent(measurement)
    scale = measure.definition.scale
    return (scale and size(measurement * scale)) or _plain(measurement)


def _plain(number: Number) -> str:
    if math.isfinite(number) and abs(number) >= 2**64:
        return f"{number:g}"
    return without_spare_zeros(fixed(number, 6))


def edge_text(measure: Measure, edge: Measurement) -> str:
    """Word a band's edge as a person would choose it: `64 GB` and not `64.00 GB`, and `99.5%` and not `100%`."""
    if isinstance(edge, str | Gap):
        return measurement_text(measure, edge)
    if measure.aspect is Aspect.SHARE:
        return f"{_plain(edge)}%"
    return measurement_text(measure, edge).replace(".00 ", " ")


def band_text(measure: Measure, band: Band) -> str:
    if band.exactly is not None:
        return edge_text(measure, band.exactly)
    if band.above is not None and band.up_to is not None:
        return f"{edge_text(measure, band.above)} – {edge_text(measure, band.up_to)}"
    if band.above is not None:
        return f"over {edge_text(measure, band.above)}"
    if band.up_to is not None:
        return f"up to {edge_text(measure, band.up_to)}"
    return "anything else"
