"""One module for each way in which a past build printed differently.

Each has a `QUIRK`, and `formatters/quirks.py` finds it by itself. docs/reference/rendering.md has an example.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

from scenarios.cluster import Definition, Number
from scenarios.formatters.commands import View
from scenarios.formatters.lines import Fields
from scenarios.formatters.numbers import fixed
from scenarios.formatters.stages import Stages


def _any_resource(view: View | None, definition: Definition | None) -> bool:
    return True


class Signature(NamedTuple):
    """How a quirk is recognised: what a line with it is said to be, and what a capture needs to show that it is gone.

    `concerns` tells whether a new difference in a resource's line could be the same bug in another form.
    """

    symptom: str = "is printed as it was before the fix"
    needs: str = "a value that the bug would print differently"
    concerns: Callable[[View | None, Definition | None], bool] = _any_resource


@dataclass(frozen=True)
class Quirk:
    """One way in which a past XCE printed differently.

    `apply` replaces one of the stages of rendering, and `command` shows the result best.
    """

    name: str
    summary: str
    apply: Callable[[Stages], Stages]
    bug: str = ""
    command: str = "info worker all"
    # The revisions that differ by this quirk alone. For bug-2000 they default to `before-2000` and `expected`.
    before: str = ""
    after: str = ""
    # Other revisions that had it.
    also_in: tuple[str, ...] = ()
    signature: Signature = field(default_factory=Signature)
    # Whether `verification/` has rules that recognise it in any layout. If not, a line must be as `apply` prints it.
    has_own_rules: bool = False
    # Its place in lists. Quirks of one rank go by name.
    rank: int = 100


def totals(number: Number) -> Fields:
    """Print a number in the layout that every number had before the fix of bug-1593."""
    return (("total", fixed(number, 2)), ("available", fixed(number, 2)))
