"""Writing a scenario and its `files` into a folder, over nothing that xceweb has not seen."""

import codecs
import shutil
import tempfile
from collections.abc import Collection, Mapping
from pathlib import Path, PurePosixPath

from scenarios.cluster import Document
from scenarios.errors import RefusedError
from scenarios.readers.attachments import read_scenario_file, with_files_beside
from scenarios.readers.scenario_layout import rewritten
from scenarios.text import decode, quoted, read_file


def update(path: Path, seen: Document, wanted: Document, files: Mapping[str, bytes], shared: Collection[Path]) -> None:
    """Edit a scenario's file, unless it has changed since it was `seen`.

    `files` are those to write, by name. `shared` are the places of files that several scenarios name.
    """
    data = read_file(path)
    if with_files_beside(read_scenario_file(path), path) != seen:
        raise RefusedError("it was changed while it was synced; run the command again")
    mark = codecs.BOM_UTF8 if data.startswith(codecs.BOM_UTF8) else b""
    text = decode(data, str(path))
    edited = rewritten(text, wanted)
    writes = _beside(path, files, {each.name for each in seen.files}, shared)
    if edited != text:
        writes[path.resolve()] = mark + edited.encode()
    _write_all(writes)


def create(folder: Path, document: Document, text: str, files: Mapping[str, bytes]) -> Path:
    """Write a new scenario's file. One with `files` gets a folder of its own, where their names are free."""
    if files:
        folder /= document.slug
    path = folder / f"{document.slug}.yaml"
    if path.exists() or path.is_symlink() or path.name in files:
        raise RefusedError(f"{path} is the name of something else; move that away")
    _write_all(_beside(path, files, (), ()) | {path: text.encode()})
    return path


def _beside(
    path: Path, files: Mapping[str, bytes], own: Collection[str], shared: Collection[Path]
) -> dict[Path, bytes]:
    folder = path.parent.resolve()
    writes = {}
    for name, data in files.items():
        place = (folder / name).resolve()
        if not place.is_relative_to(folder) or ".git" in PurePosixPath(name.lower()).parts:
            raise RefusedError(f"its file {quoted(name)} would be written outside the scenario's folder")
        if place.is_file() and read_file(place) == data:
            continue
        if place in shared:
            raise RefusedError(f"its file {quoted(name)} was changed in xceweb, and another scenario names it too")
        if place.exists() and name not in own:
            raise RefusedError(f"its new file {quoted(name)} would replace another of that name; move that away")
        writes[place] = data
    return writes


def _write_all(writes: Mapping[Path, bytes]) -> None:
    for path, data in writes.items():
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
            with tempfile.TemporaryDirectory(dir=path.parent, prefix=".xceweb-") as folder:
                draft = Path(folder, path.name)
                draft.write_bytes(data)
                if path.exists():
                    shutil.copymode(path, draft)
                draft.replace(path)
        except OSError as error:
            raise RefusedError(f"{path} cannot be written: {error.strerror}") from None
