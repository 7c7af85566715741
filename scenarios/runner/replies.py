"""What one build made of one line of a console."""

import hashlib
from dataclasses import replace

from pydantic import BaseModel

from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, Exchange

MOST_LINES = 2000
_MOST_CHARACTERS = 200_000


class LineReply(BaseModel):
    """One build's reply to a line that was typed in a console.

    `ending` is the program's once it has ended, or that of the `ended_service`, or that of a child if it
    `lost_a_child`. `trouble` says why it could not start, or had to be stopped. `refusal` says why the line was not
    typed, and ends nothing. `services` are those that the line's program needs, beyond the scenario's own. An empty
    reply is from a build that had ended before.
    `omitted_digest` stands for the output that was not kept, so that two builds can still be compared by it.
    `password_prompt` is what the program now shows, if it waits for a password. If the line was one, `stand_in` is the
    `{secret.NAME}` to keep in its place.
    """

    exchange: Exchange | None = None
    omitted_lines: int = 0
    omitted_digest: str = ""
    ending: Ending | None = None
    ended_service: str = ""
    lost_a_child: bool = False
    trouble: str = ""
    refusal: str = ""
    services: list[str] = []
    password_prompt: str = ""
    stand_in: str = ""

    @property
    def is_last(self) -> bool:
        return self.ending is not None or not (self.exchange or self.refusal)

    def shortened(self, rules: Rules) -> "LineReply":
        """Return the reply with only as much of each output as a page can show."""
        if self.exchange is None:
            return self
        whole = self.exchange
        asides = tuple(aside._replace(lines=_start_of(aside.lines)) for aside in whole.asides)
        short = replace(whole, lines=_start_of(whole.lines), asides=asides)
        omitted = (*whole.lines[len(short.lines) :], *whole.stderr[len(short.stderr) :])
        text = "".join(f"{line}\n" for line in omitted if not rules.ignores(line))
        digest = text and hashlib.sha256(text.encode()).hexdigest()
        count = _length(whole) - _length(short)
        return self.model_copy(update={"exchange": short, "omitted_lines": count, "omitted_digest": digest})


def _length(exchange: Exchange) -> int:
    return len(exchange.lines) + sum(len(aside.lines) for aside in exchange.asides)


def _start_of(lines: tuple[str, ...]) -> tuple[str, ...]:
    size = 0
    for count, line in enumerate(lines):
        size += len(line)
        if count == MOST_LINES or size > _MOST_CHARACTERS:
            return lines[:count]
    return lines
