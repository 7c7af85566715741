"""A branch's commits in order, from a graph that may have gaps, since CI checks out shallow."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

# The parents of each commit whose parents are known.
KnownParents = Mapping[str, Sequence[str]]


class Placement(NamedTuple):
    """A commit's place on a line. Within a `segment`, a higher `rank` is later.

    Between two segments lies a gap in what is known. They are ranked by their commits' clocks, which prove nothing.
    """

    rank: int
    segment: int


@dataclass
class Line:
    """A branch's commits in one order.

    `placements` has every ancestor, and a commit of the line contains all of its segment that rank no higher. `own` are
    the commits at which the branch itself has stood; the others were merged into it.
    """

    placements: dict[str, Placement] = field(default_factory=dict)
    own: set[str] = field(default_factory=set)

    def placement_of(self, commit: str) -> Placement | None:
        if commit not in self.own:
            return None
        return self.placements[commit]


def ancestors(parents: KnownParents, tips: Iterable[str], stop_at: Collection[str] = ()) -> set[str]:
    """Return the tips and all their ancestors. A commit in `stop_at` is found, but not gone past."""
    found = set(tips)
    waiting = list(found)
    while waiting:
        commit = waiting.pop()
        if commit in stop_at:
            continue
        for parent in parents.get(commit, ()):
            if parent not in found:
                found.add(parent)
                waiting.append(parent)
    return found


def is_later(parents: KnownParents, one: str, other: str) -> bool | None:
    """Whether `one` descends from `other`. None where a gap in the history could hide the answer."""
    if one == other:
        return False
    behind_one = ancestors(parents, [one])
    if other in behind_one:
        return True
    if _has_no_gap_but_in(parents, behind_one, ancestors(parents, [other])):
        return False
    return None


def not_contained(parents: KnownParents, tip: str, commits: Iterable[str]) -> set[str]:
    """Return those of the commits that are no ancestors of `tip`, and that no gap in its history could hide."""
    history = ancestors(parents, [tip])
    outside = set(commits) - history
    if not outside:
        return outside
    children: dict[str, list[str]] = {}
    for commit, own in parents.items():
        for parent in own:
            children.setdefault(parent, []).append(commit)
    for gap in history - parents.keys():
        outside &= ancestors(children, [gap])  # What descends from a gap cannot lie behind it.
        if not outside:
            break
    return outside


def _parents_of(parents: KnownParents, commits: Iterable[str]) -> Iterator[str]:
    for commit in commits:
        yield from parents.get(commit, ())


def _has_no_gap_but_in(parents: KnownParents, history: Iterable[str], other_history: Collection[str]) -> bool:
    """Whether nothing of the other's tip can hide in this history: it is whole back to where the two meet."""
    return all(commit in parents or commit in other_history for commit in history)


def line_of(parents: KnownParents, times: Mapping[str, int], reported: Sequence[str]) -> Line:
    """Put a branch's commits in order.

    `reported` are the commits that a branch was said to stand at, in the order in which that was said. That order
    decides only between two commits of the same second, one of which a force push has replaced.
    """
    superseded = ancestors(parents, _parents_of(parents, reported))
    tips = [commit for commit in reported if commit not in superseded]
    tips.sort(key=lambda commit: times.get(commit, 0))

    claimed: set[str] = set()
    segments: list[tuple[str, list[str]]] = []
    for tip in reversed(tips):
        commits = list(_oldest_first(parents, tip, claimed))
        meets_a_newer_one = not claimed.isdisjoint(_parents_of(parents, commits))
        if meets_a_newer_one and _was_pushed_away(parents, tip, [newer for newer, _ in segments]):
            continue
        claimed.update(commits)
        segments.append((tip, commits))

    line = Line()
    for tip, commits in reversed(segments):
        start = len(line.placements)
        line.placements.update((commit, Placement(rank, start)) for rank, commit in enumerate(commits, start))
        line.own.update(_first_parents(parents, tip, set(commits)))
    line.own.update(commit for commit in reported if commit in line.placements)
    return line


def _was_pushed_away(parents: KnownParents, tip: str, newer_tips: Sequence[str]) -> bool:
    """Whether a newer tip shares its past, and surely does not contain it."""
    history = ancestors(parents, [tip])
    for newer in newer_tips:
        other = ancestors(parents, [newer])
        if history & other and _has_no_gap_but_in(parents, other, history):
            return True
    return False


def _oldest_first(parents: KnownParents, tip: str, left_out: Collection[str]) -> Iterator[str]:
    """Yield each commit after its parents, and a merge straight after the commits that it brings in."""
    seen = {tip}
    path = [(tip, iter(parents.get(tip, ())))]
    while path:
        commit, waiting = path[-1]
        for parent in waiting:
            if parent not in seen and parent not in left_out:
                seen.add(parent)
                path.append((parent, iter(parents.get(parent, ()))))
                break
        else:
            path.pop()
            yield commit


def _first_parents(parents: KnownParents, tip: str, among: set[str]) -> Iterator[str]:
    commit: str | None = tip
    while commit is not None and commit in among:
        among.remove(commit)  # So that a graph which someone made up with a cycle ends too.
        yield commit
        commit = next(iter(parents.get(commit, ())), None)
