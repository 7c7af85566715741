"""One command's output as it arrives, and whether it has ended at a prompt."""

from collections.abc import Sequence
from typing import NamedTuple

from scenarios.readers.rules import Rules
from scenarios.readers.terminal import shown_text
from scenarios.readers.transcript import Exchange
from scenarios.text import storable

_LONGEST_PROMPT_LINE = 8192
_SURE_TO_BE_ECHOED = 40
_KEPT_OF_A_FLOOD = 1 << 16


class End(NamedTuple):
    """The `prompt` is on the line that starts at byte `start`."""

    prompt: str
    start: int


def _shown(data: bytes | bytearray) -> str:
    text = data.decode(errors="replace")
    if text.replace("\n", "").isprintable():  # Nearly all output is, and this is called several times a step.
        return text
    return storable(shown_text(text))


class Output:
    """`questions` are other prompts that may end it. Unlike the usual one, they may follow text on their line."""

    def __init__(self, command: str, rules: Rules, questions: Sequence[str] = (), *, is_echoed: bool = False) -> None:
        self.command = command
        self.rules = rules
        self.questions = questions
        self.is_echoed = is_echoed
        self.data = bytearray()
        self._mark = rules.prompt.strip()
        self._scanned = 0
        self._logged_after: End | None = None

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
        if self.rules.ignore:
            return self._end_before_log_lines()
        return None

    def _is_redrawing(self, start: int) -> bool:
        """A line editor may write the old prompt again while it takes the command."""
        return self.is_echoed and start == 0 and b"\r" in self.data

    def _end_before_log_lines(self) -> End | None:
        """Each whole line is looked at once, however many pieces the output comes in."""
        start = self._scanned
        self._scanned = max(self.data.rfind(b"\n", start) + 1, start)
        fresh = self.data[start : self._scanned]
        if self._logged_after or any(prompt.encode() in fresh for prompt in self._marks()):
            for line in fresh.split(b"\n")[:-1]:
                self._take_line(_shown(line).rstrip("\r"), start)
                start += len(line) + 1
        if self._scanned < len(self.data):
            return None  # A line is still being written.
        return self._logged_after

    def _marks(self) -> list[str]:
        return [self._mark, *(question.strip() for question in self.questions)]

    def _take_line(self, line: str, start: int) -> None:
        """A prompt has no line end of its own, so the first log line after it shares its line."""
        for prompt in (self.rules.prompt, *self.questions):
            before, mark, after = line.partition(prompt.strip())
            is_in_place = prompt in self.questions or not before.strip()
            if mark and is_in_place and after.strip() and self.rules.ignores(after.removeprefix(" ")):
                self._logged_after = End(prompt, start)
                return
        if line.strip() and not self.rules.ignores(line):
            self._logged_after = None

    def keep_only_the_start(self) -> None:
        del self.data[_KEPT_OF_A_FLOOD:]

    def exchange(self, end: End | None) -> Exchange:
        if end:
            text = _shown(self.data[: end.start]) + self._around_the_prompt(end)
            prompt = end.prompt
        else:
            text = _shown(self.data)
            prompt = ""
        lines = []
        if text:
            lines = text.removesuffix("\n").split("\n")
        if self.is_echoed:
            self._drop_the_echo(lines)
        return Exchange(self.command, tuple(lines), prompt)

    def _around_the_prompt(self, end: End) -> str:
        """The text of a question, and the log lines that followed."""
        text, mark = _shown(self.data[end.start :]), end.prompt.strip()
        if "\n" in text:
            before, _, after = text.partition(mark)
        else:
            before, _, after = text.rpartition(mark)
        parts = (before.rstrip(), after.removeprefix(" ").rstrip())
        return "\n".join(part for part in parts if part)

    def _drop_the_echo(self, lines: list[str]) -> None:
        for position, line in enumerate(lines):
            if self._is_the_echo(line):
                del lines[position]
                return
            if not self.rules.ignores(line):
                return

    def _is_the_echo(self, line: str) -> bool:
        """A line editor may draw the prompt again. It scrolls a long command, so only its end is sure to be there."""
        if len(self.command) > _SURE_TO_BE_ECHOED:
            return line.rstrip().endswith(self.command[-_SURE_TO_BE_ECHOED:])
        return line.strip().removeprefix(self._mark).lstrip() == self.command
