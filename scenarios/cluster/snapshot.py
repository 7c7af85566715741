"""A cluster at one moment."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from scenarios.cluster.definitions import Definition
from scenarios.cluster.values import Value
from scenarios.errors import InputError, NotFoundError
from scenarios.text import quoted, suggest

LIMITS = {"workers": 50_000, "definitions": 2_000, "values": 2_000_000}


def check_count(what: str, count: int, source: str = "", line: int | None = None) -> None:
    if count > LIMITS[what]:
        raise InputError(f"there are more {what} than the limit of {LIMITS[what]:,}", source=source, line=line)


@dataclass(frozen=True, slots=True)
class Worker:
    name: str
    values: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Cluster:
    definitions: Sequence[Definition] = ()
    workers: Sequence[Worker] = ()
    shared: Mapping[str, Value] = field(default_factory=dict)

    def __post_init__(self) -> None:
        # Two clusters are equal whichever kind of sequence built them.
        object.__setattr__(self, "definitions", tuple(self.definitions))
        object.__setattr__(self, "workers", tuple(self.workers))

    @cached_property
    def definitions_by_name(self) -> dict[str, Definition]:
        return {definition.name: definition for definition in self.definitions}

    @cached_property
    def workers_by_name(self) -> dict[str, Worker]:
        return {worker.name: worker for worker in self.workers}

    def definition(self, name: str) -> Definition:
        if name not in self.definitions_by_name:
            raise NotFoundError(f"there is no resource {quoted(name)}{suggest(name, self.definitions_by_name)}")
        return self.definitions_by_name[name]

    def bound_of(self, definition: Definition) -> Definition | None:
        """The resource whose value is a consumable's capacity. `mem` has none where `maxmem` is not defined."""
        return self.definitions_by_name.get(definition.capacity_name)

    def worker(self, name: str) -> Worker:
        if name not in self.workers_by_name:
            raise NotFoundError(f"there is no worker {quoted(name)}{suggest(name, self.workers_by_name)}")
        return self.workers_by_name[name]
