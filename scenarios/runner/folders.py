"""The folders of one play after another."""

import os
import shutil
import stat
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from scenarios.runner.surroundings import FOLDERS

_MODE = 0o700


class Places:
    """Hands out the folders that plays run in.

    Each play's place holds the `FOLDERS`, all empty. Making and removing them takes longer than a small scenario. So
    where no process can outlive its play, and they `may_be_reused`, only those that a play has used are made again.
    """

    def __init__(self, root: Path, *, may_be_reused: bool) -> None:
        self._root = root
        self._may_be_reused = may_be_reused
        self._spare: tempfile.TemporaryDirectory[str] | None = None

    @contextmanager
    def place(self) -> Iterator[Path]:
        folder, self._spare = self._spare, None
        if folder is None:
            folder = tempfile.TemporaryDirectory(dir=self._root, ignore_cleanup_errors=True)
            _reset(folder.name)
        try:
            yield Path(folder.name)
        finally:
            if self._may_be_reused and _reset_if_possible(folder.name):
                self._spare = folder
            else:
                folder.cleanup()

    def close(self) -> None:
        if self._spare:
            self._spare.cleanup()


def _reset_if_possible(place: str) -> bool:
    try:
        _reset(place)
    except OSError:  # The program has taken a permission away, or the place itself.
        return False
    return True


def _reset(place: str) -> None:
    """Leave nothing in the place but the empty folders."""
    missing = set(FOLDERS)
    for entry in list(os.scandir(place)):
        mode = entry.stat(follow_symlinks=False).st_mode
        if not stat.S_ISDIR(mode):
            os.unlink(entry)  # noqa: PTH108
        elif entry.name in missing and stat.S_IMODE(mode) == _MODE and not os.listdir(entry):  # noqa: PTH208
            missing.remove(entry.name)
        else:
            shutil.rmtree(entry)
    for name in missing:
        Path(place, name).mkdir(_MODE)
