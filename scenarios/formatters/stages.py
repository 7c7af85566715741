"""The stages of rendering, each as a correct build does it. A quirk replaces one of them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from scenarios.cluster import Cluster, Definition, Number, Units, Value
from scenarios.formatters import numbers
from scenarios.formatters.lines import Fields, Line, Role
from scenarios.text import printable


def word(value: Value) -> str:
    """Format a value that is no number."""
    if value.valtype is None:
        return f"<unknown wire tag {printable(value.wire)}>"
    return printable(value.text)


def _numeric_fields(stages: "Stages", definition: Definition, value: Value, number: Number) -> Fields:
    if not definition.consumable:
        return (("value", numbers.amount(definition, number, stages.units)),)
    return (
        ("value", stages.consumable_amount(definition, number, stages.units)),
        ("used", stages.consumable_amount(definition, value.used, stages.units)),
    )


def _describe(stages: "Stages", cluster: Cluster, definition: Definition) -> Iterator[Line]:
    name = definition.name
    yield Line(Role.HEADING, f"resource {name}:", resource=name)
    for field in (
        ("desc", printable(definition.desc)),
        ("valtype", definition.valtype.value),
        ("flags", ",".join(definition.flag_names)),
        ("interval", str(definition.interval)),
    ):
        yield Line(Role.METADATA, "  ", (field,), resource=name)
    if not definition.cluster_wide:
        yield Line(Role.NOTE, "  host-based: see 'info worker <name>' for per-host values", resource=name)
    elif name in cluster.shared:
        yield Line(Role.VALUE, "  ", stages.pool_fields(definition, cluster.shared[name]), resource=name)
    else:
        yield Line(Role.NOTE, "  no value in the shared pool", resource=name)


NumericFormat = Callable[["Stages", Definition, Value, Number], Fields]


@dataclass(frozen=True)
class Stages:
    units: Units = Units.BOTH
    # Select: which resources `info resource all` lists, and which values are traced.
    listed: Callable[[Definition], bool] = lambda definition: definition.cluster_wide
    traced: Callable[[Value], bool] = lambda value: True
    # Aggregate: what `info resource` makes of one resource.
    describe: Callable[["Stages", Cluster, Definition], Iterator[Line]] = _describe
    # Coerce: the fields that a value is forced into, if it is not taken for what it is.
    coerce: Callable[[Value], Fields | None] = lambda value: None
    # Format.
    worker_numeric: NumericFormat = _numeric_fields
    consumable_amount: Callable[[Definition, Number, Units], str] = numbers.consumable_amount
    # Whether `info resource` reads the workers, which callers then have to load.
    describes_from_workers: bool = False

    def worker_fields(self, definition: Definition, value: Value) -> Fields:
        return self._fields(definition, value, self.worker_numeric)

    def pool_fields(self, definition: Definition, value: Value) -> Fields:
        return self._fields(definition, value, _numeric_fields)

    def _fields(self, definition: Definition, value: Value, numeric: NumericFormat) -> Fields:
        if coerced := self.coerce(value):
            return coerced
        number = value.number
        if number is None:
            return (("value", word(value)),)
        return numeric(self, definition, value, number)
