"""Finding a part of a scenario again in a later version, where its place or its name may be another."""

from collections.abc import Callable, Iterable, Sequence
from itertools import pairwise
from typing import TypeVar

from scenarios.library.models.scenarios import ScenarioVersion

T = TypeVar("T")


def follow(
    seen: ScenarioVersion,
    newest: ScenarioVersion,
    load: Callable[[ScenarioVersion], Sequence[T]],
    index: int,
    label: Callable[[T], object] = lambda item: item,
) -> int | None:
    """Find where `load(seen)[index]` is in `load(newest)`, changed or not.

    Return None if it is gone, or nobody can tell. It goes one version at a time, since one save does one thing: that
    tells a rename from a removal and an addition.
    """
    return follow_through(states_between(seen, newest, load), index, label)


def states_between(
    seen: ScenarioVersion, newest: ScenarioVersion, load: Callable[[ScenarioVersion], Sequence[T]]
) -> list[Sequence[T]]:
    later = seen.scenario.versions.filter(number__lte=newest.number, is_aside=False)
    if seen.is_aside:
        # It leads to no other version, so it can only be compared with the newest.
        later = later.filter(number=newest.number)
    else:
        later = later.filter(number__gt=seen.number)
    return [load(version) for version in (seen, *later.order_by("number"))]


def follow_through(
    states: Iterable[Sequence[T]], index: int, label: Callable[[T], object] = lambda item: item
) -> int | None:
    """Follow an item's index through the states of its list.

    `label` is what an item is still known by when an import has changed it along with others.
    """
    for before, after in pairwise(states):
        found = _next_place(before, after, index, label)
        if found is None:
            return None
        index = found
    return index


def _next_place(before: Sequence[T], after: Sequence[T], index: int, label: Callable[[T], object]) -> int | None:
    growth = len(after) - len(before)
    same_start = _common_length(before, after)
    same_end = _common_length(before[::-1], after[::-1])
    if growth < 0 and same_start + same_end >= len(after):
        # Something was only removed. Among equal neighbours nobody can tell which, so none of them counts as found.
        if index < len(after) - same_end:
            return index
        if index >= same_start - growth:
            return index + growth
        return None
    if index < same_start:
        return index
    if index >= len(before) - same_end:
        return index + growth
    if growth == 0 and same_start + same_end == len(before) - 1:
        return index  # It alone was changed.

    item = before[index]
    for is_it in (lambda each: each == item, lambda each: label(each) == label(item)):
        places = [place for place, each in enumerate(after) if is_it(each)]
        if len(places) == 1 and sum(map(is_it, before)) == 1:
            return places[0]
    return None


def _common_length(one: Sequence[T], other: Sequence[T]) -> int:
    length = 0
    for left, right in zip(one, other, strict=False):
        if left != right:
            break
        length += 1
    return length
