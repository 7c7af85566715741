"""The runner's main process. It alone talks to the server, with one request for all of its jobs."""

import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from multiprocessing.connection import wait
from multiprocessing.process import BaseProcess

from scenarios.client.jobs import JobKind, JobReport, JobState, Orders, RunnerPoll
from scenarios.client.server import TokenError, UnreachableError
from scenarios.errors import UserError
from scenarios.git.exchange import lacking, landmarks
from scenarios.management.job_runner.builds import Workshop
from scenarios.management.job_runner.queues import JobQueue
from scenarios.management.job_runner.workers import Worker

MOST_CONSOLES = 32
# The seconds between two polls: while someone types, while a console is open, during other jobs, and with none.
_TYPING, _OPEN, _WORKING, _IDLE = 0.05, 0.15, 0.5, 1.0
_SECONDS_OF_TYPING = 20
_SECONDS_TO_END = 10
# How often a server that answers polls may fail to take a report.
_MOST_FAILURES = 20


class Loop:
    """A runner's main loop, which polls for jobs and tends their workers.

    `introduction` is what every poll says of this runner.
    """

    def __init__(self, shop: Workshop, queue: JobQueue, introduction: RunnerPoll, say: Callable[[str], None]) -> None:
        self._shop, self._queue, self._introduction, self._say = shop, queue, introduction, say
        self._workers: dict[int, Worker] = {}
        self._ending: dict[BaseProcess, float] = {}
        self._next_poll = self._typing_until = 0.0
        self._is_in_touch: bool | None = None

    def run(self) -> None:
        """Work until a signal or a refused token ends it, and then hand back the jobs."""
        try:
            while True:
                self._turn()
        finally:
            self._leave()

    def _turn(self) -> None:
        pipes = [worker.pipe for worker in self._workers.values() if not worker.has_ended]
        ready = wait(pipes, max(self._next_poll - time.monotonic(), 0))
        is_due = time.monotonic() >= self._next_poll
        for worker in list(self._workers.values()):
            if worker.pipe in ready:
                worker.listen()
            if is_due:
                worker.post_log()
            if self._is_in_touch and (is_due or not worker.failures):
                self._send_reports(worker)
        if is_due:
            self._poll()
            self._reap()

    def _poll(self) -> None:
        held = [worker.held for worker in self._workers.values()]
        try:
            orders = self._queue.poll(self._introduction.model_copy(update={"held": held, "wants": self._wants()}))
        except UnreachableError as error:
            if self._is_in_touch is not False:
                self._say(f"{error}. The runner keeps trying.")
            self._is_in_touch, self._next_poll = False, time.monotonic() + _IDLE
            return
        if not self._is_in_touch:
            self._say(f"The runner {self._introduction.name} is online.")
        self._is_in_touch = True
        self._obey(orders)
        self._next_poll = time.monotonic() + (0 if orders.start else self._pause())

    def _wants(self) -> list[JobKind]:
        """List the kinds of job that there is room for.

        An open console mostly waits for a person, so it takes up none of the slots.
        """
        workers = self._workers.values()
        if sum(not worker.is_open for worker in workers) >= self._introduction.slots:
            return []
        has_room = sum(worker.is_console for worker in workers) < MOST_CONSOLES
        return [kind for kind in JobKind if has_room or kind is not JobKind.CONSOLE]

    def _pause(self) -> float:
        if any(worker.is_open for worker in self._workers.values()):
            return _TYPING if time.monotonic() < self._typing_until else _OPEN
        return _WORKING if self._workers else _IDLE

    def _obey(self, orders: Orders) -> None:
        for job in orders.stop:
            self._dismiss(self._workers[job], "stopped")
        for line in orders.lines:
            self._workers[line.job].type_line(line)
            self._typing_until = time.monotonic() + _SECONDS_OF_TYPING
        if orders.start:
            self._say(f"Job {orders.start.job}: {orders.start.kind}")
            self._workers[orders.start.job] = Worker(self._shop, orders.start, self._introduction.name)

    def _send_reports(self, worker: Worker) -> None:
        while worker.outbox:
            report = worker.outbox[0]
            try:
                self._trim_history(report)
                self._queue.report(worker.job, report)
            except TokenError:
                raise
            except UserError as error:
                worker.failures += 1
                if isinstance(error, UnreachableError) and worker.failures < _MOST_FAILURES:
                    return
                if report.state is not JobState.FAILED:
                    worker.fail(f"The server did not take the result: {error}")
                    continue
            worker.failures = 0
            worker.outbox.popleft()
            if report.state is JobState.OPEN:  # Lines may have been typed ahead.
                self._next_poll = 0
            if worker.has_ended and not worker.outbox:
                self._dismiss(worker, f"{report.state}. {report.note}".rstrip(". "))

    def _trim_history(self, report: JobReport) -> None:
        for play in report.plays:
            if commits := play.provenance.commits:
                held = self._queue.holdings(landmarks(list(commits)))
                play.provenance = replace(play.provenance, commits=lacking(commits, held))

    def _dismiss(self, worker: Worker, outcome: str) -> None:
        self._say(f"Job {worker.job}: {outcome}")
        del self._workers[worker.job]
        worker.process.terminate()
        worker.pipe.close()
        self._ending[worker.process] = time.monotonic() + _SECONDS_TO_END

    def _reap(self) -> None:
        for process, deadline in list(self._ending.items()):
            if not process.is_alive():
                del self._ending[process]
            elif time.monotonic() > deadline:
                process.kill()

    def _leave(self) -> None:
        for worker in list(self._workers.values()):
            self._dismiss(worker, "handed back")
        if self._is_in_touch:
            with suppress(UserError):
                self._queue.poll(self._introduction.model_copy(update={"is_leaving": True}))
        for process, deadline in self._ending.items():
            process.join(max(deadline - time.monotonic(), 0))
            process.kill()
