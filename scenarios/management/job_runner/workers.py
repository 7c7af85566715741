"""A job's process, as the runner's main process sees it."""

import multiprocessing
import os
from collections import deque

from scenarios.client.jobs import ACTIVE_STATES, Assignment, HeldJob, JobKind, JobReport, JobState, TypedLine
from scenarios.management.job_runner.builds import Workshop
from scenarios.management.job_runner.work import work

_UNSENT_LOG_LINES = 2000
_MESSAGES_AT_ONCE = 1000


class Worker:
    """The process that works on one job, as the runner sees it.

    `outbox` has the reports that the server has not yet taken. The job `has_ended` once the last is among them.
    """

    def __init__(self, shop: Workshop, assignment: Assignment, runner: str) -> None:
        self.job, self.attempt = assignment.job, assignment.attempt
        self.is_console = assignment.kind is JobKind.CONSOLE
        self.is_open = self.has_ended = False
        self.outbox: deque[JobReport] = deque()
        self.failures = 0
        self._runner = runner
        self._reports = self._last_line = 0
        self._log: deque[str] = deque(maxlen=_UNSENT_LOG_LINES)
        self._lines: deque[TypedLine] = deque()
        self._is_answering = False
        context = multiprocessing.get_context("fork")
        self.pipe, theirs = context.Pipe()
        self.process = context.Process(target=work, args=(shop, assignment, theirs, os.getpid()))
        self.process.start()
        theirs.close()

    @property
    def held(self) -> HeldJob:
        return HeldJob(job=self.job, attempt=self.attempt, lines=self._last_line)

    def type_line(self, line: TypedLine) -> None:
        self._lines.append(line)
        self._last_line = line.number
        self._hand_on_a_line()

    def _hand_on_a_line(self) -> None:
        """Send the process its next line.

        They go one at a time, so that writing to a busy process can never block the runner.
        """
        if self._lines and not (self._is_answering or self.has_ended):
            self._is_answering = True
            try:
                self.pipe.send(self._lines.popleft())
            except OSError:
                self._lines.clear()  # It is ending, and says why.

    def listen(self) -> None:
        """Take what the process has said: reports, and lines of its log."""
        for _ in range(_MESSAGES_AT_ONCE):
            if self.has_ended or not self.pipe.poll():
                return
            try:
                message = self.pipe.recv()
            except (EOFError, OSError):
                message = JobReport(state=JobState.FAILED, note="The job's process ended; the runner's log says why.")
            if isinstance(message, str):
                self._log.append(message)
                continue
            self._post(message)
            if message.replies:
                self._is_answering = False
                self._hand_on_a_line()

    def post_log(self) -> None:
        if self._log and not self.outbox:
            self._post(JobReport())

    def fail(self, note: str) -> None:
        """End the job with this note in place of whatever was to be reported."""
        self.process.terminate()
        self.outbox.clear()
        self._post(JobReport(state=JobState.FAILED, note=note))

    def _post(self, report: JobReport) -> None:
        self._reports += 1
        report.runner, report.attempt, report.number = self._runner, self.attempt, self._reports
        report.log = "".join(self._log) + report.log
        self._log.clear()
        self.outbox.append(report)
        if report.state:
            self.is_open = report.state is JobState.OPEN
            self.has_ended = report.state not in ACTIVE_STATES
