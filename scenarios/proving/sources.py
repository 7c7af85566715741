"""Digests of unit tests' source, by which a test that has been edited is told from the one that was proven."""

import hashlib
import os
import re
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path, PurePosixPath
from typing import NamedTuple

from scenarios.git.program import BlobReader, ask
from scenarios.proving.definitions import Definitions
from scenarios.proving.fixes import pathspecs_of
from scenarios.readers.unit_names import spelling_of
from scenarios.runner.project import Project

# These name a test without holding it.
_BUILD_FILES = ("meson.build", "CMakeLists.txt", "Makefile", "Makefile.am")


class _File(NamedTuple):
    path: str
    stem: str
    blob: str


class Sources:
    """The `tests.files` of a project's commits. Each version of a file is read once."""

    def __init__(self, top: Path, project: Project) -> None:
        self._top = top
        self._pathspecs = pathspecs_of(top, project, project.test_files)
        self._contents: dict[str, bytes] = {}
        self._words: dict[str, frozenset[bytes]] = {}
        self._definitions: dict[_File, Definitions] = {}

    def digests(self, commit: str, names: Iterable[str]) -> dict[str, str]:
        """Return a digest for each of a record's `tests`, or nothing if the project does not say where they are."""
        names = list(names)
        if not (names and self._pathspecs):
            return {}
        files = self._files(commit)
        texts = {name: "\0".join(sorted(self._source_of(name, files))) for name in names}
        return {name: hashlib.sha256(text.encode()).hexdigest()[:32] for name, text in texts.items()}

    def _source_of(self, name: str, files: list[_File]) -> list[str]:
        """Return the test's own function, or else the fewest whole files that are sure to hold it."""
        *places, word = spelling_of(name).partition("[")[0].split(".")
        own = [file.blob for file in files if file.stem == word]
        spelled = set(re.findall(rb"\w+", word.encode(errors="replace")))
        naming = [file for file in files if spelled <= self._words[file.blob]]
        naming = [file for file in naming if PurePosixPath(file.path).name not in _BUILD_FILES]
        naming = [file for file in naming if file.stem in places] or naming
        own += [text for file in naming for text in self._definitions_in(file).of_test(word)]
        return own or [file.blob for file in naming or files]

    def _definitions_in(self, file: _File) -> Definitions:
        if file not in self._definitions:
            self._definitions[file] = Definitions(file.path, self._contents[file.blob])
        return self._definitions[file]

    def _files(self, commit: str) -> list[_File]:
        # `ls-tree` takes no globs, so the commit is compared with an empty tree.
        nothing = ask(self._top, "hash-object", "-t", "tree", "--stdin").decode().strip()
        listed = ask(self._top, "diff-tree", "-r", "-z", nothing, commit, "--", *self._pathspecs, may_fetch=True)
        fields = os.fsdecode(listed).split("\0")[:-1]
        files = []
        with closing(BlobReader(self._top)) as reader:
            for change, path in zip(fields[::2], fields[1::2], strict=True):
                _, mode, _, blob, _ = change.split()
                if blob not in self._contents:
                    content = b"" if mode == "160000" else reader.read(blob)  # A submodule is known by its commit.
                    if content is None:
                        content = ask(self._top, "cat-file", "blob", blob, may_fetch=True)
                    self._contents[blob] = content
                    self._words[blob] = frozenset(re.findall(rb"\w+", content.lower()))
                files.append(_File(path, PurePosixPath(path).stem.casefold(), blob))
        return files
