"""Answering a server's questions about this machine's records.

It tells only of record files: those in the folders that the command names, and those in the history of their
repository, in any clone of it.
"""

import os
import re
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

from scenarios.client.records import Answers, FileText, GitAnswers, GitQuestions, Questions
from scenarios.git import activity
from scenarios.git.checkout import Checkout, Step, top_of
from scenarios.git.program import GitError
from scenarios.record_sync.files import SUFFIXES, files_below, read_text, way_to
from scenarios.text import storable

_COMMIT = re.compile(r"[0-9a-f]{40}|[0-9a-f]{64}")
_NOT_A_RECORD = "it is no record file, or lies outside the folder"


class LocalFiles:
    """Answers a server's questions about this machine's files and checkouts.

    All its answers are of one moment, unless `has_moved`.
    """

    def __init__(self, roots: Iterable[str], folders: Iterable[str]) -> None:
        """Open the checkouts of the files.

        `roots` are the folders that were named, and `folders` those in which the files lie.
        """
        self._roots = set(roots)
        self._checkouts: dict[str, Checkout] = {}
        self.answers = Answers()
        for folder in folders:
            top = top_of(Path(folder))
            self.answers.tops[folder] = storable(str(top)) if top else None
        for own in set(filter(None, self.answers.tops.values())):
            self._tell_of_checkout(own, with_history=True)
        self._synced = list(self._checkouts.values())

    def close(self) -> None:
        for checkout in self._checkouts.values():
            checkout.close()

    def has_moved(self) -> bool:
        return any(checkout.has_moved() for checkout in self._checkouts.values())

    def recent_changes(self) -> dict[str, int] | None:
        """Count the recent changes to each file of the checkouts that are being synced."""
        return activity.recent_changes(self._synced)

    def forget_contents(self) -> None:
        """Drop the files' contents from the answers, since they would make every later step larger, and files may
        change.
        """
        self.answers.texts, self.answers.present = {}, {}
        for told in self.answers.checkouts.values():
            told.blobs = {}

    def answer(self, questions: Questions) -> None:
        for folder in questions.tops:
            self.answers.tops[folder] = self._top_of_a_clone(folder)
        for path in questions.texts:
            self.answers.texts[path] = self.text_of(path)
        for path in questions.present:
            self.answers.present[path] = self._may_tell_of(path) and os.path.lexists(path)
        for folder in questions.listings:
            self.answers.listings[folder] = files_below(Path(folder)) if folder in self._roots else []
        for top, asked in questions.checkouts.items():
            if top not in self.answers.checkouts and top in self.answers.tops.values():
                self._tell_of_checkout(top, with_history=False)
            if top in self.answers.checkouts:
                _answer_from_git(asked, self._checkouts[top], self.answers.checkouts[top])

    def text_of(self, path: str) -> FileText:
        if not _is_record_under(path, self._roots):
            return FileText(error=_NOT_A_RECORD)
        try:
            if os.path.exists(path) and not os.path.isfile(path):  # noqa: PTH110, PTH113 (Path's raise for a long name)
                return FileText(error="it is no plain file")
            text = read_text(Path(path))
        except OSError as error:
            return FileText(error=error.strerror or "it cannot be read")
        if text is None:
            return FileText()
        return FileText(data=text.encode(errors="surrogateescape"))

    def _may_tell_of(self, path: str) -> bool:
        return _is_record_under(path, [*self._roots, *self._checkouts])

    def _top_of_a_clone(self, folder: str) -> str | None:
        """Return the top of a folder's checkout, if that is being synced or has commits in common with one that is."""
        top = top_of(Path(folder))
        if top is None:
            return None
        if str(top) in self.answers.tops.values():
            return str(top)
        with suppress(GitError):
            other = Checkout(top, SUFFIXES)
            commits = other.parents([other.head]).keys()
            if any(commits & told.parents.keys() for told in self.answers.checkouts.values()):
                return str(top)
        return None

    def _tell_of_checkout(self, top: str, with_history: bool) -> None:
        try:
            checkout = self._checkouts[top] = Checkout(Path(top), SUFFIXES)
            told = GitAnswers(
                head=checkout.head,
                branch=checkout.branch and storable(checkout.branch),
                is_shallow=checkout.is_shallow,
                refs={storable(name): commit for name, commit in checkout.refs.items()},
                moves=[(move.commit, storable(move.action), move.time) for move in checkout.moves],
                stashes=checkout.stashes,
                trees={checkout.head: _tree(checkout, checkout.head)},
            )
            if with_history:
                told.parents = checkout.parents([checkout.head, *checkout.refs.values()])
        except GitError as error:
            self.answers.troubles[top] = storable(str(error))
        else:
            self.answers.checkouts[top] = told


def _is_record_under(path: str, folders: Iterable[str]) -> bool:
    """Say whether a path is that of a record in one of the folders.

    Hidden files and folders are not, and so neither is a path through `..`, or through a link to elsewhere.
    """
    if "\0" in path or not path.lower().endswith(SUFFIXES):
        return False
    real_folder = os.path.realpath(Path(path).parent)
    return any(way_to(path, folder) and way_to(real_folder, folder) is not None for folder in folders)


def _answer_from_git(asked: GitQuestions, checkout: Checkout, told: GitAnswers) -> None:
    for commit in asked.trees:
        told.trees[commit] = _tree(checkout, commit)
    _tell_changes(list(dict.fromkeys(asked.steps)), checkout, told)
    if asked.blobs:
        listed = _listed_blobs(told)
        for name in set(asked.blobs):
            revision, _, path = name.partition(":")
            commit = revision.removesuffix("^")  # The server is not told which commit a stash was made on.
            is_a_record = name in listed or (_COMMIT.fullmatch(commit) and path.lower().endswith(SUFFIXES))
            told.blobs[name] = checkout.read(name) if is_a_record else None


def _tree(checkout: Checkout, commit: str) -> dict[str, str] | None:
    if _COMMIT.fullmatch(commit):
        with suppress(GitError):
            return {storable(path): blob for path, blob in checkout.files(commit).items()}
    return None


def _tell_changes(names: Sequence[str], checkout: Checkout, told: GitAnswers) -> None:
    steps = {}
    for name in names:
        told.steps[name] = None
        before, _, after = name.partition("..")
        if _COMMIT.fullmatch(after) and _COMMIT.fullmatch(before or after):
            steps[name] = Step(before, after)
    with suppress(GitError):
        checkout.changes(steps.values())  # All at once. If a commit is missing, they are asked one by one below.
    for name, step in steps.items():
        with suppress(GitError):
            [changes] = checkout.changes([step])
            told.steps[name] = {storable(path): (change.before, change.after) for path, change in changes.items()}


def _listed_blobs(told: GitAnswers) -> set[str | None]:
    listed: set[str | None] = set()
    for tree in filter(None, told.trees.values()):
        listed.update(tree.values())
    for changes in filter(None, told.steps.values()):
        for blobs in changes.values():
            listed.update(blobs)
    return listed
