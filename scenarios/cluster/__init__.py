"""A cluster as XCE knows it, and the scenario around it. Plain Python."""

from scenarios.cluster.definitions import Definition, Flag, Unit, ValType
from scenarios.cluster.document import Check, Document, Match, Units
from scenarios.cluster.snapshot import Cluster, Worker
from scenarios.cluster.values import Number, Value

__all__ = [
    "Check",
    "Cluster",
    "Definition",
    "Document",
    "Flag",
    "Match",
    "Number",
    "Unit",
    "Units",
    "ValType",
    "Value",
    "Worker",
]
