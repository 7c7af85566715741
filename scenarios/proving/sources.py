"""Digests of unit tests' source, by which a test that has been edited is told from the one that was proven."""

import hashlib
import os
import re
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import cached_property
from pathlib import Path, PurePosixPath

from scenarios.git.program import BlobReader, ask
from scenarios.proving.definitions import C_SUFFIXES, Definition, definitions_in, words_in
from scenarios.proving.fixes import pathspecs_of
from scenarios.readers.unit_names import spelling_of
from scenarios.runner.project import Project

# These name a test without holding it.
_BUILD_FILES = ("meson.build", "CMakeLists.txt", "Makefile", "Makefile.am")
_STRING = re.compile(r""""[^"\n]*"|'[^'\n]*'|`[^`]*`""")
_IMPORT = re.compile(
    r"^[ \t]*(?:from \S+ import \([^)]*|pytest_plugins[^\])]*|(?:from|import|#\s*include)\b.*)", re.MULTILINE
)
# What these import, those who use them get too.
_PASSING_ON = ("conftest.py", "__init__.py")
_FILE_NAME = re.compile(r"[\w.+-]+")


class _File:
    """One version of one of the `tests.files`."""

    def __init__(self, path: str, blob: str, content: bytes) -> None:
        self.path = PurePosixPath(path)
        self.stem = self.path.stem.casefold()
        self.module = self.path.parent.name.casefold() if self.stem == "__init__" else self.stem
        self.is_c = path.endswith(C_SUFFIXES)
        self.blob = blob
        self._content = content
        self.text = content.decode(errors="replace")
        self.words = words_in(self.text)

    @cached_property
    def definitions(self) -> list[Definition]:
        return definitions_in(self.path.name, self._content)

    @cached_property
    def by_name(self) -> dict[str, list[Definition]]:
        by_name: dict[str, list[Definition]] = {}
        for each in self.definitions:
            by_name.setdefault(each.name, []).append(each)
        return by_name

    @cached_property
    def imported(self) -> set[str]:
        """Return the names in its imports and includes, with and without their endings."""
        lines = " ".join(_IMPORT.findall(self.text)).casefold()
        return {*words_in(lines), *(PurePosixPath(name).stem for name in _FILE_NAME.findall(lines))}


# A definition, or with None the whole file.
_Piece = tuple[_File, Definition | None]


