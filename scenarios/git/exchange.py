"""Finding out, with one short question, which of a checkout's commits xceweb lacks."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.git.lines import KnownParents, ancestors
from scenarios.git.provenance import CommitFacts

_NEWEST = 16


class Holdings(NamedTuple):
    """The commits that xceweb has: those `known` and all their ancestors, down to the `gaps`, whose parents it was
    never told.
    """

    known: list[str]
    gaps: list[str]


def landmarks(newest_first: Sequence[str]) -> list[str]:
    """Choose the commits to ask the server about.

    They lie ever further apart, so at most twice what is new gets sent.
    """
    chosen = list(newest_first[:_NEWEST])
    place = _NEWEST
    while place < len(newest_first):
        chosen.append(newest_first[place])
        place *= 2
    return chosen


def holdings_of(parents: KnownParents, asked: Sequence[str]) -> Holdings:
    known = [commit for commit in asked if commit in parents]
    return Holdings(known, sorted(commit for commit in ancestors(parents, known) if commit not in parents))


def lacking(commits: Mapping[str, CommitFacts], holdings: Holdings) -> dict[str, CommitFacts]:
    gaps = set(holdings.gaps)
    parents = {commit: facts.parents for commit, facts in commits.items()}
    held = ancestors(parents, holdings.known, stop_at=gaps) - gaps
    return {commit: facts for commit, facts in commits.items() if commit not in held}
