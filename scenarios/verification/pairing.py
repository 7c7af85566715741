"""Which printed line stands against which expected one. An expected None is `...`: any lines, or none."""

from bisect import bisect_left
from collections import Counter, defaultdict, deque
from collections.abc import Sequence
from functools import cached_property
from itertools import accumulate, chain, zip_longest
from typing import NamedTuple

from scenarios.verification.line_diff import common_lines
from scenarios.verification.lookalikes import LineIndex, are_alike

Wanted = Sequence[str | None]

_VOTES_A_LINE = 20


class Pair(NamedTuple):
    """An expected line and the printed line that stands beside it.

    Positions among the expected and the printed lines. A `...` agrees, and has no printed line of its own.
    """

    wanted: int | None
    printed: int | None
    agrees: bool


def pair_in_order(wanted: Wanted, printed: Sequence[str]) -> list[Pair]:
    """Pair the lines so that all agree if the output is what is expected, and otherwise few do not."""
    if None in wanted:
        return _Passages(wanted, printed).pairs()
    return _diff(wanted, printed, range(len(wanted)), range(len(printed)))


def pair_in_any_order(wanted: Wanted, printed: Sequence[str]) -> list[Pair]:
    """Pair equal lines wherever they stand, and then each other expected line with the most similar that is left."""
    places: dict[str | None, deque[int]] = defaultdict(deque)
    for position, line in enumerate(printed):
        places[line].append(position)
    found = {old: places[line].popleft() for old, line in enumerate(wanted) if places[line]}
    if None in wanted and len(found) == len(wanted) - wanted.count(None):
        return [Pair(old, found.get(old), True) for old in range(len(wanted))]
    spare = LineIndex(printed, sorted(chain.from_iterable(places.values())))
    pairs = []
    for old, expected in enumerate(wanted):
        if expected is None or old in found:
            pairs.append(Pair(old, found.get(old), True))
            continue
        nearest = spare.closest(expected)
        if nearest is not None:
            spare.remove(nearest)
        pairs.append(Pair(old, nearest, False))
    if None not in wanted:
        pairs += [Pair(None, position, False) for position in spare.positions]
    return pairs


def could_go_on(wanted: Wanted, printed: Sequence[str], in_order: bool) -> bool:
    """Say whether more lines could still make the output what is expected."""
    if not in_order:
        return None in wanted or Counter[str | None](printed) <= Counter(wanted)
    for expected, line in zip(wanted, printed, strict=False):
        if expected is None:
            return True
        if expected != line:
            return False
    return len(printed) <= len(wanted)


def _diff(wanted: Wanted, printed: Sequence[str], old: range, new: range) -> list[Pair]:
    """Pair every line of both ranges: the common ones, and those between them side by side."""
    pairs = []
    old_start, new_start = old.start, new.start
    for i, j in chain(common_lines(wanted, printed, old, new), [(old.stop, new.stop)]):
        for one, other in zip_longest(range(old_start, i), range(new_start, j)):
            pairs.append(Pair(one, other, one is not None and other is not None and wanted[one] == printed[other]))
        pairs.append(Pair(i, j, True))
        old_start, new_start = i + 1, j + 1
    return pairs[:-1]


