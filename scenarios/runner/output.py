"""One command's output as it arrives, and whether it has ended at a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

from scenarios.readers.rules import Rules
from scenarios.readers.terminal import shown_text
from scenarios.readers.transcript import Exchange
from scenarios.text import storable

_LONGEST_PROMPT_LINE = 8192
_KEPT_OF_A_FLOOD = 1 << 16


class End(NamedTuple):
    """The `prompt` is on the line that starts at byte `start`."""

    prompt: str
    start: int


def _shown(data: bytes | bytearray) -> str:
    return storable(shown_text(data.decode(errors="replace")))


class Output:
    """`questions` are other prompts that may end it. Unlike the usual one, they may follow text on their line."""

    def __init__(self, command: str, rules: Rules, questions: Sequence[str] = (), *, is_echoed: bool = False) -> None:
        self.command = command
        self.rules = rules
        self.questions = questions
        self.is_echoed = is_echoed
        self.data = bytearray()
        self._mark = rules.prompt.strip()
        self._ruled_out = 0

    def end(self) -> End | None:
        """A prompt that starts a line, and has nothing after it but ignored lines."""
        start = self.data.rfind(b"\n", -_LONGEST_PROMPT_LINE) + 1
        if len(self.data) - start < _LONGEST_PROMPT_LINE and not self._is_redrawing(start):
            last_line = _shown(self.data[start:]).rstrip()
            for question in self.questions:
                if last_line.endswith(question.strip()):
                    return End(question, start)
            if last_line.lstrip(" ") == self._mark:
                return End(self.rules.prompt, start)
        return self._end_before_log_lines() if self.rules.ignore else None

    def _is_redrawing(self, start: int) -> bool:
        """A line editor may write the old prompt again while it takes the command."""
        return self.is_echoed and start == 0 and b"\r" in self.data

    def _end_before_log_lines(self) -> End | None:
        position = self.data.rfind(self._mark.encode(), self._ruled_out)
        if position < 0:
            self._ruled_out = max(len(self.data) - len(self._mark.encode()), 0)
            return None
        start = self.data.rfind(b"\n", 0, position) + 1
        first, *others = _shown(self.data[start:]).split("\n")
        following = [first.removeprefix(self._mark).removeprefix(" "), *others]
        ended = [line for line in following[:-1] if line.strip()]
        if not first.startswith(self._mark) or not all(map(self.rules.ignores, ended)):
            self._ruled_out = position + 1
            return None
        return End(self.rules.prompt, start) if ended and not following[-1] else None

    def keep_only_the_start(self) -> None:
        del self.data[_KEPT_OF_A_FLOOD:]

    def exchange(self, end: End | None) -> Exchange:
        text = _shown(self.data if end is None else self.data[: end.start])
        if end and end.prompt in self.questions:
            text += _shown(self.data[end.start :]).rstrip().removesuffix(end.prompt.strip()).rstrip()
        elif end:
            text += _shown(self.data[end.start :]).lstrip(" ").removeprefix(self._mark).removeprefix(" ").rstrip()
        lines = text.removesuffix("\n").split("\n") if text else []
        if self.is_echoed:
            self._drop_the_echo(lines)
        return Exchange(self.command, tuple(lines), end.prompt if end else "")

    def _drop_the_echo(self, lines: list[str]) -> None:
        """A line editor scrolls a long command, so only its end is sure to be there."""
        for position, line in enumerate(lines):
            if line.rstrip().endswith(self.command[-40:]):
                del lines[position]
                return
            if not self.rules.ignores(line):
                return
