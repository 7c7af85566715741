"""Doubtful data. It is shown as it is, with a finding beside it."""

import math
from collections.abc import Iterator, Mapping
from enum import StrEnum
from typing import NamedTuple

from scenarios.cluster.definitions import Definition
from scenarios.cluster.snapshot import Cluster, Worker
from scenarios.cluster.values import Number, Value


class Kind(StrEnum):
    OVER_CAPACITY = "over-capacity"
    WRONG_TYPE = "wrong-type"
    UNKNOWN_TAG = "unknown-tag"
    NOT_FINITE = "not-finite"
    NEGATIVE = "negative"
    REPLICA_DIFFERS = "replica-differs"
    NO_POOL_VALUE = "no-pool-value"


class Usage(NamedTuple):
    """A consumable's `used` and its capacity, both in the resource's own unit."""

    used: Number
    capacity: Number

    @property
    def share(self) -> float | None:
        """Return the part of the capacity that is in use, for a meter, or None where no meter can be drawn."""
        if 0 < self.capacity < math.inf and math.isfinite(self.used):
            return self.used / self.capacity
        return None

    @property
    def excess_scalings(self) -> int:
        """Count the divisions by 1024 that bring `used` within capacity.

        It is 0 if none does, or if it is only a little over.
        """
        if self.used < 2 * self.capacity:
            return 0
        for times in range(1, 7):
            if self.used / 1024**times <= self.capacity:
                return times
        return 0


class Finding(NamedTuple):
    kind: Kind
    definition: Definition
    value: Value | None = None
    usage: Usage | None = None
    pool: Value | None = None


def capacity_of(cluster: Cluster, definition: Definition, values: Mapping[str, Value]) -> Number | None:
    """Return a consumable's capacity, in the consumable's own unit. `values` are one worker's, or the pool's."""
    bound = cluster.bound_of(definition)
    if bound is None:
        return None
    limit = values.get(bound.name) or cluster.shared.get(bound.name)
    if limit is None:
        return None
    capacity = limit.number
    if capacity is not None and definition.scale and bound.scale and definition.scale != bound.scale:
        return capacity * bound.scale / definition.scale
    return capacity


def usage_of(cluster: Cluster, definition: Definition, values: Mapping[str, Value]) -> Usage | None:
    """Return a consumable's use and capacity, if it has both. `values` are one worker's, or the pool's."""
    value = values.get(definition.name)
    if not definition.consumable or value is None or value.number is None:
        return None
    capacity = capacity_of(cluster, definition, values)
    if capacity is None:
        return None
    return Usage(value.used, capacity)


def value_findings(cluster: Cluster, definition: Definition, values: Mapping[str, Value]) -> Iterator[Finding]:
    value = values.get(definition.name)
    if value is None:
        if values is cluster.shared and definition.cluster_wide:
            yield Finding(Kind.NO_POOL_VALUE, definition)
        return

    valtype = value.valtype
    if valtype is None:
        yield Finding(Kind.UNKNOWN_TAG, definition, value)
    elif valtype is not definition.valtype:
        yield Finding(Kind.WRONG_TYPE, definition, value)

    number = value.number
    if number is not None:
        used = value.used
        if not (math.isfinite(number) and math.isfinite(used)):
            yield Finding(Kind.NOT_FINITE, definition, value)
        elif number < 0 or used < 0:
            yield Finding(Kind.NEGATIVE, definition, value)
        if 0 < used < math.inf:
            usage = usage_of(cluster, definition, values)
            if usage and used > usage.capacity:
                yield Finding(Kind.OVER_CAPACITY, definition, value, usage)

    if definition.cluster_wide:
        pool = cluster.shared.get(definition.name)
        if pool and _differs(value, pool):
            yield Finding(Kind.REPLICA_DIFFERS, definition, value, pool=pool)


def _differs(replica: Value, pool: Value) -> bool:
    if replica.valtype is not pool.valtype or replica.text != pool.text:
        return True
    return replica.used_text not in ("", pool.used_text or "0")


def worker_findings(cluster: Cluster, worker: Worker) -> list[Finding]:
    definitions = cluster.definitions_by_name
    return [found for name in worker.values for found in value_findings(cluster, definitions[name], worker.values)]


def pool_findings(cluster: Cluster) -> list[Finding]:
    return [found for each in cluster.definitions for found in value_findings(cluster, each, cluster.shared)]
