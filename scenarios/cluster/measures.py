"""What workers are sorted, filtered and shaded by: one figure of one resource."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from enum import Enum, StrEnum

from scenarios.cluster.definitions import Definition, ValType
from scenarios.cluster.findings import capacity_of
from scenarios.cluster.snapshot import Cluster
from scenarios.cluster.values import Number, Value


class Aspect(StrEnum):
    VALUE = "value"
    USED = "used"
    SHARE = "share"


class Gap(Enum):
    """Why a worker has no figure. None of these is a zero."""

    NOT_REPORTED = "not reported"
    NOT_A_NUMBER = "not a number"
    NO_CAPACITY = "no capacity"


Measurement = Number | str | Gap


@dataclass(frozen=True)
class Measure:
    """One figure of a resource: its value, its `used` or its share.

    A value or `used` is in the resource's own unit, and a share in per cent of its capacity.
    """

    definition: Definition
    aspect: Aspect = Aspect.VALUE

    @property
    def key(self) -> str:
        """Return the measure's name in an address.

        With the aspect always written, no resource's name can be taken for anything else.
        """
        return f"{self.definition.name}.{self.aspect}"

    @property
    def label(self) -> str:
        name = self.definition.name
        if self.aspect is Aspect.SHARE:
            return f"share of {name} in use"
        if self.definition.consumable:
            return f"{name} {self.aspect}"
        return name

    @property
    def is_numeric(self) -> bool:
        return self.definition.valtype is ValType.NUMERIC

    @property
    def resources(self) -> list[str]:
        """The resources whose values it is worked out from."""
        if self.aspect is Aspect.SHARE:
            return [self.definition.name, self.definition.capacity_name]
        return [self.definition.name]

    def take(self, cluster: Cluster, values: Mapping[str, Value]) -> Measurement:
        """Measure one worker's `values`. Without a replica of a cluster-wide resource, it has the pool's value."""
        if self.definition.cluster_wide and self.definition.name not in values:
            values = cluster.shared
        value = values.get(self.definition.name)
        if value is None:
            return Gap.NOT_REPORTED
        if not self.is_numeric:
            return value.text

        number = value.number
        if number is not None and self.aspect is not Aspect.VALUE:
            number = value.used
        if number is None or math.isnan(number):
            return Gap.NOT_A_NUMBER
        if self.aspect is not Aspect.SHARE:
            return number

        capacity = capacity_of(cluster, self.definition, values)
        if capacity is None or not 0 < capacity < math.inf:
            return Gap.NO_CAPACITY
        return number * 100 / capacity


def measures_of(cluster: Cluster, definition: Definition) -> list[Measure]:
    """List every figure that a resource has, with the one that says most about its use last."""
    measures = [Measure(definition)]
    if definition.consumable and definition.valtype is ValType.NUMERIC:
        measures.append(Measure(definition, Aspect.USED))
        if cluster.bound_of(definition):
            measures.append(Measure(definition, Aspect.SHARE))
    return measures


def find_measure(cluster: Cluster, key: str) -> Measure | None:
    """Find a measure by a key such as `mem.used`. A resource's bare name stands for its value."""
    definitions = cluster.definitions_by_name
    name, _, aspect = key.rpartition(".")
    if name in definitions:
        for measure in measures_of(cluster, definitions[name]):
            if measure.aspect == aspect.lower():
                return measure
    if key in definitions:
        return Measure(definitions[key])
    return None
