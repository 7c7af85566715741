"""A run of a program as the runner saw it: what each command printed, and how the program ended.

Unlike a paste, it leaves nothing to be guessed. It is kept as readable text, with a layout that says where each
output stands.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from enum import StrEnum
from typing import Any

from scenarios.errors import InputError


class EndingKind(StrEnum):
    EXITED = "exited"
    SIGNALLED = "signalled"
    TIMED_OUT = "timed out"
    FLOODED = "flooded"


@dataclass(frozen=True, slots=True)
class Ending:
    """`detail` is the exit code, the signal's name, or the seconds that were waited."""

    kind: EndingKind
    detail: str = ""


@dataclass(frozen=True, slots=True)
class Exchange:
    """A line that was typed, and the lines that came back. `prompt` ended them; it is empty where none came."""

    command: str
    lines: tuple[str, ...]
    prompt: str = ""


@dataclass(frozen=True, slots=True)
class Transcript:
    """`start` is what came before the first prompt. `farewell` is None unless the program was asked to quit."""

    start: Exchange
    typed: tuple[Exchange, ...]
    farewell: Exchange | None
    ending: Ending

    @property
    def exchanges(self) -> list[Exchange]:
        exchanges = [self.start, *self.typed]
        if self.farewell:
            exchanges.append(self.farewell)
        return exchanges

    def lines(self) -> Iterator[str]:
        """Each command stands after the prompt that asked for it, on the line above its output."""
        prompt = None
        for exchange in self.exchanges:
            if prompt is not None:
                yield prompt + exchange.command
            yield from exchange.lines
            prompt = exchange.prompt

    @property
    def text(self) -> str:
        return "".join(f"{line}\n" for line in self.lines())

    @property
    def layout(self) -> dict[str, Any]:
        return {
            "outputs": [[each.command, len(each.lines), each.prompt] for each in self.exchanges],
            "quit": self.farewell is not None,
            "ending": [self.ending.kind.value, self.ending.detail],
        }

    @classmethod
    def from_layout(cls, text: str, layout: dict[str, Any]) -> "Transcript":
        try:
            transcript = cls._unchecked(text.split("\n"), layout)
        except (KeyError, IndexError, TypeError, ValueError):
            transcript = None
        if transcript is None or transcript.text != text:
            raise InputError("the transcript's layout does not fit its text")
        return transcript

    @classmethod
    def _unchecked(cls, lines: list[str], layout: dict[str, Any]) -> "Transcript":
        exchanges = []
        position = 0
        for command, count, prompt in layout["outputs"]:
            if not 0 <= count <= len(lines) - position or "\n" in f"{prompt}{command}":
                raise ValueError
            exchanges.append(Exchange(str(command), tuple(lines[position : position + count]), str(prompt)))
            position += count + 1
        farewell = None
        if layout["quit"]:
            farewell = exchanges.pop()
        kind, detail = layout["ending"]
        return cls(exchanges[0], tuple(exchanges[1:]), farewell, Ending(EndingKind(kind), str(detail)[:40]))
