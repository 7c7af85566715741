"""Where a runner gets its jobs: from a server, or from this machine's database."""

from collections.abc import Iterator
from contextlib import contextmanager

from scenarios.client.jobs import JobReport, Orders, RunnerPoll
from scenarios.client.server import Server, UnreachableError
from scenarios.management.plain.database import Database

_JSON = {"Content-Type": "application/json"}


class ServerQueue(Server):
    def __init__(self, url: str) -> None:
        super().__init__(url)
        self._retry_seconds = 0  # The runner tries again by itself, and has its jobs to look after meanwhile.

    def poll(self, poll: RunnerPoll) -> Orders:
        body = poll.model_dump_json()
        response = self.request("POST", "/runners/poll", is_idempotent=True, content=body, headers=_JSON)
        with self.reading_the_answer():
            return Orders.model_validate_json(response.content)

    def report(self, job: int, report: JobReport) -> None:
        body = report.model_dump_json()
        self.request("POST", f"/jobs/{job}/reports", is_idempotent=True, content=body, headers=_JSON)


class DatabaseQueue(Database):
    """The queue of jobs in this machine's database. Its imports wait until Django is set up."""

    def poll(self, poll: RunnerPoll) -> Orders:
        from scenarios.core.actor import Via, local_actor
        from scenarios.jobs.dispatch import answer_poll

        with _reconnecting():
            return answer_poll(poll, local_actor(Via.COMMAND))

    def report(self, job: int, report: JobReport) -> None:
        from scenarios.core.actor import Via, local_actor
        from scenarios.jobs.reports import take_report
        from scenarios.jobs.starting import get_job

        with _reconnecting():
            take_report(get_job(job), report, local_actor(Via.COMMAND))


@contextmanager
def _reconnecting() -> Iterator[None]:
    from django.db import DatabaseError, InterfaceError, connection

    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        connection.close()
        raise UnreachableError(f"the database cannot be used: {error}".strip()) from None


JobQueue = ServerQueue | DatabaseQueue
