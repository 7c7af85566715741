"""The versions that a file has had, back to commits that the asker already knows."""

from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from itertools import chain
from pathlib import Path

from scenarios.git.checkout import Change, Checkout, Step
from scenarios.git.graph import Graph, Parents, read_parents
from scenarios.git.program import GitError

# Given a path that a commit adds, and all that the commit changes: the path that the file had before, if any.
Renames = Callable[[str, dict[str, Change]], str | None]


@dataclass(eq=False)
class Version:
    commit: str
    # None where the commit has no such file.
    blob: str | None
    parents: list["Version"] = field(default_factory=list)
    # The commit is one of the known ones or lies behind them, so its parents are left out.
    is_known: bool = False


class History:
    def __init__(
        self,
        checkout: Checkout,
        landmarks: Callable[[], dict[Path, set[str]]],
        parents_in: Callable[[Path, Iterable[str]], Parents] = read_parents,
    ) -> None:
        """Prepare questions about a checkout's history.

        `landmarks` gives the commits that may be named as known, by the folder in which each was seen. `parents_in`
        gives the history of such commits.
        """
        self._parents_in = parents_in
        self._checkout = checkout
        self._landmarks = landmarks
        self._unknown: dict[frozenset[str], list[str]] = {}
        self._touched: dict[str, set[str]] = {}

    @cached_property
    def _parents(self) -> Parents:
        landmarks = set(chain.from_iterable(self._landmarks().values()))
        return self._checkout.parents([self._checkout.head, *self._checkout.refs.values(), *landmarks])

    @cached_property
    def _graph(self) -> Graph:
        """Build the graph of this checkout's commits and the landmarks.

        A commit that was not pushed or not fetched is missing here. Its own clone knows what lies behind it.
        """
        parents = self._parents
        for folder, commits in self._landmarks().items():
            missing = commits - parents.keys()
            if not missing:
                continue
            try:
                elsewhere = self._parents_in(folder, missing)
            except GitError:
                continue
            parents = {commit: each for commit, each in elsewhere.items() if commit not in parents} | parents
        return Graph(parents)

    def is_ancestor(self, earlier: str, later: str) -> bool:
        return earlier == later or self._graph.is_ancestor(earlier, later)

    def commits_since(self, known: Iterable[str]) -> list[str]:
        """The commits that lead to HEAD and to none of the known ones, each before its parents."""
        known = frozenset(known)
        if self._checkout.head in known:
            return []
        if known not in self._unknown:
            commits, waiting = [], {self._checkout.head}
            for commit, parents in self._parents.items():
                if commit in waiting:
                    waiting.remove(commit)
                    if not any(self.is_ancestor(commit, each) for each in known):
                        commits.append(commit)
                        waiting.update(parents)
                if not waiting:
                    break
            self._unknown[known] = commits
        return self._unknown[known]

    def touched_since(self, known: str) -> set[str]:
        """Return the paths that the commits since `known` change, even if one of them puts back what
        another changed.
        """
        if known not in self._touched:
            steps = chain.from_iterable(map(self._steps_to, self.commits_since([known])))
            self._touched[known] = set(chain.from_iterable(self._checkout.changes(steps)))
        return self._touched[known]

    def _steps_to(self, commit: str) -> list[Step]:
        return [Step(parent, commit) for parent in self._parents[commit] or [""]]

    def versions(self, path: str, known: Collection[str], renames: Renames) -> list[Version]:
        """List a file's versions since the known commits.

        Parents come first, and HEAD's version last. A commit that leaves the file alone makes no version.
        """
        commits = self.commits_since(known)
        steps = []
        for commit in commits:
            steps += [step for step in self._steps_to(commit) if step.before]
        changes = dict(zip(steps, self._checkout.changes(steps), strict=True))

        # Backwards from HEAD: the file's path and blob in each commit.
        head = self._checkout.head
        files = {head: (path, self._checkout.files(head).get(path))}
        for step in steps:
            files.setdefault(step.before, _before(*files[step.after], changes[step], renames))

        # Forwards from the known commits.
        behind = files.keys() - set(commits)
        found = {commit: Version(commit, files[commit][1], is_known=True) for commit in sorted(behind)}
        versions = list(found.values())
        for commit in reversed(commits):
            blob = files[commit][1]
            parents = list(dict.fromkeys(found[parent] for parent in self._parents[commit]))
            if len(parents) == 1 and parents[0].blob == blob:
                found[commit] = parents[0]
            else:
                found[commit] = Version(commit, blob, parents)
                versions.append(found[commit])
        return versions


def _before(path: str, blob: str | None, changes: dict[str, Change], renames: Renames) -> tuple[str, str | None]:
    if path not in changes:
        return path, blob
    if changes[path].before is None:
        path = renames(path, changes) or path
    return path, changes[path].before
