"""A conversation with a running program: type a line, and wait for what it says to it."""

import os
import signal
import subprocess
import time
from collections.abc import Callable, Sequence
from contextlib import suppress

from scenarios.readers.capture.reading import MAX_LINES
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Ending, EndingKind, Exchange
from scenarios.runner.output import End, Output
from scenarios.runner.terminal import END_OF_INPUT, Terminal
from scenarios.text import MAX_FILE_BYTES

_GLANCE = 0.05  # How often a silent program is checked on, in seconds.
_PAUSE = 0.001  # How often one that shows a prompt, but is still at work, is checked on.
_GRACE = 0.25  # How long such a program may take to print more.


class StoppedError(Exception):
    """Whoever started the program has asked for it to be stopped."""


class Program:
    """`ending` is None until the program has ended, or has been given up on."""

    def __init__(self, terminal: Terminal, rules: Rules, should_stop: Callable[[], bool]) -> None:
        self.terminal = terminal
        self.rules = rules
        self._should_stop = should_stop
        self.ending: Ending | None = None
        self._bytes = self._lines = 0
        self._rests_at_prompts = True

    def start(self, seconds: float) -> Exchange:
        return self._listen(Output("", self.rules), seconds)

    def ask(self, command: str, seconds: float, questions: Sequence[str] = ()) -> Exchange:
        is_echoed = self.terminal.type_line(command)
        return self._listen(Output(command, self.rules, questions, is_echoed=is_echoed), seconds)

    def quit(self, command: str, seconds: float) -> Exchange:
        """An empty command is the end of input."""
        if command:
            output = Output(command, self.rules, is_echoed=self.terminal.type_line(command))
        else:
            output = Output("", self.rules)
            self.terminal.send(END_OF_INPUT)
        return self._listen(output, seconds, until_exit=True)

    def _listen(self, output: Output, seconds: float, *, until_exit: bool = False) -> Exchange:
        deadline = time.monotonic() + seconds
        while self.ending is None:
            if self._should_stop():
                raise StoppedError
            left = deadline - time.monotonic()
            heard = self._hear(output, max(min(left, _GLANCE), 0))
            if heard and not until_exit:
                end = self._settled_end(output, deadline)
                if end:
                    return output.exchange(end)
            if self.ending is None and self._has_exited(left):
                self._finish(output)
            elif self.ending is None and left <= 0:
                self.ending = Ending(EndingKind.TIMED_OUT, f"{seconds:g}")
        if self.ending.kind is EndingKind.FLOODED:
            output.keep_only_the_start()
        return output.exchange(None)

    def _hear(self, output: Output, seconds: float) -> bool:
        data = self.terminal.read(seconds)
        output.data += data
        self._bytes += len(data)
        self._lines += data.count(b"\n")
        if self._bytes > MAX_FILE_BYTES or self._lines > MAX_LINES:
            self.ending = Ending(EndingKind.FLOODED)
        return bool(data)

    def _settled_end(self, output: Output, deadline: float) -> End | None:
        """Text that looks like the prompt may be the start of a longer line, if the program is still writing."""
        end = output.end()
        grace_ends = min(time.monotonic() + _GRACE, deadline)
        pause = 0.0
        while end and self.ending is None:
            is_at_work = self._rests_at_prompts and self.terminal.is_at_work()
            seconds = 0.0
            if is_at_work:
                os.sched_yield()  # Most often its prompt woke us, and we took its processor before it could read.
                seconds = pause
            if self._hear(output, seconds):
                end = output.end()
            elif not is_at_work:
                return end
            if time.monotonic() > grace_ends:
                # It polls for input, or never stops logging, so that asking it would only cost time at every step.
                self._rests_at_prompts = False
                return end
            pause = _PAUSE
        return None

    def _has_exited(self, seconds_left: float) -> bool:
        if self.terminal.is_closed:
            with suppress(subprocess.TimeoutExpired):
                self.terminal.process.wait(max(min(seconds_left, _GLANCE), 0))
        return self.terminal.process.poll() is not None

    def _finish(self, output: Output) -> None:
        """Take the program's last words. Its children are stopped first, or they might never end."""
        self.terminal.kill()
        while self.ending is None and self._hear(output, 0):
            pass
        if self.ending is None:
            self.ending = _ending_of(self.terminal.process.returncode)


def _ending_of(code: int) -> Ending:
    if code >= 0:
        return Ending(EndingKind.EXITED, str(code))
    name = f"signal {-code}"
    with suppress(ValueError):
        name = signal.Signals(-code).name
    return Ending(EndingKind.SIGNALLED, name)
