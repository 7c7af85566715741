"""Where a record's files are, and the texts that they had."""

import os
import shutil
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from scenarios.bugs.models import BugFile, FormerText
from scenarios.core.models.bulk import insert_new
from scenarios.records import ids
from scenarios.records.fields import MAX_RECORD_BYTES
from scenarios.text import storable

SUFFIXES = (".md", ".markdown", ".txt", ".json")
_IN_GIT = ("commit", "standing", "path", "moves", "stamps")


@dataclass(frozen=True)
class Origin:
    """The folder and name of a record's file.

    A file is the same however its path was given: `root` is only the folder that this call named.
    """

    folder: str
    name: str
    shown: str = field(default="", compare=False)
    root: str = field(default="", compare=False)

    @property
    def subfolder(self) -> str:
        return way_to(self.folder, self.root or self.folder) or ""

    @property
    def is_on_disk(self) -> bool:
        return is_folder(self.folder)


def is_folder(key: str) -> bool:
    """Say whether a `BugFile.folder` is a real folder."""
    return key not in ("", BugFile.UPLOADED, BugFile.BUNDLED, BugFile.DOWNLOADED)


def read_text(path: Path) -> str | None:
    """Read a file exactly as it is, to compare it with a known text. Return None if there is no such file."""
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_RECORD_BYTES * 4).decode(errors="surrogateescape")
    except FileNotFoundError:
        return None


def text_on_disk(folder: str, name: str) -> str | None:
    """Read a plain file, or return None. A pipe is not read, since it gives its text only once."""
    path = Path(folder, name)
    if not is_folder(folder) or not os.path.isfile(path):  # noqa: PTH113 (Path.is_file raises for a long name)
        return None
    try:
        return read_text(path)
    except OSError:
        return None


def walk(top: Path) -> Iterator[tuple[Path, list[str], list[str]]]:
    """Yield each folder that an import looks in, with the names of its links to folders and of its record files."""
    for parent, folders, files in os.walk(top):
        folder = Path(parent)
        folders[:] = sorted(name for name in folders if not name.startswith("."))
        links = [name for name in folders if (folder / name).is_symlink()]
        named = sorted(name for name in files if not name.startswith(".") and name.lower().endswith(SUFFIXES))
        yield folder, links, [name for name in named if os.path.isfile(f"{parent}/{name}")]  # noqa: PTH113 (quicker)


def files_below(top: Path) -> list[str]:
    """List the path of each record file below a folder, as "sub/bug-1.md"."""
    ways = []
    for folder, _, names in walk(top):
        ways += [storable((folder / name).relative_to(top).as_posix()) for name in names]
    return ways


def folder_key(folder: Path) -> str:
    return storable(str(folder.resolve()))


def way_to(folder: str, root: str) -> str | None:
    """Return the path from `root` to `folder`, as "" or "sub/", or None if an import of `root` skips `folder`."""
    folder, root = folder.rstrip("/") + "/", root.rstrip("/") + "/"
    way = folder.removeprefix(root)
    return way if folder.startswith(root) and "/." not in f"/{way}" else None


def base_for(files: Sequence[BugFile], own: BugFile | None, text: str) -> BugFile | None:
    """Return a text's merge base: its own file's last text, unless the text is a copy of a later file."""
    copies = (file for file in reversed(files) if file.text == text and (not own or file.at > own.at))
    return next(copies, own)


def former(file: BugFile) -> FormerText:
    kept = ("bug", "folder", "name", "text", "at", *_IN_GIT)
    return FormerText(**{column: getattr(file, column) for column in kept})


def store_files(files: Collection[BugFile], replaced: Sequence[FormerText]) -> None:
    """Store files' rows, and the texts that they replace.

    A file that takes the place of a stored one has its primary key.
    """
    insert_new([file for file in files if not file.pk])
    BugFile.objects.bulk_create(
        [file for file in files if file.pk],
        update_conflicts=True,
        unique_fields=["id"],
        update_fields=["subfolder", "name", "text", "at", "digest", *_IN_GIT],
    )
    insert_new(replaced)


def write_text(path: Path, text: str, replace: bool) -> None:
    """Write a file atomically: a reader, or a crash, finds the old file or the new one, never a part."""
    path = path.resolve() if replace else path
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".xceweb-{ids.digest(path.name)}.part")
    try:
        with part.open("wb") as stream:
            stream.write(text.encode())
            if replace:
                shutil.copymode(path, part)
                stream.flush()
                os.fsync(stream.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)
