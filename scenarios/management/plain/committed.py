"""What the commit itself has: the results that it owes, and the text of its scenarios."""

import os
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import cached_property
from pathlib import Path

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.git.checkout import top_of
from scenarios.git.declaration import Declaration
from scenarios.git.origin import resolve
from scenarios.git.program import GitError, ask
from scenarios.git.provenance import Provenance
from scenarios.proving.sources import Sources
from scenarios.readers.attachments import read_scenario_file
from scenarios.readers.scenario_writer import write_scenario
from scenarios.runner.project import FILE_NAME, Project
from scenarios.runner.suite import SuiteScenario, scenario_files_in
from scenarios.runner.variants import variant_key


class Committed:
    """Works out what the commit declares.

    It reads the checkout, which stands for the commit unless it has changed files, and then all is a trial. `project`
    has every variant. `read` are scenarios that need not be read again.
    """

    def __init__(self, project: Project, provenance: Provenance, read: Sequence[SuiteScenario] = ()) -> None:
        self._project = project
        self._provenance = provenance
        self._read = {entry.path.resolve(): entry.document for entry in read if entry.path}
        self._top = top_of(project.folder) if provenance.commits else None
        self._is_head = self._top is None or resolve(self._top, "HEAD") == provenance.commit

    def _paths(self, *question: str) -> set[Path]:
        assert self._top
        try:
            listed = ask(self._top, *question)
        except GitError as error:
            raise InputError(f"the checkout cannot be read: {error}") from None
        top = self._top.resolve()
        return {top / name for name in os.fsdecode(listed).split("\0")[:-1]}

    @cached_property
    def _tracked(self) -> set[Path]:
        return self._paths("ls-files", "-z", "--recurse-submodules")

    @cached_property
    def _changed_since(self) -> set[Path]:
        """List the files that the commit has with another text, where it is not the one that is checked out."""
        if self._is_head:
            return set()
        return self._paths("diff", "-z", "--name-only", "--no-renames", "--diff-filter=M", self._provenance.commit)

    def _has(self, path: Path) -> bool:
        return self._top is None or path.resolve() in self._tracked

    @cached_property
    def _scenarios(self) -> dict[str, SuiteScenario]:
        """Read the project's scenarios, by slug. One that cannot be read is still owed, under its file's name."""
        paths = [path for place in self._project.scenarios for path in scenario_files_in(place)]
        documents = {path.resolve(): self._read.get(path.resolve()) for path in paths if self._has(path)}
        for path in [path for path, document in documents.items() if document is None]:
            with suppress(InputError):
                documents[path] = read_scenario_file(path)
        inputs = {path.parent / each.name for path, own in documents.items() if own for each in own.files}
        entries = [
            SuiteScenario(document or Document(path.stem[:200]), path)
            for path, document in documents.items()
            if document or (path.is_file() and path not in inputs)
        ]
        return {entry.document.slug.casefold(): entry for entry in entries}

    @cached_property
    def declaration(self) -> Declaration | None:
        """Say what the commit owes. None if the checkout's xceweb.toml is not the commit's."""
        project, settings = self._project, self._project.folder / FILE_NAME
        if not (self._provenance.commit and self._is_head and settings.is_file() and self._has(settings)):
            return None
        documents = [entry.document for entry in self._scenarios.values()]
        declared = {
            "scenarios": {each.slug: [variant_key(name) for name in each.variants] for each in documents},
            "variants": [each.variant for each in project.variants],
            "tests": [each.variant for each in project.variants if each.tests],
        }
        release_only = [each.variant for each in project.variants if not each.pull_requests]
        return Declaration.model_validate(
            {key: declared[key] for key in project.declares} | {"release_only": release_only}
        )

    def digests_of_tests(self, names: Callable[[], Sequence[str]]) -> dict[str, str] | None:
        """Return the digests of some unit tests' source, or None, without asking for the `names`, if it is not here."""
        commit = self._provenance.commit
        if not (self._top and self._project.test_files and resolve(self._top, commit)):
            return None
        try:
            return Sources(self._top, self._project).digests(commit, names())
        except GitError as error:
            raise InputError(f"the checkout cannot be read: {error}") from None

    def differs(self, document: Document, path: Path | None) -> bool:
        """Say whether a scenario that was run is another than the commit's file of that slug has."""
        if self._top is None:
            return False
        if path and path.resolve() in self._changed_since:
            return True
        own = self._scenarios.get(document.slug.casefold())
        if own is None or (path and path.resolve() == own.path):
            return False
        with suppress(InputError):
            is_same = write_scenario(document) == write_scenario(own.document) and document.files == own.loaded().files
            return not is_same or own.path in self._changed_since
        return True
