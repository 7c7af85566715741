"""The registry of ways in which builds printed differently, and of the revisions that had them."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, replace

from scenarios.cluster import Cluster, Definition, Number, Units, ValType, Value
from scenarios.errors import InputError
from scenarios.formatters.lines import Fields, Line, Role
from scenarios.formatters.numbers import fixed
from scenarios.formatters.stages import Stages, word
from scenarios.text import quoted, suggest


def _totals(number: Number) -> Fields:
    return (("total", fixed(number, 2)), ("available", fixed(number, 2)))


def _summed(stages: Stages, cluster: Cluster, definition: Definition) -> Iterator[Line]:
    name = definition.name
    seen = [worker.values[name] for worker in cluster.workers if name in worker.values]
    kept = [value for value in seen if not stages.coerce(value)]
    if definition.valtype is ValType.NUMERIC or stages.coerce is _untyped:
        fields = _totals(sum(value.number or 0 for value in kept))
    else:
        typed = [value for value in kept if value.valtype is definition.valtype]
        fields = (("value", f"{word(typed[0]) if typed else '<none>'} (reported by {len(typed)} worker(s))"),)
    yield Line(Role.VALUE, f"resource {name}: ", fields, resource=name)
    yield Line(Role.METADATA, "  ", (("valtype", definition.valtype.value),), resource=name)


def _untyped(value: Value) -> Fields | None:
    return None if value.wire == "fvalue" else _totals(0)


@dataclass(frozen=True)
class Quirk:
    """`command` shows it best. `before` and `after` are the revisions that differ by this quirk alone."""

    name: str
    summary: str
    apply: Callable[[Stages], Stages]
    bug: str = ""
    command: str = "info worker all"
    before: str = ""
    after: str = ""


QUIRKS = {
    quirk.name: quirk
    for quirk in (
        Quirk(
            "untyped-values",
            "Anything but an fvalue is printed as 0.00",
            lambda stages: replace(stages, coerce=_untyped),
            bug="bug-1590",
            before="before-1590",
            after="after-1590",
        ),
        Quirk(
            "summed-resources",
            "info resource lists every resource and sums it over the workers",
            lambda stages: replace(stages, listed=lambda _: True, describe=_summed, describes_from_workers=True),
            bug="bug-1593",
            command="info resource all",
            before="before-1593",
            after="after-1593",
        ),
        Quirk(
            "total-available",
            "A worker's numerics have the older total/available layout",
            lambda stages: replace(stages, worker_numeric=lambda _stages, _definition, _value, n: _totals(n)),
        ),
        Quirk(
            "unscaled-consumables",
            "Consumable sizes are printed as bare figures, never scaled",
            lambda stages: replace(stages, consumable_amount=lambda _definition, n, _units: fixed(n, 2)),
            bug="bug-1800",
            before="before-1800",
            after="after-1800",
        ),
        Quirk(
            "silent-boolean-trace",
            "Booleans have no trace line",
            lambda stages: replace(stages, traced=lambda value: value.wire != "bvalue"),
            bug="bug-1590-logs",
            command="trace all",
            before="after-1800",
            after="expected",
        ),
    )
}

EXPECTED = "expected"
_SILENT = frozenset({"silent-boolean-trace"})
_SUMMED = _SILENT | {"summed-resources", "total-available"}
REVISIONS: dict[str, frozenset[str]] = {
    "before-1590": _SUMMED | {"untyped-values"},
    "after-1590": _SUMMED,
    "before-1593": _SUMMED,
    "after-1593": _SILENT | {"total-available"},
    "before-1800": _SILENT | {"unscaled-consumables"},
    "after-1800": _SILENT,
    EXPECTED: frozenset(),
}


def quirks_of(revision: str) -> frozenset[str]:
    if revision not in REVISIONS:
        raise InputError(f"there is no revision {quoted(revision)}{suggest(revision, REVISIONS)}")
    return REVISIONS[revision]


def quirk_for(bug: str) -> Quirk | None:
    return next((quirk for quirk in QUIRKS.values() if quirk.bug and quirk.bug == bug.casefold()), None)


def stages_for(quirks: Iterable[str] = (), units: Units = Units.BOTH) -> Stages:
    """How a build with these quirks prints. No two quirks replace the same stage, so order is of no account."""
    stages = Stages(units)
    for name in quirks:
        stages = QUIRKS[name].apply(stages)
    return stages
