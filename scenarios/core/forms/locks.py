"""Making requests with the same key take turns, across threads and processes.

The lock is no row and no transaction. So it never waits for SQLite's write lock, and it ends with its process: a
request that was refused or killed leaves nothing behind that would stop it from being sent again.
"""

import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

from django.conf import settings
from django.core.files import locks
from django.db import DatabaseError, connection

_POLL_SECONDS = 0.03


@contextmanager
def key_lock(digest: str, timeout: float) -> Iterator[bool]:
    """Hold the lock of this hex digest. Gives False if another request still had it after `timeout` seconds."""
    try_lock = _try_file_lock
    if connection.vendor == "postgresql":
        try_lock = _try_advisory_lock
    deadline = time.monotonic() + timeout
    while True:
        with ExitStack() as release:
            if try_lock(digest, release):
                yield True
                return
        if time.monotonic() >= deadline:
            yield False
            return
        time.sleep(_POLL_SECONDS)


def _try_advisory_lock(digest: str, release: ExitStack) -> bool:
    number = int(digest[:15], 16)
    with connection.cursor() as cursor:
        cursor.execute("SELECT pg_try_advisory_lock(%s)", [number])
        if not cursor.fetchone()[0]:
            return False
    release.callback(_advisory_unlock, number)
    return True


def _advisory_unlock(number: int) -> None:
    # A connection that was lost has taken its locks with it.
    with suppress(DatabaseError), connection.cursor() as cursor:
        cursor.execute("SELECT pg_advisory_unlock(%s)", [number])


def _try_file_lock(digest: str, release: ExitStack) -> bool:
    """Try to lock a file named after the digest. SQLite serves one host, so that will do."""
    path = settings.DATA_DIR / "turns" / digest
    path.parent.mkdir(exist_ok=True)
    file = release.enter_context(path.open("ab"))
    if not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
        return False
    if os.fstat(file.fileno()).st_nlink == 0:
        return False  # Its last holder removed it just after we opened it.
    release.callback(path.unlink, missing_ok=True)
    return True
