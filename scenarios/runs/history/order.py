"""The order of the main line's builds, together with those that name no commit."""

import heapq
from collections.abc import Sequence
from operator import attrgetter
from typing import Protocol, TypeVar

from scenarios.core.branches import MAIN
from scenarios.runs.models.history import Place


class _OnBuild(Protocol):
    @property
    def build(self) -> int: ...
    @property
    def position(self) -> int: ...
    @property
    def commit(self) -> str: ...


OnBuild = TypeVar("OnBuild", bound=_OnBuild)


def main_ranks() -> dict[int, int]:
    """Map each build to its rank on the main line."""
    return dict(Place.objects.filter(line=MAIN).values_list("build", "rank"))


def in_order(things: Sequence[OnBuild], ranks: dict[int, int]) -> list[OnBuild]:
    """Sort things by their builds, the earliest first.

    Git orders commits, and the Builds page all else. Commits without a rank are left out.
    """
    named = sorted((each for each in things if not each.commit), key=attrgetter("position"), reverse=True)
    placed = sorted((each for each in things if each.build in ranks), key=lambda each: ranks[each.build], reverse=True)
    # From the newest back, so that the last word goes to the later of the two latest.
    return list(heapq.merge(named, placed, key=attrgetter("position"), reverse=True))[::-1]
