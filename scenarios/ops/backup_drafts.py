"""The hidden folder in which a backup is written before it takes its name."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

_PREFIX = ".xceweb-"
_DRAFT, _LOCK = "backup", "lock"


@contextmanager
def draft_in(parent: Path) -> Iterator[Path]:
    """Make a private, empty file. Its folder is locked while in use, so other backups know it is no leftover."""
    _clear_leftovers(parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=_PREFIX) as folder, FileLock(Path(folder, _LOCK)):
        draft = Path(folder, _DRAFT)
        draft.touch(0o600)
        yield draft


def _clear_leftovers(parent: Path) -> None:
    """Remove what killed backups left."""
    for folder in parent.glob(f"{_PREFIX}*"):
        # It may be in use, someone else's, or just gone. None of those is a reason to go without a backup.
        with suppress(OSError):
            names = {path.name for path in folder.iterdir()}
            if names - {_LOCK} == {_DRAFT} and not folder.is_symlink():
                with FileLock(folder / _LOCK, timeout=0):
                    pass
                shutil.rmtree(folder)
