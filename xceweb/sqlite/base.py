"""SQLite, with a fair wait for its one write lock, and readable on a full disk.

SQLite's own waiting backs off to ten tries a second, so newcomers overtake whoever has waited longest, over and over.
Here a process's threads stand in line, and the first in each line tries at the same quick pace.
"""

import sqlite3
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from django.db import OperationalError
from django.db.backends.sqlite3 import base

from xceweb.environment import SQLITE_BUSY_SECONDS
from xceweb.one_writer import OneWriter

# Only a new file takes the page size. A usual record overflows a page of the default size.
_PRAGMAS = "PRAGMA page_size=16384; PRAGMA journal_mode=WAL; PRAGMA cache_size=-32000; PRAGMA temp_store=MEMORY"
_PAUSE_SECONDS = 0.003
_first_in_line = threading.Lock()


class DatabaseWrapper(OneWriter, base.DatabaseWrapper):
    # How long the next write waits. The server lowers it for the first write of each request.
    lock_timeout: float = SQLITE_BUSY_SECONDS
    _disk_was_full = False

    def get_new_connection(self, conn_params: dict[str, Any]) -> Any:
        # SQLite would let every user of the machine read a new file. Its log takes the same mode.
        with suppress(OSError):
            Path(conn_params["database"]).touch(mode=0o600, exist_ok=False)
        try:
            database = self._open(conn_params)
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_IOERR_SHMSIZE:
                raise
            # The disk has no room for the log's index, which even readers need. Read-only, they keep it in memory.
            DatabaseWrapper._disk_was_full = True
            read_only = f"{Path(conn_params['database']).as_uri()}?mode=ro&readonly_shm=1"
            database = self._open(conn_params | {"database": read_only})
        if DatabaseWrapper._disk_was_full:
            # One read-only connection makes its whole process read-only, so none may outlast its request.
            self.close_at = time.monotonic()
        return database

    def _open(self, conn_params: dict[str, Any]) -> Any:
        database = super().get_new_connection(conn_params)
        try:
            database.executescript(_PRAGMAS)
        except sqlite3.Error:
            database.close()
            raise
        return database

    def is_in_transaction(self) -> bool:
        return bool(self.connection.in_transaction)

    def begin_with_lock(self) -> None:
        def begin() -> None:
            with self.wrap_database_errors:
                self.connection.execute("BEGIN IMMEDIATE").close()

        self.write_alone(begin)

    def write_alone(self, statement: Callable[[], Any]) -> Any:
        result = self._in_turn(statement)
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
