"""Where a scenario's files lie in the repository, and what has to change in them."""

import codecs
import os
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import suppress
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.errors import InputError, RefusedError
from scenarios.gitea.proposing.client import CodeClient, Tree
from scenarios.readers.attachments import with_files_from
from scenarios.readers.scenario_file import read_scenario
from scenarios.readers.scenario_layout import rewritten
from scenarios.readers.scenario_writer import write_scenario
from scenarios.runner.project import FILE_NAME, read_project
from scenarios.text import decode, quoted

_SUFFIXES = (".yaml", ".yml", ".json")
# By path. None deletes the file.
Changes = dict[str, bytes | None]


class ScenarioFile(NamedTuple):
    path: PurePosixPath
    data: bytes
    document: Document

    @property
    def named_paths(self) -> set[str]:
        """The paths of the scenario's `files`."""
        return {str(self.path.parent / each.name) for each in self.document.files}


class ScenarioFolders:
    """The places that `scenarios` of xceweb.toml names, as one commit has them."""

    def __init__(self, client: CodeClient, tree: Tree) -> None:
        self.client = client
        self.tree = tree
        self.places = self._read_places()

    def find(self, slug: str) -> ScenarioFile | None:
        """Return the scenario's file, with the contents of its `files`."""
        slug = slug.lower()
        # Most files are named after their scenario, which spares reading all the others.
        namesakes = [path for path in self._paths if PurePosixPath(path).stem.lower() == slug]
        likely = self.client.read_files(self.tree, namesakes)
        found = _with_slug(slug, likely) or _with_slug(slug, self._contents)
        if found is None:
            # One that cannot be read may be this very scenario, which must not get a second file.
            for path, data in likely.items():
                read_scenario(decode(data, path), path)
            return None
        names = {str(found.path.parent / each.name): each.name for each in found.document.files}
        contents = self.client.read_files(self.tree, [path for path in names if path in self.tree.files])
        by_name = {names[path]: data for path, data in contents.items()}
        return found._replace(document=with_files_from(found.document, by_name))

    def changes_to_add(self, document: Document) -> Changes:
        """Return a new scenario's files. One with `files` gets a folder of its own, where their names are free."""
        folder = next((place for place in self.places if place.suffix.lower() not in _SUFFIXES), None)
        if folder is None:
            raise RefusedError(f"`scenarios` of {FILE_NAME} names only files, so a new scenario has no folder to go to")
        if document.files:
            folder /= document.slug
        path = folder / f"{document.slug}.yaml"
        self._require_free(path)
        return {str(path): write_scenario(document).encode(), **self._changes_beside(path, Document(""), document)}

    def changes_to_update(self, file: ScenarioFile, document: Document) -> Changes:
        """Return what makes the file say `document`, while its comments and layout stay."""
        changes = self._changes_beside(file.path, file.document, document)
        text = decode(file.data, str(file.path))
        edited = rewritten(text, document)
        if edited != text:
            mark = codecs.BOM_UTF8 if file.data.startswith(codecs.BOM_UTF8) else b""
            changes[str(file.path)] = mark + edited.encode()
        return changes

    def _changes_beside(self, path: PurePosixPath, old: Document, new: Document) -> Changes:
        changes: Changes = {}
        digests = {each.name: each.digest for each in old.files}
        for each in new.files:
            place, digest = path.parent / each.name, digests.pop(each.name, "")
            if digest == each.digest:
                continue
            # A workflow below .gitea would run with the repository's secrets.
            if place == path or any(part.lower().startswith(".git") for part in PurePosixPath(each.name).parts):
                raise RefusedError(f"its file {quoted(each.name)} cannot have that name in git; rename it")
            if not digest:
                self._require_free(place)
            elif self._is_shared(place, path):
                raise RefusedError(f"its file {quoted(each.name)} was changed here, and another scenario names it too")
            changes[str(place)] = each.data
        for name, digest in digests.items():
            if digest and not self._is_shared(path.parent / name, path):
                changes[str(path.parent / name)] = None
        return changes

    def _require_free(self, path: PurePosixPath) -> None:
        if str(path) in self.tree.paths:
            raise RefusedError(f"the repository already has {quoted(str(path))}, which is not this scenario's")

    def _is_shared(self, place: PurePosixPath, own: PurePosixPath) -> bool:
        others = _scenario_files(self._contents.items(), place.name)
        return any(other.path != own and str(place) in other.named_paths for other in others)

    @cached_property
    def _paths(self) -> list[str]:
        """List the paths of the files that `xceweb run` would take for scenarios."""
        found = []
        for path in map(PurePosixPath, self.tree.files):
            inside = [path.relative_to(place) for place in self.places if path.is_relative_to(place)]
            is_visible = any(not any(part.startswith(".") for part in each.parts) for each in inside)
            if is_visible and path.suffix.lower() in _SUFFIXES:
                found.append(str(path))
        return found

    @cached_property
    def _contents(self) -> dict[str, bytes]:
        return self.client.read_files(self.tree, self._paths)

    def _read_places(self) -> list[PurePosixPath]:
        projects = [path for path in self.tree.files if PurePosixPath(path).name == FILE_NAME]
        places = []
        if projects:
            topmost = min(projects, key=lambda path: (path.count("/"), path))
            places = _places_in(topmost, self.client.read_files(self.tree, [topmost])[topmost])
        if not places:
            raise RefusedError(
                f'the repository does not say where scenarios go; commit an {FILE_NAME} with scenarios = "DIR" first'
            )
        return places


def _places_in(path: str, data: bytes) -> list[PurePosixPath]:
    """Return what a project file's `scenarios` names, from the top of the repository."""
    with tempfile.TemporaryDirectory() as folder:
        copy = Path(folder, FILE_NAME)
        copy.write_bytes(data)
        try:
            named = [os.path.relpath(place, folder) for place in read_project(copy).scenarios]
        except InputError as error:
            raise RefusedError(f"the repository's {path} cannot be read: {error.reason}") from None
    places = [PurePosixPath(os.path.normpath(PurePosixPath(path).parent / name)) for name in named]
    return [place for place in places if ".." not in place.parts]


def _with_slug(slug: str, contents: dict[str, bytes]) -> ScenarioFile | None:
    files = _scenario_files(contents.items(), slug)
    return next((file for file in files if file.document.slug.lower() == slug), None)


def _scenario_files(contents: Iterable[tuple[str, bytes]], word: str) -> Iterator[ScenarioFile]:
    """Read those files that have the word in them. One that is no scenario is some program's input."""
    for path, data in contents:
        with suppress(InputError):
            text = decode(data, path)
            if word.lower() in text.lower():
                yield ScenarioFile(PurePosixPath(path), data, read_scenario(text, path))
