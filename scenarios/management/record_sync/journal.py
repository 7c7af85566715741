"""What one machine keeps between its syncs with a server: whose turn it is, and the writes not yet reported."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO

from django.conf import settings
from django.core.files import locks

from scenarios.errors import InputError
from scenarios.records import ids


class Journal:
    """The receipt of each file that was written. It stays until the server has it, however the command ends."""

    def __init__(self, file: IO[str]) -> None:
        self._file = file

    def add(self, receipt: str) -> None:
        self._file.write(receipt + "\n")
        self._file.flush()

    def receipts(self) -> list[str]:
        self._file.seek(0)
        return [line.rstrip("\n") for line in self._file if line.endswith("\n")]

    def clear(self) -> None:
        self._file.truncate(0)


@contextmanager
def journal_for(url: str, warn: Callable[[str], None]) -> Iterator[Journal]:
    """Open and lock the journal of a server.

    Syncs take turns at it, since otherwise one could send a file's old text after another had replaced it.
    """
    path = Path(settings.DATA_DIR, f"record-sync-{ids.digest(url)}.journal")
    try:
        file = path.open("a+", encoding="ascii", errors="replace")
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}; set XCEWEB_DATA_DIR", source=str(path)) from None
    with file:
        if not locks.lock(file, locks.LOCK_EX | locks.LOCK_NB):
            warn("Waiting for another sync from this machine to end.")
            locks.lock(file, locks.LOCK_EX)
        yield Journal(file)
