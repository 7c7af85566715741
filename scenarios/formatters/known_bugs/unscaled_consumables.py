"""bug-1800: consumable sizes missed the formatter that `maxmem` goes through."""

from dataclasses import replace

from scenarios.cluster import Definition
from scenarios.formatters.commands import View
from scenarios.formatters.known_bugs import Quirk, Signature
from scenarios.formatters.numbers import fixed


def _is_consumable(view: View | None, definition: Definition | None) -> bool:
    return definition is not None and (definition.consumable or definition.name in ("mem", "swp", "tmp"))


QUIRK = Quirk(
    "unscaled-consumables",
    "Consumable sizes are printed as bare figures, never scaled",
    lambda stages: replace(stages, consumable_amount=lambda _definition, number, _units: fixed(number, 2)),
    bug="bug-1800",
    after="after-1800",
    signature=Signature("is unscaled", "a consumable size such as mem, swp or tmp", _is_consumable),
    has_own_rules=True,
    rank=4,
)
