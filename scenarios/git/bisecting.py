"""`git bisect` in a work tree of its own, so that the user's files, index, branch and any bisect of theirs stay put."""

from enum import StrEnum
from pathlib import Path

from scenarios.git.origin import resolve
from scenarios.git.program import GitError, ask, ask_lines
from scenarios.git.work_trees import NO_HOOKS


class BisectTerm(StrEnum):
    GOOD = "good"
    BAD = "bad"
    SKIP = "skip"


def subject_of(folder: Path, commit: str) -> str:
    printed = ask(folder, "log", "-1", "--no-show-signature", "--encoding=UTF-8", "--format=%s", commit, "--")
    return printed.decode(errors="replace").strip()


def commits_between(folder: Path, goods: list[str], bad: str) -> list[str]:
    """List the commits that `bad` has and no good one does, the newest first."""
    return ask_lines(folder, "rev-list", bad, "--not", *goods, "--")


class Search:
    """One run of `git bisect`.

    Git chooses each commit to try. Its prose differs between versions, so the outcome is read from the history.
    """

    def __init__(self, tree: Path, good: str, bad: str) -> None:
        self._tree = tree
        self._marks = {good: BisectTerm.GOOD, bad: BisectTerm.BAD}
        self._earliest_bad = bad
        ask(tree, *NO_HOOKS, "bisect", "start", "--no-checkout", bad, good, "--")

    def next_commit(self) -> str | None:
        commit = resolve(self._tree, "BISECT_HEAD")
        if commit in self._marks:
            return None
        return commit

    def mark(self, commit: str, mark: BisectTerm) -> None:
        self._marks[commit] = mark
        if mark is BisectTerm.BAD:
            self._earliest_bad = commit
        try:
            ask(self._tree, *NO_HOOKS, "bisect", mark, commit)
        except GitError:
            # Git also fails when it has ended without an answer, which leaves no suspect untried.
            if not self._marks.keys() >= set(self.suspects()):
                raise

    def suspects(self) -> list[str]:
        """List the first bad commit, with any skipped ones that could be it, once the search has ended.

        The list is empty if a good one contains it.
        """
        goods = [commit for commit, mark in self._marks.items() if mark is BisectTerm.GOOD]
        return commits_between(self._tree, goods, self._earliest_bad)
