"""bug-1593: `info resource` added up what each worker reported, even where a sum means nothing."""

from collections.abc import Iterator
from dataclasses import replace

from scenarios.cluster import Cluster, Definition, ValType
from scenarios.formatters.commands import View
from scenarios.formatters.known_bugs import Quirk, Signature, totals
from scenarios.formatters.known_bugs.untyped_values import read_as_float
from scenarios.formatters.lines import Line, Role
from scenarios.formatters.stages import Stages, word


def _summed(stages: Stages, cluster: Cluster, definition: Definition) -> Iterator[Line]:
    name = definition.name
    reported = [worker.values[name] for worker in cluster.workers if name in worker.values]
    intact = [value for value in reported if not stages.coerce(value)]
    if definition.valtype is ValType.NUMERIC or stages.coerce is read_as_float:
        fields = totals(sum(value.number or 0 for value in intact))
    else:
        words = [word(value) for value in intact if value.valtype is definition.valtype]
        first = words[0] if words else "<none>"
        fields = (("value", f"{first} (reported by {len(words)} worker(s))"),)
    yield Line(Role.VALUE, f"resource {name}: ", fields, resource=name)
    yield Line(Role.METADATA, "  ", (("valtype", definition.valtype.value),), resource=name)


def _is_listed(view: View | None, definition: Definition | None) -> bool:
    # How a pool's size is scaled has nothing to do with sums.
    return view is View.RESOURCE and not (definition and definition.cluster_wide and definition.scale)


QUIRK = Quirk(
    "summed-resources",
    "info resource lists every resource and sums it over the workers",
    lambda stages: replace(stages, listed=lambda _: True, describe=_summed, describes_from_workers=True),
    bug="bug-1593",
    command="info resource all",
    after="after-1593",
    also_in=("before-1590", "after-1590"),
    signature=Signature("is summed over the workers", "a resource's definition", _is_listed),
    has_own_rules=True,
    rank=2,
)
