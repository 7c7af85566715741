"""bug-1590-logs: the scheduler logs nothing when it applies a boolean."""

from dataclasses import replace

from scenarios.cluster import Definition, ValType
from scenarios.formatters.commands import View
from scenarios.formatters.known_bugs import Quirk, Signature


def _is_logged_boolean(view: View | None, definition: Definition | None) -> bool:
    return view is View.TRACE and definition is not None and definition.valtype is ValType.BOOLEAN


QUIRK = Quirk(
    "silent-boolean-trace",
    "Booleans have no trace line",
    lambda stages: replace(stages, traced=lambda value: value.wire != "bvalue"),
    bug="bug-1590-logs",
    command="trace all",
    before="after-1800",
    also_in=("before-1590", "after-1590", "before-1593", "after-1593", "before-1800"),
    signature=Signature("has no trace line", "a trace line of a boolean", _is_logged_boolean),
    has_own_rules=True,
    rank=5,
)
