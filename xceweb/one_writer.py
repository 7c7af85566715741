"""What both database engines share: every transaction begins by taking one lock on the whole database.

SQLite works that way by itself, and PostgreSQL is made to. So no code locks rows or minds an order of locks: what it
reads inside `transaction.atomic` stays true until it commits. Reading outside a transaction never waits for the lock.
"""

import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper

_NEEDS_THE_LOCK = ("SAVEPOINT", "INSERT", "UPDATE", "DELETE")
# A request pauses for other threads' transactions for this long in all, so that a stream of them cannot starve it.
_PAUSE_SECONDS_A_REQUEST = 0.75


class _RightOfWay:
    """Makes readers pause while a transaction starts.

    Python runs one thread at a time, so beside four busy readers a transaction would take five times as long.

    Every other writer waits for it meanwhile. So readers pause for the start of each, which is all that most need.
    """

    _SECONDS = 0.5

    def __init__(self) -> None:
        self._ended = threading.Event()
        self._until = 0.0

    def take(self) -> threading.Event:
        """Make readers pause. Set the returned event to let them go on early."""
        self._ended, self._until = threading.Event(), time.monotonic() + self._SECONDS
        return self._ended

    def give(self, longest: float) -> float:
        """Pause while a transaction starts, for at most so many seconds, and return how long that was."""
        started = time.monotonic()
        remaining = min(self._until - started, longest)
        if remaining <= 0 or self._ended.is_set():
            return 0
        self._ended.wait(remaining)
        return time.monotonic() - started


_right_of_way = _RightOfWay()


class OneWriter(BaseDatabaseWrapper):
    """Makes every transaction begin by taking the one write lock. Mix it in before an engine's own wrapper."""

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # While this is set, the outermost `atomic` takes the lock only at its first write or inner `atomic`.
        self.begins_late = False
        self._transaction_ended = threading.Event()
        self._paused_seconds = 0.0
        self.execute_wrappers.append(self._execute)

    def is_in_transaction(self) -> bool:
        """Say whether the database itself has a transaction open."""
        raise NotImplementedError

    def begin_with_lock(self) -> None:
        """Wait for the lock, and open a transaction that holds it."""
        raise NotImplementedError

    def write_alone(self, statement: Callable[[], Any]) -> Any:
        """Run a write that is in no transaction, under the lock."""
        raise NotImplementedError

    def commit_and_go_on(self) -> None:
        """Commit and release the lock inside an `atomic` that begins late. Its next write takes the lock anew."""
        self._transaction_ended.set()
        self._commit()  # type: ignore[attr-defined]

    def close_if_unusable_or_obsolete(self) -> None:
        self._paused_seconds = 0  # Django calls this between requests.
        super().close_if_unusable_or_obsolete()

    def commit(self) -> None:
        self._transaction_ended.set()  # The rest is the database's work, which runs beside Python's threads.
        super().commit()

    def rollback(self) -> None:
        self._transaction_ended.set()
        super().rollback()

    def _start_transaction_under_autocommit(self) -> None:
        """Begin the outermost `atomic`. Django calls this in place of switching the driver's autocommit off."""
        if not self.begins_late:
            self._begin()

    def _begin(self) -> None:
        self.begin_with_lock()
        self._transaction_ended = _right_of_way.take()

    def _execute(self, execute: Callable[..., Any], sql: Any, parameters: Any, many: bool, context: Any) -> Any:
        statement = partial(execute, sql, parameters, many, context)
        if self.is_in_transaction():
            return statement()
        if not str(sql).startswith(_NEEDS_THE_LOCK):
            self._paused_seconds += _right_of_way.give(_PAUSE_SECONDS_A_REQUEST - self._paused_seconds)
            return statement()
        if self.in_atomic_block:
            self._begin()
            return statement()
        # The rows of an `executemany` may come from an iterator, so it cannot be tried twice.
        return statement() if many else self.write_alone(statement)
