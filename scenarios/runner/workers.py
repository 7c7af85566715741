"""Work done side by side in copies of this process. Threads would take turns at the interpreter for every step."""

import multiprocessing
import os
import pickle
import signal
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, suppress
from multiprocessing.connection import Connection, wait
from typing import TypeVar

from scenarios.errors import InputError, UserError
from scenarios.runner.streams import StoppedError
from scenarios.text import MEGABYTE

T = TypeVar("T")
# Each worker enters one of these, given a way to ask whether to stop. It yields what does the task of a number.
Shift = Callable[[Callable[[], bool]], AbstractContextManager[Callable[[int], T]]]

# Answers wait here while an earlier task is slow. Past this, no new task is given out.
_MOST_WAITING_BYTES = 16 * MEGABYTE


@contextmanager
def side_by_side(shift: Shift[T], count: int, jobs: int) -> Iterator[Iterator[T]]:
    """Do `count` tasks in forked workers, and yield their answers in order.

    However this process ends, each worker tidies up and ends too.
    """
    context = multiprocessing.get_context("fork")
    connections: list[Connection] = []
    workers = []
    try:
        for _ in range(min(jobs, count)):
            ours, theirs = context.Pipe()
            connections.append(ours)
            with theirs:
                worker = context.Process(target=_serve, args=(shift, theirs, connections, os.getpid()))
                worker.start()
            workers.append(worker)
        yield _answers(connections, count)
    finally:
        for connection in connections:
            connection.close()
        for worker in workers:
            worker.terminate()
        for worker in workers:
            worker.join()


def _ready(busy: dict[Connection, int], *, may_wait: bool) -> list[Connection]:
    """The busy workers that have answered, in the order in which they were asked."""
    if not busy:
        return []
    if may_wait:
        ready = wait(busy)
    else:
        ready = wait(busy, timeout=0)
    return [connection for connection in busy if connection in ready]


def _answers(connections: list[Connection], count: int) -> Iterator[T]:
    """Hand out the numbers of the tasks, and give the answers back in that order."""
    idle = list(connections)
    busy: dict[Connection, int] = {}  # The task that each is at.
    waiting: dict[int, bytes] = {}  # Answers that came before their turn.
    given = taken = waiting_bytes = 0
    while taken < count:
        with _noticing_a_lost_worker():
            for connection in _ready(busy, may_wait=taken not in waiting):
                answer = connection.recv_bytes()
                waiting[busy.pop(connection)] = answer
                waiting_bytes += len(answer)
                idle.append(connection)
            while idle and given < count and waiting_bytes < _MOST_WAITING_BYTES:
                connection = idle.pop()
                connection.send(given)
                busy[connection] = given
                given += 1
        if taken in waiting:
            waiting_bytes -= len(waiting[taken])
            value, error = pickle.loads(waiting.pop(taken))
            if error:
                raise error
            yield value
            taken += 1


@contextmanager
def _noticing_a_lost_worker() -> Iterator[None]:
    try:
        yield
    except (EOFError, ConnectionError):
        raise InputError("one of xceweb's own processes was stopped from outside; is memory short?") from None


def _serve(shift: Shift[T], connection: Connection, parents_ends: list[Connection], parent: int) -> None:
    signals: list[int] = []
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda number, frame: signals.append(number))
    # Outside the parent's group, it outlives even a `kill -9` of that group for long enough to end its program.
    os.setpgid(0, 0)
    for end in parents_ends:
        end.close()

    def should_stop() -> bool:
        return bool(signals) or os.getppid() != parent

    with suppress(EOFError, ConnectionError, StoppedError), shift(should_stop) as work:
        while True:
            connection.send(_answer(work, connection.recv()))


def _answer(work: Callable[[int], T], number: int) -> tuple[T | None, Exception | None]:
    """Do one task, and return its answer or its error. An error is raised by the parent, when its turn comes."""
    try:
        return work(number), None
    except StoppedError:
        raise
    except UserError as error:
        return None, error
    except Exception:
        return None, RuntimeError(f"a worker failed:\n{traceback.format_exc()}")
