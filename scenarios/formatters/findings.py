"""A finding in words."""

from scenarios.cluster import Units
from scenarios.cluster.findings import Finding, Kind, Usage
from scenarios.formatters.lines import fields_text
from scenarios.formatters.numbers import consumable_amount
from scenarios.formatters.stages import Stages
from scenarios.text import quoted

_TIMES = {1: "once", 2: "twice"}


def explain(finding: Finding) -> str:
    definition, value = finding.definition, finding.value
    if value is None:
        return "It is cluster-wide, but the shared pool has no value for it."
    if finding.usage:
        return _over_capacity(finding, finding.usage)
    if finding.pool:
        pool = fields_text(Stages(Units.HUMAN).pool_fields(definition, finding.pool))
        return f"This replica disagrees with the shared pool, which has {pool}."
    return {
        Kind.WRONG_TYPE: f"It arrived as {value.wire}, a {value.valtype}, but is defined as {definition.valtype}.",
        Kind.UNKNOWN_TAG: f"Its wire tag {quoted(value.wire)} is unknown, so it is not read as a number.",
        Kind.NOT_FINITE: "It is not a finite number.",
        Kind.NEGATIVE: "It is a negative amount.",
    }[finding.kind]


def _over_capacity(finding: Finding, usage: Usage) -> str:
    definition = finding.definition
    used, capacity = (consumable_amount(definition, figure, Units.HUMAN) for figure in usage)
    bound = definition.capacity_name
    if bound == definition.name:
        bound = "its capacity"
    text = f"used ({used}) exceeds {bound} ({capacity})."
    times = usage.excess_scalings
    if definition.scale and times:
        mended = consumable_amount(definition, usage.used / 1024**times, Units.HUMAN)
        text += f" It may be {mended}, scaled {_TIMES.get(times, f'{times} times')} by 1024."
    return text
