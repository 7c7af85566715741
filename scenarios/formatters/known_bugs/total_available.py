"""No bug, but the layout of a worker's numbers in the oldest records."""

from dataclasses import replace

from scenarios.formatters.known_bugs import Quirk, Signature, totals

QUIRK = Quirk(
    "total-available",
    "A worker's numerics have the older total/available layout",
    lambda stages: replace(stages, worker_numeric=lambda _stages, _definition, _value, number: totals(number)),
    also_in=("before-1590", "after-1590", "before-1593", "after-1593"),
    signature=Signature("has the older total/available layout", "a worker's numeric value"),
    has_own_rules=True,
    rank=3,
)