class _Passages:
    """Places each passage, which is the expected lines between one `...` and the next, in the output."""

    def __init__(self, wanted: Wanted, printed: Sequence[str]) -> None:
        self.wanted, self.printed = wanted, printed
        gaps = [position for position, line in enumerate(wanted) if line is None]
        starts = [0, *(gap + 1 for gap in gaps)]
        self.passages = [range(start, stop) for start, stop in zip(starts, [*gaps, len(wanted)], strict=True)]
        # As one text, so that a search for several lines takes linear time.
        self.text = "\n" + "".join(f"{line}\n" for line in printed)
        self.offsets = list(accumulate((len(line) + 1 for line in printed), initial=0))

    def pairs(self) -> list[Pair]:
        pairs: list[Pair] = []
        position = 0
        for passage, limit in zip(self.passages, self._limits(), strict=True):
            if passage.start:
                pairs.append(Pair(passage.start - 1, None, True))
            room = range(position, limit if limit >= position + len(passage) else len(self.printed))
            start = self._find(passage, room)
            if start is not None:
                own = [Pair(old, new, True) for new, old in enumerate(passage, start)]
            else:
                own = self._nearest_fit(passage, room)
            position = max((pair.printed + 1 for pair in own if pair.printed is not None), default=position)
            pairs += own
        return pairs

    def _limits(self) -> list[int]:
        """Return the line by which each passage must end, to leave room for the later ones that were printed."""
        limits = [len(self.printed)]
        for passage in reversed(self.passages[1:]):
            start = self._find(passage, range(limits[-1]), last=True)
            limits.append(limits[-1] if start is None else start)
        return limits[::-1]

    def _find(self, passage: range, room: range, *, last: bool = False) -> int | None:
        """Return where the passage stands just as it is expected. The first starts the output, and the last ends it."""
        if passage.start == 0:
            room = range(room.start, min(room.stop, len(passage)))
        if passage.stop == len(self.wanted):
            room = range(max(room.start, len(self.printed) - len(passage)), room.stop)
        if len(passage) > max(room.stop - room.start, 0):
            return None
        lines = self.wanted[passage.start : passage.stop]
        if not all(line in self._places for line in lines):
            return None
        sought = "\n" + "".join(f"{line}\n" for line in lines)
        search = self.text.rfind if last else self.text.find
        offset = search(sought, self.offsets[room.start], self.offsets[room.stop] + 1)
        return None if offset < 0 else bisect_left(self.offsets, offset)

    def _nearest_fit(self, passage: range, room: range) -> list[Pair]:
        """Pair a passage that was not printed as expected with the lines that most resemble it."""
        start = self._likeliest_start(passage, room)
        is_first, is_last = passage.start == 0, passage.stop == len(self.wanted)
        if start is None:
            if not (is_first or is_last):
                return [Pair(old, None, False) for old in passage]
            start = room.start if is_first else room.stop - len(passage)
        fits = []
        for slack in (0, len(passage)):  # Lines that were added or lost shift the passage's ends.
            low = room.start if is_first else min(max(start - slack, room.start), room.stop)
            high = room.stop if is_last else max(min(start + len(passage) + slack, room.stop), low)
            fits.append(self._fit(passage, range(low, high), is_first, is_last))
        return min(fits, key=lambda pairs: sum(not pair.agrees for pair in pairs))

    def _fit(self, passage: range, window: range, is_first: bool, is_last: bool) -> list[Pair]:
        """Pair the passage with the window, less the lines at an open end, which the `...` beside it takes."""
        common = list(common_lines(self.wanted, self.printed, passage, window))
        low, high = window.start, window.stop
        if common and not is_first:
            low = max(low, common[0][1] - (common[0][0] - passage.start))
        if common and not is_last:
            high = min(high, common[-1][1] + (passage.stop - common[-1][0]))
        pairs = _diff(self.wanted, self.printed, passage, range(low, high))
        # At an open end, a printed line that is nothing like the expected one does not stand in its place.
        for is_open, ends in ((not is_first, range(len(pairs))), (not is_last, reversed(range(len(pairs))))):
            for index in ends if is_open else ():
                old, new, agrees = pairs[index]
                if old is None or new is None:
                    continue
                if agrees or are_alike(self.wanted[old] or "", self.printed[new]):
                    break
                pairs[index] = Pair(old, None, False)
        return pairs

    def _likeliest_start(self, passage: range, room: range) -> int | None:
        """Return the start at which most of the passage's lines were printed, or failing that, lines like them."""
        votes: Counter[int] = Counter()
        for count, old in enumerate(passage):
            places = self._places.get(self.wanted[old], [])
            first = bisect_left(places, room.start)
            votes.update(place - count for place in places[first : first + _VOTES_A_LINE] if place in room)
        if not votes:
            for count, old in enumerate(passage):
                nearest = self._index.closest(self.wanted[old] or "", room)
                if nearest is not None:
                    votes[nearest - count] += 1
        return max(votes, key=votes.__getitem__, default=None)

    @cached_property
    def _places(self) -> dict[str | None, list[int]]:
        places: dict[str | None, list[int]] = {}
        for position, line in enumerate(self.printed):
            places.setdefault(line, []).append(position)
        return places

    @cached_property
    def _index(self) -> LineIndex:
        return LineIndex(self.printed)
