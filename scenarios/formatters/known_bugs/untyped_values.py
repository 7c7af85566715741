"""bug-1590: every value was read as a float, so whatever came with another wire tag was zero."""

from dataclasses import replace

from scenarios.cluster import Definition, ValType, Value
from scenarios.formatters.commands import View
from scenarios.formatters.known_bugs import Quirk, Signature, totals
from scenarios.formatters.lines import Fields


def read_as_float(value: Value) -> Fields | None:
    if value.wire == "fvalue":
        return None
    return totals(0)


def _is_word(view: View | None, definition: Definition | None) -> bool:
    return definition is not None and definition.valtype is not ValType.NUMERIC


QUIRK = Quirk(
    "untyped-values",
    "Anything but an fvalue is printed as 0.00",
    lambda stages: replace(stages, coerce=read_as_float),
    bug="bug-1590",
    after="after-1590",
    signature=Signature("is printed as 0.00", "a string or boolean value", _is_word),
    has_own_rules=True,
    rank=1,
)
