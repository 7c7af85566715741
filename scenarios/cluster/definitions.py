"""What a resource is: its type, scope and unit."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property


class ValType(StrEnum):
    NUMERIC = "numeric"
    STRING = "string"
    BOOLEAN = "boolean"


class Flag(StrEnum):
    BUILTIN = "BUILTIN"
    DYNAMIC = "DYNAMIC"
    GLOBAL = "GLOBAL"
    SHARED = "SHARED"
    EXTERNAL = "EXTERNAL"
    RELEASE = "RELEASE"
    DEFAULT_HOST = "DEFAULT_HOST"
    CONSUMABLE = "CONSUMABLE"
    LIMIT = "LIMIT"


class Unit(StrEnum):
    BYTES = "bytes"
    MEGABYTES = "megabytes"
    NONE = "none"


BYTES_IN = {Unit.BYTES: 1, Unit.MEGABYTES: 1024**2, Unit.NONE: 0}

# XCE goes by the name.
KNOWN_UNITS = dict.fromkeys(("mem", "tmp", "maxmem", "maxswap", "maxtmp"), Unit.BYTES) | {"swp": Unit.MEGABYTES}
KNOWN_CAPACITIES = {"mem": "maxmem", "swp": "maxswap", "tmp": "maxtmp"}


@dataclass(frozen=True)
class Definition:
    """The definition of one resource.

    `unit` and `capacity` are what the scenario said; `scale` and `capacity_name` are what holds.
    """

    name: str
    valtype: ValType
    flags: frozenset[Flag] = frozenset()
    desc: str = ""
    interval: int = 0
    unit: Unit | None = None
    capacity: str = ""

    @cached_property
    def flag_names(self) -> list[str]:
        return [flag.value for flag in Flag if flag in self.flags]

    @cached_property
    def cluster_wide(self) -> bool:
        return Flag.GLOBAL in self.flags or Flag.SHARED in self.flags

    @cached_property
    def consumable(self) -> bool:
        return Flag.CONSUMABLE in self.flags

    @cached_property
    def load_metric(self) -> bool:
        return Flag.DYNAMIC in self.flags and self.valtype is ValType.NUMERIC and not self.consumable

    @cached_property
    def effective_unit(self) -> Unit:
        return self.unit or KNOWN_UNITS.get(self.name, Unit.NONE)

    @cached_property
    def scale(self) -> int:
        """How many bytes a figure of 1 stands for; 0 for a resource that is no size."""
        return BYTES_IN[self.effective_unit]

    @cached_property
    def capacity_name(self) -> str:
        """The resource whose value bounds `used`, which may be this one."""
        return self.capacity or KNOWN_CAPACITIES.get(self.name, self.name)
