"""What a scenario types into a program, and the files that the program starts with."""

import hashlib
import re
from dataclasses import dataclass, field
from enum import StrEnum

from scenarios.cluster.modes import Match, Units

ANY_LINES = "..."
MAX_STEPS = 10_000
MAX_REPEAT = 10_000
_SECRET = re.compile(r"\{secret\.(\w+)\}")


class Spacing(StrEnum):
    ANY = "any"
    EXACT = "exact"


class Order(StrEnum):
    EXACT = "exact"
    ANY = "any"


@dataclass(frozen=True, slots=True)
class Step:
    """One line to type, or a command's arguments, and what it should print.

    `prompt` is the one that follows its output, if not the usual. `stdin`, `stderr` and `exit_code` are a command's.
    """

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
    program: str = ""
    stdin: str = ""
    stderr: str | None = None
    exit_code: int | None = None
    within: float | None = None
    logs: tuple[str, ...] = ()

    def __reduce__(self) -> tuple[type["Step"], tuple[object, ...]]:
        """Pickle it by its constructor, which is several times as quick as a frozen dataclass's own way."""
        return Step, tuple([getattr(self, name) for name in self.__slots__])

    @property
    def judges_text(self) -> bool:
        return self.expect is not None or bool(self.contains or self.lacks)

    @property
    def is_judged(self) -> bool:
        of_a_command = self.stderr is not None or self.exit_code is not None
        return self.judges_text or self.match is not None or bool(self.logs) or of_a_command

    @property
    def command_keys(self) -> list[str]:
        """Name the keys in use that only a command's step can have."""
        used = {"stdin": self.stdin, "stderr": self.stderr is not None, "exit": self.exit_code is not None}
        return [key for key, is_used in used.items() if is_used]

    @property
    def secret_variables(self) -> list[str]:
        """Name the variables whose values the step types, each written as `{secret.NAME}`."""
        return _SECRET.findall(self.run + self.stdin)

    @property
    def indent(self) -> str:
        return self.run[: len(self.run) - len(self.run.lstrip(" "))]

    @property
    def format_3_keys(self) -> list[str]:
        used = {"program": self.program, "within": self.within, "logs": self.logs}
        return [key for key, is_used in used.items() if is_used] + self.command_keys

    def unjudged(self) -> "Step":
        """Return a step that types the same, with nothing expected of it."""
        return Step(self.run, timeout=self.timeout, prompt=self.prompt, program=self.program, stdin=self.stdin)


@dataclass(frozen=True, slots=True)
class Attachment:
    """One of a scenario's `files`. With no `digest` only its name is known; `data` is there once it is loaded."""

    name: str
    digest: str = ""
    data: bytes | None = field(default=None, compare=False, repr=False)

    @classmethod
    def of(cls, name: str, data: bytes) -> "Attachment":
        return cls(name, hashlib.sha256(data).hexdigest(), data)
