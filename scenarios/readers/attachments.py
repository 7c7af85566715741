"""A scenario file on disk, and the `files` that stand beside it."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path, PurePosixPath

from scenarios.cluster import Attachment, Document
from scenarios.errors import InputError
from scenarios.readers.scenario_file import read_scenario
from scenarios.text import check_size, decode, quoted, read_file


def read_scenario_file(path: Path) -> Document:
    """Read a scenario file, without the contents of its `files`."""
    return read_scenario(decode(read_file(path), str(path)), str(path))


def with_files_beside(document: Document, path: Path) -> Document:
    """Load a scenario's `files` from the folder that it is in.

    `path` is the scenario file's. A link that leads out of its folder is refused, as such a name is.
    """
    if not document.files:
        return document
    folder = path.parent.resolve()
    files: list[Attachment] = []
    size = 0
    for attachment in document.files:
        place = folder / attachment.name
        if not place.is_file():
            raise InputError(f"its file {quoted(attachment.name)} is not beside it", source=str(path))
        if not place.resolve().is_relative_to(folder):
            raise InputError(f"its file {quoted(attachment.name)} is a link that leaves its folder", source=str(path))
        data = read_file(place)
        size += len(data)
        check_size(size, f"the files of {path}")
        files.append(Attachment.of(attachment.name, data))
    return replace(document, files=tuple(files))


def with_files_from(document: Document, contents: Mapping[str, bytes]) -> Document:
    """Fill in a scenario's `files` from those that were sent along.

    A browser gives a file's name without its folder.
    """
    files = []
    for attachment in document.files:
        data = contents.get(attachment.name, contents.get(PurePosixPath(attachment.name).name))
        if data is None:
            files.append(attachment)
        else:
            files.append(Attachment.of(attachment.name, data))
    return replace(document, files=tuple(files))
