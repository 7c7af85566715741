"""A cluster as XCE knows it, and the scenario around it. Plain Python."""

from scenarios.cluster.definitions import Definition, Flag, Unit, ValType
from scenarios.cluster.document import Check, Document
from scenarios.cluster.modes import Match, Units
from scenarios.cluster.snapshot import Cluster, Worker
from scenarios.cluster.steps import Attachment, Order, Spacing, Step
from scenarios.cluster.values import Number, Value

__all__ = [
    "Attachment",
    "Check",
    "Cluster",
    "Definition",
    "Document",
    "Flag",
    "Match",
    "Number",
    "Order",
    "Spacing",
    "Step",
    "Unit",
    "Units",
    "ValType",
    "Value",
    "Worker",
]