class _Tree:
    """The `tests.files` of one commit."""

    def __init__(self, files: list[_File]) -> None:
        self._all = files
        self._files = [file for file in files if file.path.name not in _BUILD_FILES]
        self._by_file_name: dict[str, list[_File]] = {}
        for file in self._files:
            for name in {file.stem, file.path.name.casefold()}:
                self._by_file_name.setdefault(name, []).append(file)
        self._by_module: dict[str, list[_File]] = {}
        for file in self._files:
            self._by_module.setdefault(file.module, []).append(file)
        self._imports: dict[_File, set[_File]] = {}
        self._linked_by_word: dict[str, list[_Piece]] = {}
        self._used: dict[_Piece, list[_Piece]] = {}

    def source_of(self, name: str) -> set[str]:
        """Return the text of a test and of all that it leads to. A whole file is given by its blob's id."""
        waiting = self._start_of(name)
        if not waiting:
            return {file.blob for file in self._all}
        found = set(waiting)
        while waiting:
            piece = waiting.pop()
            if piece not in self._used:
                self._used[piece] = list(self._used_by(*piece))
            waiting += (new := set(self._used[piece]) - found)
            found |= new
        return {definition.text if definition else file.blob for file, definition in found}

    def _start_of(self, name: str) -> list[_Piece]:
        """Find the test's own function with its fixtures, or else the fewest whole files that are sure to hold it."""
        *places, word = spelling_of(name).partition("[")[0].split(".")
        spelled = words_in(word)
        naming = [file for file in self._files if spelled <= file.words]
        naming = [file for file in naming if file.stem in places] or naming
        own: list[_Piece] = [(file, None) for file in self._all if file.stem == word]
        own += [(file, each) for file in naming for each in file.by_name.get(word, ()) if each.is_test]
        own = own or [(file, None) for file in naming]
        return [*own, *(piece for file, _ in own for piece in self._fixtures_for(file))]

    def _fixtures_for(self, file: _File) -> Iterator[_Piece]:
        """Yield what a framework runs around a file's tests, although they do not name it."""
        for other in (file, *self._conftests_of(file)):
            yield from ((other, each) for each in other.definitions if each.is_fixture)

    def _conftests_of(self, file: _File) -> list[_File]:
        conftests = self._by_file_name.get("conftest.py", ()) if file.path.suffix == ".py" else ()
        return [each for each in conftests if file.path.is_relative_to(each.path.parent)]

    def _imports_of(self, file: _File) -> set[_File]:
        """Return the files whose definitions this one can use: itself, its imports, and those that pytest loads."""
        if file not in self._imports:
            found = {file, *self._conftests_of(file)}
            waiting = list(found)
            while waiting:
                named = {other for name in waiting.pop().imported for other in self._by_module.get(name, ())}
                new = {other for other in named - found if other.is_c == file.is_c}
                found |= new
                waiting += [other for other in new if other.path.name in _PASSING_ON]
            self._imports[file] = found
        return self._imports[file]

    def _used_by(self, file: _File, definition: Definition | None) -> Iterator[_Piece]:
        """Yield the definitions and the files that a piece names."""
        if definition is None and file.definitions:
            yield from ((file, each) for each in file.definitions)
        elif definition is None:
            yield from ((other, None) for _, other in self._files_named_in(file.text))
        else:
            words = words_in(definition.text)
            for other in self._imports_of(file):
                yield from ((other, each) for word in other.by_name.keys() & words for each in other.by_name[word])
            for word in words if file.is_c else ():
                yield from self._linked(word)
            for name, other in self._files_named_in(" ".join(_STRING.findall(definition.text))):
                if name != other.stem or not other.definitions:  # Only a data file is named without its ending.
                    yield other, None

    def _files_named_in(self, text: str) -> Iterator[tuple[str, _File]]:
        for name in set(_FILE_NAME.findall(text.casefold())):
            yield from ((name, file) for file in self._by_file_name.get(name, ()))

    def _linked(self, word: str) -> list[_Piece]:
        """Return the definitions of a word that C, C++ or Go can use from any other file."""
        if word not in self._linked_by_word:
            files = [file for file in self._files if file.is_c and word in file.words]
            pieces = [(file, each) for file in files for each in file.by_name.get(word, ())]
            self._linked_by_word[word] = [(file, each) for file, each in pieces if each.is_shared]
        return self._linked_by_word[word]


class Sources:
    """The `tests.files` of a project's commits. Each version of a file is read once."""

    def __init__(self, top: Path, project: Project) -> None:
        self._top = top
        self._pathspecs = pathspecs_of(top, project, project.test_files)
        self._read: dict[tuple[str, str], _File] = {}

    def digests(self, commit: str, names: Iterable[str]) -> dict[str, str]:
        """Return a digest for each of a record's `tests`, or nothing if the project does not say where they are."""
        names = list(names)
        if not (names and self._pathspecs):
            return {}
        tree = _Tree(self._files(commit))
        texts = {name: "\0".join(sorted(tree.source_of(name))) for name in names}
        return {name: hashlib.sha256(text.encode()).hexdigest()[:32] for name, text in texts.items()}

    def _files(self, commit: str) -> list[_File]:
        # `ls-tree` takes no globs, so the commit is compared with an empty tree.
        nothing = ask(self._top, "hash-object", "-t", "tree", "--stdin").decode().strip()
        listed = ask(self._top, "diff-tree", "-r", "-z", nothing, commit, "--", *self._pathspecs, may_fetch=True)
        fields = os.fsdecode(listed).split("\0")[:-1]
        files = []
        with closing(BlobReader(self._top)) as reader:
            for change, path in zip(fields[::2], fields[1::2], strict=True):
                _, mode, _, blob, _ = change.split()
                if (path, blob) not in self._read:
                    content = b"" if mode == "160000" else reader.read(blob)  # A submodule is known by its commit.
                    if content is None:
                        content = ask(self._top, "cat-file", "blob", blob, may_fetch=True)
                    self._read[path, blob] = _File(path, blob, content)
                files.append(self._read[path, blob])
        return files
