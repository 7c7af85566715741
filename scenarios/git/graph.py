"""Commits and their parents."""

import heapq
from collections.abc import Iterable
from pathlib import Path

from scenarios.git.program import ask_lines

# The parents of each commit. A commit comes before its parents.
Parents = dict[str, list[str]]


def read_parents(folder: Path, tips: Iterable[str]) -> Parents:
    """The history of those of the commits that the checkout has."""
    wanted = "".join(f"{tip}\n" for tip in tips).encode()
    lines = ask_lines(folder, "rev-list", "--parents", "--topo-order", "--ignore-missing", "--stdin", lines=wanted)
    return {commit: parents for commit, *parents in map(str.split, lines)}


class Graph:
    def __init__(self, parents: Parents) -> None:
        self._parents = parents
        self._position = {commit: position for position, commit in enumerate(parents)}
        # For each commit asked about: the ancestors found so far, and a heap of those whose parents are still to come.
        self._searches: dict[str, tuple[set[str], list[tuple[int, str]]]] = {}

    def __contains__(self, commit: str) -> bool:
        return commit in self._parents

    def is_ancestor(self, earlier: str, later: str) -> bool:
        """Say whether `later` contains `earlier`.

        A commit is its own ancestor. One that is not in the graph has no other, and is no other's.
        """
        if earlier not in self or later not in self:
            return earlier == later
        found, waiting = self._searches.setdefault(later, ({later}, [(self._position[later], later)]))
        # Ancestors come later in the order, so the search need only go as far as `earlier` stands.
        while waiting and waiting[0][0] < self._position[earlier]:
            _, commit = heapq.heappop(waiting)
            for parent in self._parents[commit]:
                if parent not in found and parent in self:
                    found.add(parent)
                    heapq.heappush(waiting, (self._position[parent], parent))
        return earlier in found
