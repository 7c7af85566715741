"""Waiting fairly for SQLite's one write lock.

SQLite's own waiting backs off to ten tries a second, so newcomers overtake whoever has waited longest, over and over.
Here a process's threads stand in line, and the first in each line tries at the same quick pace.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from functools import partial
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from xceweb.environment import SQLITE_BUSY_SECONDS

_TAKES_THE_LOCK = ("BEGIN IMMEDIATE", "INSERT", "UPDATE", "DELETE")
_PAUSE_SECONDS = 0.003
_first_in_line = threading.Lock()


class _RightOfWay:
    """Python runs one thread at a time, so beside four busy readers a transaction would take five times as long.

    Every other writer waits for it meanwhile. So readers pause for the start of each, which is all that most need.
    """

    _SECONDS = 0.1

    def __init__(self) -> None:
        self._ended = threading.Event()
        self._until = 0.0

    def take(self) -> threading.Event:
        """Set the event to end it early."""
        self._ended, self._until = threading.Event(), time.monotonic() + self._SECONDS
        return self._ended

    def give(self) -> None:
        remaining = self._until - time.monotonic()
        if remaining > 0:
            self._ended.wait(remaining)


_right_of_way = _RightOfWay()


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # How long the next write waits. The server lowers it for the first write of each request.
        self.lock_timeout: float = SQLITE_BUSY_SECONDS
        self._transaction_ended = threading.Event()
        self.execute_wrappers.append(self._execute)

    def commit(self) -> None:
        self._transaction_ended.set()  # The rest is SQLite's work, which runs beside Python's threads.
        super().commit()

    def rollback(self) -> None:
        self._transaction_ended.set()
        super().rollback()

    def _execute(self, execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: Any) -> Any:
        statement = partial(execute, sql, parameters, many, context)
        # The rows of an `executemany` may come from an iterator, so it cannot be tried twice.
        if many or self.connection.in_transaction:
            return statement()
        if not sql.startswith(_TAKES_THE_LOCK):
            _right_of_way.give()
            return statement()
        result = self._in_turn(statement)
        if self.connection.in_transaction:
            self._transaction_ended = _right_of_way.take()
        # Giving up on a later write would leave the work half done.
        self.lock_timeout = SQLITE_BUSY_SECONDS
        return result

    def _in_turn(self, statement: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + self.lock_timeout
        # Whoever does not reach the front in time still tries once, and fails with SQLite's own error.
        is_first = _first_in_line.acquire(timeout=self.lock_timeout)
        try:
            self._set_busy_timeout(0)
            return _keep_trying(statement, deadline)
        finally:
            if is_first:
                _first_in_line.release()
            self._set_busy_timeout(SQLITE_BUSY_SECONDS)

    def _set_busy_timeout(self, seconds: int) -> None:
        self.connection.execute(f"PRAGMA busy_timeout = {seconds * 1000}").close()


def _keep_trying(statement: Callable[[], Any], deadline: float) -> Any:
    while True:
        try:
            return statement()
        except OperationalError as error:
            code = getattr(error.__cause__, "sqlite_errorcode", 0)
            is_busy = code & 0xFF == sqlite3.SQLITE_BUSY  # The higher bits say which kind of busy.
            if not is_busy or time.monotonic() >= deadline:
                raise
        time.sleep(_PAUSE_SECONDS)
