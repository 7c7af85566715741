"""Which lines two texts have in common, in close to linear time: a patience diff, with difflib for short stretches."""

from bisect import bisect_left
from collections import Counter
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher

_MOST_ALIGNED = 200  # difflib is quadratic at best.
_MOST_ROUNDS = 4

Lines = Sequence[str | None]


def common_lines(
    wanted: Lines, printed: Lines, old: range, new: range, rounds: int = _MOST_ROUNDS
) -> Iterator[tuple[int, int]]:
    """Yield the positions of equal lines of `wanted[old]` and `printed[new]`, rising on both sides."""
    shorter = min(len(old), len(new))
    head = next((n for n in range(shorter) if wanted[old[n]] != printed[new[n]]), shorter)
    tail = next((n for n in range(shorter - head) if wanted[old[-1 - n]] != printed[new[-1 - n]]), shorter - head)
    yield from zip(old[:head], new[:head], strict=True)
    yield from _in_the_middle(wanted, printed, old[head : len(old) - tail], new[head : len(new) - tail], rounds)
    yield from zip(old[len(old) - tail :], new[len(new) - tail :], strict=True)


def _in_the_middle(wanted: Lines, printed: Lines, old: range, new: range, rounds: int) -> Iterator[tuple[int, int]]:
    if not (old and new):
        return
    if len(old) * len(new) <= _MOST_ALIGNED**2:
        matcher = SequenceMatcher(None, wanted[old.start : old.stop], printed[new.start : new.stop], autojunk=False)
        for i, j, size in matcher.get_matching_blocks():
            yield from zip(old[i : i + size], new[j : j + size], strict=True)
        return
    anchors = _unique_in_order(wanted, printed, old, new) if rounds else []
    if not anchors:
        yield from ((i, j) for i, j in zip(old, new, strict=False) if wanted[i] == printed[j])
        return
    old_start, new_start = old.start, new.start
    for i, j in anchors:
        yield from common_lines(wanted, printed, range(old_start, i), range(new_start, j), rounds - 1)
        yield i, j
        old_start, new_start = i + 1, j + 1
    yield from common_lines(wanted, printed, range(old_start, old.stop), range(new_start, new.stop), rounds - 1)


def _unique_in_order(wanted: Lines, printed: Lines, old: range, new: range) -> list[tuple[int, int]]:
    """Return the longest series of lines that stand once on each side, and in the same order."""
    in_old, in_new = Counter(wanted[i] for i in old), Counter(printed[j] for j in new)
    old_place = {wanted[i]: i for i in old if in_old[wanted[i]] == in_new[wanted[i]] == 1}
    new_place = {old_place[printed[j]]: j for j in new if printed[j] in old_place}
    # The longest increasing subsequence: `ends[n]` is the lowest end of a series of n + 1.
    ends: list[int] = []
    before: dict[int, int | None] = {}
    for i in new_place:
        length = bisect_left(ends, i)
        before[i] = ends[length - 1] if length else None
        ends[length : length + 1] = [i]
    series = []
    last = ends[-1] if ends else None
    while last is not None:
        series.append((last, new_place[last]))
        last = before[last]
    return series[::-1]
