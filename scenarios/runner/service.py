"""A daemon that runs beside a scenario's steps."""

import signal

from scenarios.readers.masks import any_matches
from scenarios.readers.transcript import Ending, EndingKind
from scenarios.runner.output import shown, split_lines
from scenarios.runner.process import Process
from scenarios.runner.streams import Listener

_LONGEST_UNENDED_LINE = 1000
# In seconds: how long it may go on with the last request, and how long its children may take to end after it.
_BUSY_DELAY, _CHILD_DELAY = 0.025, 2.0


class Service:
    def __init__(self, process: Process, listener: Listener, timeout: float) -> None:
        self.process = process
        self.was_asked_to_end = False
        self._listener = listener
        self._timeout = timeout

    def wait_until_ready(self, pattern: str) -> list[str]:
        """Wait until a line matches, and return its lines so far. It is killed if none does in time."""
        terminal = self.process.terminal
        lines: list[str] = []

        def is_ready() -> bool:
            fresh = split_lines(shown(terminal.take(whole_lines=True)))
            lines.extend(fresh)
            unended = shown(terminal.data[-_LONGEST_UNENDED_LINE:])
            return any(any_matches((pattern,), line) for line in (*fresh, unended))

        if not self._listener.wait_for(lambda: is_ready() or self.process.has_ended(), self._timeout):
            self.process.give_up(Ending(EndingKind.NOT_READY, f"{self._timeout:g}"))
        if self.process.ending:
            self._listener.drain()
            lines += split_lines(shown(terminal.take()))
        return lines

    def stop(self) -> None:
        """End the service with SIGTERM, unless it has ended by itself."""
        self._listener.wait_for(lambda: not self.process.has_a_busy_thread(), _BUSY_DELAY)
        self._listener.drain()
        if not self.process.has_ended():
            self.was_asked_to_end = True
            self.process.send_signal(signal.SIGTERM)
            self.process.wait(self._timeout)
            # A start script dies at once, and the daemon behind it looks for leaks only as it ends.
            self._listener.wait_for(lambda: not self.process.holds_its_output, _CHILD_DELAY)
