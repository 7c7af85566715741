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


class DatabaseWrapper(base.DatabaseWrapper):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        # How long the next write waits. The server lowers it for the first write of each request.
        self.patience: float = SQLITE_BUSY_SECONDS
        self.execute_wrappers.append(self._execute)

    def _execute(self, execute: Callable[..., Any], sql: str, parameters: Any, many: bool, context: Any) -> Any:
        statement = partial(execute, sql, parameters, many, context)
        # The rows of an `executemany` may come from an iterator, so it cannot be tried twice.
        if many or self.connection.in_transaction or not sql.startswith(_TAKES_THE_LOCK):
            return statement()
        result = self._in_turn(statement)
        # Giving up on a later write would leave the work half done.
        self.patience = SQLITE_BUSY_SECONDS
        return result

    def _in_turn(self, statement: Callable[[], Any]) -> Any:
        deadline = time.monotonic() + self.patience
        # Whoever does not reach the front in time still tries once, and fails with SQLite's own error.
        is_first = _first_in_line.acquire(timeout=self.patience)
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
