"""A conversation with a running program: type a line, and wait for what it says to it."""

import os
import re
import time
from collections.abc import Sequence

from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, EndingKind, Exchange
from scenarios.runner.output import End, Output, shown
from scenarios.runner.process import END_OF_INPUT, Process

_PAUSE = 0.001  # How often a program that shows a prompt, but is still at work, is checked on, in seconds.
_GRACE = 0.25  # How long such a program may take to print more.
_GRACE_IN_A_LINE = 2.0  # The same, if the prompt follows other text on its line.
_NAMES_A_PASSWORD = re.compile(r"pass(?:word|phrase).*:\s*$", re.IGNORECASE)


class Repl:
    """A program that answers typed lines. `prompt` is the one at which it waits.

    One that `watches_echo` leaves the terminal's echo on, so that it can see the program turn that off for a password.
    It then tells whether the program `hid_the_last_line`.
    """

    def __init__(self, process: Process, rules: Rules, *, watches_echo: bool = False) -> None:
        self.process = process
        self.rules = rules
        self.prompt = ""
        self.was_asked_to_end = False
        self.hid_the_last_line = False
        self._watches_echo = watches_echo
        self._rests_at_prompts = True

    def asks_for_a_password(self) -> bool:
        return self._hides_the_answer_to(self.prompt)

    def _hides_the_answer_to(self, question: str) -> bool:
        """Say whether the program has turned the echo off for a password.

        A line editor does too, but shows the keys itself. So of a program that reads single keys, only its words tell.
        """
        if not (self._watches_echo and question) or self.process.has_echo():
            return False
        return not self.process.reads_single_keys() or bool(_NAMES_A_PASSWORD.search(question))

    def start(self, seconds: float, questions: Sequence[str] = ()) -> Exchange:
        return self._until_prompt(Output("", self.rules, questions), seconds)

    def ask(self, command: str, seconds: float, questions: Sequence[str] = ()) -> Exchange:
        is_up_to_the_program = self._watches_echo and self.process.reads_single_keys()
        was_asked_for_a_password = self.asks_for_a_password()
        is_echoed = self.process.type_line(command, keeps_echo=self._watches_echo)
        may_be_hidden = self._watches_echo and bool(command) and self.prompt not in questions
        output = Output(command, self.rules, questions, is_echoed=is_echoed)
        exchange = self._until_prompt(output, seconds, may_ask_for_a_password=True)
        was_shown = output.has_the_echo() if is_up_to_the_program else is_echoed
        self.hid_the_last_line = may_be_hidden and (was_asked_for_a_password or not was_shown)
        return exchange

    def quit(self, command: str, seconds: float) -> Exchange:
        """Ask the program to end, and wait for that. An empty command is the end of input."""
        self.was_asked_to_end = True
        if command:
            output = Output(command, self.rules, is_echoed=self.process.type_line(command))
        else:
            output = Output("", self.rules)
            self.process.send(END_OF_INPUT)
        self.process.wait(seconds)
        return self._last_words(output)

    def take_log_lines(self) -> list[str]:
        """Take the ignored lines that it has printed since its prompt, or all that is left once it has ended."""
        data, lines = self.process.terminal.data, []
        while data and (end := data.find(b"\n") + 1 or (len(data) if self.process.ending else 0)):
            line = shown(data[:end]).rstrip("\r\n")
            if not (self.process.ending or self.rules.ignores(line)):
                break
            lines.append(line)
            del data[:end]
        return lines

    def _until_prompt(self, output: Output, seconds: float, *, may_ask_for_a_password: bool = False) -> Exchange:
        output.data = self.process.terminal.data
        deadline = time.monotonic() + seconds
        while True:
            left = deadline - time.monotonic()
            end = None
            if self._hear(left):
                end = self._settled_end(output, deadline)
            elif may_ask_for_a_password and self._watches_echo:
                end = self._end_at_a_password_prompt(output)
            if end:
                self.process.terminal.data = bytearray()
                self.prompt = end.prompt
                return output.exchange(end)
            if left <= 0 and not self.process.has_ended():
                self.process.give_up(Ending(EndingKind.TIMED_OUT, f"{seconds:g}"))
            if self.process.has_ended():
                self.process.wait(0)
                return self._last_words(output)

    def _end_at_a_password_prompt(self, output: Output) -> End | None:
        end = output.end_at_any_question()
        return end if end and self._hides_the_answer_to(end.prompt) and not self.process.is_at_work() else None

    def _hear(self, seconds: float) -> bool:
        """Listen to all programs, and say whether this one printed."""
        before = len(self.process.terminal.data)
        self.process.listen(seconds)
        return len(self.process.terminal.data) > before

    def _settled_end(self, output: Output, deadline: float) -> End | None:
        """Wait until the program rests at its prompt. Until then, that text may be the start of a longer line."""
        end = output.end()
        since = time.monotonic()
        pause = 0.0
        while end and not self.process.terminal.has_flooded:
            waited = time.monotonic() - since
            may_go_on = self._may_go_on(end, waited)
            if may_go_on:
                os.sched_yield()  # Most often its prompt woke us, and we took its processor before it could read.
            if self._hear(pause if may_go_on else 0):
                end = output.end()
            elif not may_go_on:
                return end
            if end and (waited > (_GRACE_IN_A_LINE if end.follows_text else _GRACE) or since + waited > deadline):
                # It polls for input, or never stops logging, so that asking it would only cost time at every step.
                self._rests_at_prompts = False
                return end
            pause = _PAUSE
        return None

    def _may_go_on(self, end: End, waited: float) -> bool:
        if end.follows_text and waited < _GRACE:
            return not self.process.is_reading()
        return self._rests_at_prompts and self.process.is_at_work()

    def _last_words(self, output: Output) -> Exchange:
        self.prompt = ""
        output.data = self.process.terminal.take()
        return output.exchange(None)
