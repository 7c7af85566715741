"""Gathering what comes beside a step's output: the programs' logs, and the reports of checking tools."""

from collections.abc import Callable, Sequence

from scenarios.readers.transcript import Aside, Channel
from scenarios.runner.output import shown, split_lines
from scenarios.runner.process import Process
from scenarios.runner.reports import ReportFiles
from scenarios.runner.streams import Listener
from scenarios.runner.surroundings import Surroundings

_SECONDS_FOR_A_REPORT = 10.0


class Asides:
    """Collects the log lines and reports that come beside a step's output.

    `waiting` are those that no exchange has taken yet.
    """

    def __init__(self, surroundings: Surroundings, listener: Listener) -> None:
        self.waiting: list[Aside] = []
        self._cleaned = surroundings.cleaned
        self._listener = listener
        self._reports = ReportFiles(surroundings.reports)
        self._logs: list[tuple[str, Callable[[], Sequence[str]]]] = []
        self._follows_a_process = False

    def follow(self, name: str, take_lines: Callable[[], Sequence[str]]) -> None:
        """From now on, add the lines that the function gives to the log of that program."""
        self._logs.append((name, take_lines))

    def follow_process(self, name: str, process: Process) -> None:
        """From now on, add all that the process prints to the log of that program."""

        def take_lines() -> list[str]:
            streams = dict.fromkeys((process.stdout, process.stderr))
            texts = (shown(stream.take(whole_lines=not stream.is_closed)) for stream in streams)
            return [line for text in texts for line in split_lines(text)]

        self.follow(name, take_lines)
        self._follows_a_process = True

    def log(self, name: str, lines: Sequence[str]) -> None:
        if lines:
            self.waiting.append(Aside(Channel.LOG, name, self._cleaned(lines)))

    def wait_for_reports(self) -> None:
        """Let a sanitizer finish the report that it has begun."""
        self._listener.wait_for(lambda: not self._reports.is_one_being_written(), _SECONDS_FOR_A_REPORT)

    def take(self) -> tuple[Aside, ...]:
        """Take all that has come since the last call."""
        if self._follows_a_process:
            self._listener.drain()
        for name, take_lines in self._logs:
            self.log(name, take_lines())
        if self._reports.exist():
            self.wait_for_reports()
            for number, data in self._reports.take():
                self.waiting.append(Aside(Channel.REPORT, number, self._cleaned(split_lines(shown(data)))))
        taken, self.waiting = tuple(self.waiting), []
        return taken
