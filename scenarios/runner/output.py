"""One command's output as it arrives, and whether it has ended at a prompt."""

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

from scenarios.readers.rules import Rules
from scenarios.readers.terminal import shown_text
from scenarios.readers.transcript import Exchange

_END_OF_A_LINE = 8192
_SURE_TO_BE_ECHOED = 40


class End(NamedTuple):
    """Where an output ends.

    The `prompt` is on the line that starts at byte `start`. One that `follows_text` there may be output.
    """

    prompt: str
    start: int
    follows_text: bool = False


def shown(data: bytes | bytearray) -> str:
    """Return what a terminal would show, with each byte that is no text spelled out."""
    text = data.decode("utf-8", "backslashreplace")
    if text.replace("\n", "").isprintable():  # Nearly all output is, and this is called several times a step.
        return text
    return shown_text(text.replace("\0", r"\x00"))


def split_lines(text: str) -> tuple[str, ...]:
    return tuple(text.removesuffix("\n").split("\n")) if text else ()


@cache
def _by_mark(prompts: tuple[str, ...]) -> dict[str, str]:
    return {prompt.strip(): prompt for prompt in prompts}


class Output:
    """The output of one command, read until a prompt ends it.

    `questions` are prompts that may end it besides the program's usual ones.
    """

    def __init__(self, command: str, rules: Rules, questions: Sequence[str] = (), *, is_echoed: bool = False) -> None:
        self.command = command
        self.rules = rules
        self.questions = questions
        self.is_echoed = is_echoed
        self.data = bytearray()
        self._prompts = _by_mark(rules.prompts)
        self._scanned = 0
        self._logged_after: End | None = None

    def end(self) -> End | None:
        """Find the prompt that has nothing after it but ignored lines."""
        # Only the end of a long line is read, since this is asked again for each piece that comes.
        earliest = max(len(self.data) - _END_OF_A_LINE, 0)
        start = self.data.rfind(b"\n", earliest) + 1 or earliest
        if not self._is_redrawing(start) and (end := self._end_on(shown(self.data[start:]), start)):
            return end._replace(start=self._start_of_last_line()) if start == earliest else end
        if self.rules.ignore:
            return self._end_before_log_lines()
        return None

    def end_at_any_question(self) -> End | None:
        """Take an unfinished last line for a prompt, whatever it says."""
        start = self._start_of_last_line()
        question = shown(self.data[start:])
        return End(question, start) if question.strip() and question.isprintable() else None

    def _start_of_last_line(self) -> int:
        return self.data.rfind(b"\n") + 1

    def _end_on(self, last_line: str, start: int) -> End | None:
        for question in self.questions:
            if last_line.rstrip().endswith(question.strip()):
                return End(question, start)
        if prompt := self._prompts.get(last_line.rstrip().lstrip(" ")):
            return End(prompt, start)
        if self.is_echoed and start == 0:
            return None  # This is the command itself.
        endings = [prompt for prompt in self.rules.prompts if last_line.endswith(prompt)]
        return End(max(endings, key=len), start, follows_text=True) if endings else None

    def _is_redrawing(self, start: int) -> bool:
        """Say whether a prompt is the old one, which a line editor may write again while it takes the command."""
        return self.is_echoed and start == 0 and b"\r" in self.data

    def _end_before_log_lines(self) -> End | None:
        """Find a prompt that only log lines have followed.

        Each whole line is looked at once, however many pieces the output comes in.
        """
        start = self._scanned
        self._scanned = max(self.data.rfind(b"\n", start) + 1, start)
        fresh = self.data[start : self._scanned]
        if self._logged_after or any(prompt.encode() in fresh for prompt in self._marks()):
            for line in fresh.split(b"\n")[:-1]:
                self._take_line(shown(line).rstrip("\r"), start)
                start += len(line) + 1
        if self._scanned < len(self.data):
            return None  # A line is still being written.
        return self._logged_after

    def _marks(self) -> list[str]:
        return [*self._prompts, *(question.strip() for question in self.questions)]

    def _take_line(self, line: str, start: int) -> None:
        """Note whether a line holds a prompt that a log line follows.

        A prompt has no line end of its own, so the first log line after it shares its line.
        """
        for prompt in (*self.questions, *self.rules.prompts):
            before, mark, after = line.partition(prompt.strip())
            follows_text = bool(before.strip()) and prompt not in self.questions
            if follows_text and self.rules.ignores(before):
                continue  # A log line speaks of the prompt.
            if mark and after.strip() and self.rules.ignores(after.removeprefix(" ")):
                self._logged_after = End(prompt, start, follows_text)
                return
        if line.strip() and not self.rules.ignores(line):
            self._logged_after = None

    def exchange(self, end: End | None) -> Exchange:
        if end:
            text = shown(self.data[: end.start]) + self._around_the_prompt(end)
            prompt = end.prompt
        else:
            text = shown(self.data)
            prompt = ""
        lines = split_lines(text)
        return Exchange(self.command, self._without_the_echo(lines) if self.is_echoed else lines, prompt)

    def _around_the_prompt(self, end: End) -> str:
        """Return the text before the prompt on its line, and the log lines that followed."""
        text, mark = shown(self.data[end.start :]), end.prompt.strip()
        if text == end.prompt:
            return ""
        if "\n" in text:
            before, _, after = text.partition(mark)
        else:
            before, _, after = text.rpartition(mark)
        parts = (before.rstrip(), after.removeprefix(" ").rstrip())
        return "\n".join(part for part in parts if part)

    def has_the_echo(self) -> bool:
        """Say whether the program showed the command as it was typed."""
        own = (line for line in split_lines(shown(self.data)) if not self.rules.ignores(line))
        return self.command.strip()[-_SURE_TO_BE_ECHOED:] in next(own, "")

    def _without_the_echo(self, lines: tuple[str, ...]) -> tuple[str, ...]:
        for position, line in enumerate(lines):
            if self._is_the_echo(line):
                return lines[:position] + lines[position + 1 :]
            if not self.rules.ignores(line):
                break
        return lines

    def _is_the_echo(self, line: str) -> bool:
        """Say whether a line is the echo of the command.

        A line editor may draw the prompt again. It scrolls a long command, so only its end is sure to be there.
        """
        if len(self.command) > _SURE_TO_BE_ECHOED:
            return line.rstrip().endswith(self.command[-_SURE_TO_BE_ECHOED:])
        return any(line.strip().removeprefix(mark).lstrip() == self.command.strip() for mark in self._prompts)
