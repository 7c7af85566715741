"""Separate threads for reading and for writing, so that no page waits behind writers.

gunicorn's own threads are many, and only talk to clients: a slow upload costs one of those, and no database connection.
"""

import threading
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from django.db import close_old_connections, connection
from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.backends.signals import connection_created
from django.urls import Resolver404, resolve

from scenarios.core.views.access import SAFE_METHODS, query_view
from scenarios.core.views.errors import BUSY
from xceweb import intake
from xceweb.wsgi import own_path

# A writer waits this long for a thread, and as long again for the database, before it is told to come back.
WAIT_SECONDS = 20
# Requests that are sending a body, waiting or writing, in one process.
PLACES = 64
# Python runs one thread at a time, so reads that run side by side all end late, and slow down the lock's holder too.
# So they start in order, this many at once. One that outlasts its turn goes on beside the next.
_TURNS = 3
_TURN_SECONDS = 0.75
_WRITER = "xceweb-writer"


class Lanes:
    """A WSGI application that runs another's reads and writes on separate threads.

    Its threads start with the first request, so it may be made before a fork.
    """

    def __init__(self, application: WSGIApplication, readers: int, writers: int) -> None:
        self._application = application
        self._readers = ThreadPoolExecutor(readers, "xceweb-reader")
        self._turns = threading.Semaphore(_TURNS)
        self._first_in_line = threading.Lock()
        self._writers = ThreadPoolExecutor(writers, _WRITER)
        self._places = threading.Semaphore(PLACES)
        connection_created.connect(_limit_lock_waits)

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        writes = _may_write(environ)
        if not writes and not intake.awaited_bytes(environ):
            return self._read(environ, start_response)
        if not self._places.acquire(blocking=False):
            return self._turn_away(environ, start_response)
        try:
            with intake.whole_body(environ):
                if intake.refusal_of(environ):
                    return self._application(environ, start_response)
                if writes:
                    return self._write(environ, start_response)
                return self._read(environ, start_response)
        finally:
            self._places.release()

    def _answer(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        try:
            return self._application(environ, start_response)
        finally:
            close_old_connections()  # Django does so once the answer is sent, which is on another thread.

    def _read(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        with self._first_in_line:  # A semaphore alone would let newcomers overtake those who wait for it.
            self._turns.acquire()
        try:
            answer = self._readers.submit(self._answer, environ, start_response)
            wait([answer], _TURN_SECONDS)
        finally:
            self._turns.release()
        return answer.result()

    def _write(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        def write() -> Iterable[bytes]:
            if connection.vendor == "sqlite":
                connection.lock_timeout = WAIT_SECONDS  # type: ignore[attr-defined]
            return self._answer(environ, start_response)

        answer = self._writers.submit(write)
        wait([answer], WAIT_SECONDS)
        if answer.cancel():  # Only what has not begun can be cancelled.
            return self._turn_away(environ, start_response)
        return answer.result()

    def _turn_away(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        intake.refuse(environ, intake.Refusal(503, BUSY))
        intake.discard_body(environ)
        return self._application(environ, start_response)


def _may_write(environ: WSGIEnvironment) -> bool:
    if environ["REQUEST_METHOD"] in SAFE_METHODS:
        return False
    try:
        view = resolve(own_path(environ)).func
    except Resolver404:
        return True
    return getattr(view, "access", None) is not query_view


def _limit_lock_waits(connection: BaseDatabaseWrapper, **_: Any) -> None:
    """Give a writing thread's connection a lock timeout, since PostgreSQL would wait for ever."""
    if connection.vendor == "postgresql" and threading.current_thread().name.startswith(_WRITER):
        with connection.cursor() as cursor:
            cursor.execute("SELECT set_config('lock_timeout', %s, false)", [f"{WAIT_SECONDS}s"])
