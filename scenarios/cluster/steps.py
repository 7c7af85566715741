"""What a scenario types into a program, and the files that the program starts with."""

import hashlib
from dataclasses import dataclass, field
from enum import StrEnum

from scenarios.cluster.modes import Match, Units

ANY_LINES = "..."
MAX_STEPS = 10_000


class Spacing(StrEnum):
    ANY = "any"
    EXACT = "exact"


class Order(StrEnum):
    EXACT = "exact"
    ANY = "any"


@dataclass(frozen=True, slots=True)
class Step:
    """One line to type, and what it should print. `prompt` is the one that follows its output, if not the usual."""

    run: str
    expect: str | None = None
    contains: tuple[str, ...] = ()
    lacks: tuple[str, ...] = ()
    spacing: Spacing = Spacing.ANY
    order: Order = Order.EXACT
    match: Match | None = None
    units: Units = Units.BOTH
    masks: tuple[str, ...] = ()
    bug: str = ""
    known_open: bool = False
    timeout: float | None = None
    prompt: str = ""

    @property
    def judges_text(self) -> bool:
        return self.expect is not None or bool(self.contains or self.lacks)

    @property
    def is_judged(self) -> bool:
        return self.judges_text or self.match is not None

    def unjudged(self) -> "Step":
        """The same typing, with nothing expected of it."""
        return Step(self.run, timeout=self.timeout, prompt=self.prompt)


@dataclass(frozen=True, slots=True)
class Attachment:
    """One of a scenario's `files`. With no `digest` only its name is known; `data` is there once it is loaded."""

    name: str
    digest: str = ""
    data: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, name: str, data: bytes) -> "Attachment":
        return cls(name, hashlib.sha256(data).hexdigest(), data)
