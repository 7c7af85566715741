"""Where a sync finds its files and checkouts. No other module of the plan touches them."""

import os
from collections.abc import Iterable
from pathlib import Path

from scenarios.git.checkout import Checkout, top_of
from scenarios.git.graph import Parents, read_parents
from scenarios.record_sync.clone_commits import remembered_parents
from scenarios.record_sync.files import SUFFIXES, files_below, folder_key, read_text, text_on_disk


def is_here(folder: str | Path) -> bool:
    """Say whether a folder is on this machine. One on another has that machine's name before its path."""
    return Path(folder).is_absolute()


class Disk:
    """The files and checkouts of this machine."""

    def key_of(self, folder: Path) -> str:
        return folder_key(folder)

    def read(self, path: Path) -> str | None:
        """Read a file, or return None if there is none. It may raise OSError."""
        return read_text(path)

    def text(self, folder: str, name: str) -> str | None:
        """Read a file, or return None if it cannot be read."""
        if not is_here(folder):
            return None
        return text_on_disk(folder, name)

    def exists(self, path: Path) -> bool:
        return os.path.lexists(path)

    def files_below(self, folder: Path) -> list[str]:
        return files_below(folder)

    def top_of(self, folder: str) -> Path | None:
        if not is_here(folder):
            return None
        return top_of(Path(folder))

    def open(self, top: Path) -> Checkout | None:
        """Open a checkout. It may raise GitError."""
        return Checkout(top, SUFFIXES)

    def parents(self, folder: Path, tips: Iterable[str]) -> Parents:
        """The history of commits that were seen in a folder."""
        if is_here(folder):
            return read_parents(folder, tips)
        return remembered_parents(tips)

    def require_answers(self) -> None:
        """Raise if the plan rests on stand-ins for answers, as in `remote_disk`.

        It is called before a plan is stored.
        """
