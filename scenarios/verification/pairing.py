"""Which printed line stands against which expected one. An expected None is `...`: any lines, or none."""

from collections import defaultdict, deque
from collections.abc import Iterator, Sequence
from difflib import SequenceMatcher
from itertools import chain, zip_longest
from typing import NamedTuple

Wanted = Sequence[str | None]

_MOST_ALIGNED = 400  # Aligning is quadratic, so a longer changed stretch is paired in order.
_MOST_COMPARED = 2000
_ALIKE = 0.5


class Pair(NamedTuple):
    """Positions among the expected and the printed lines. A `...` agrees, and has no printed line of its own."""

    wanted: int | None
    printed: int | None
    agrees: bool


def pair_in_order(wanted: Wanted, printed: Sequence[str]) -> list[Pair]:
    exact = _exact_pairs(wanted, printed)
    if exact is not None:
        return exact
    pairs: list[Pair] = []
    for old, new in _stretches(wanted, printed):
        pairs += _pair_stretch(wanted, printed, old, new)
    if all(pair.agrees for pair in pairs):
        # Every line was found, but others stand between lines that belong together.
        covered = {pair.printed for pair in pairs}
        stray = next(position for position in range(len(printed)) if position not in covered)
        pairs.append(Pair(None, stray, False))
    return pairs


def pair_in_any_order(wanted: Wanted, printed: Sequence[str]) -> list[Pair]:
    places: dict[str | None, deque[int]] = defaultdict(deque)
    for position, line in enumerate(printed):
        places[line].append(position)
    found = {old: places[line].popleft() for old, line in enumerate(wanted) if places[line]}
    spare = sorted(chain.from_iterable(places.values()))
    pairs = []
    for old, expected in enumerate(wanted):
        if expected is None or old in found:
            pairs.append(Pair(old, found.get(old), True))
            continue
        nearest = closest(expected, printed, spare)
        if nearest is not None:
            spare.remove(nearest)
        pairs.append(Pair(old, nearest, False))
    if None not in wanted:
        pairs += [Pair(None, position, False) for position in spare]
    return pairs


def could_go_on(wanted: Wanted, printed: Sequence[str], in_order: bool) -> bool:
    """Whether more lines could still make the output what is expected."""
    if not in_order:
        return all(pair.wanted is not None for pair in pair_in_any_order(wanted, printed))
    for expected, line in zip(wanted, printed, strict=False):
        if expected is None:
            return True
        if expected != line:
            return False
    return len(printed) <= len(wanted)


def closest(text: str, printed: Sequence[str], among: Sequence[int]) -> int | None:
    """The position of the line that is most like the text, if any is much like it."""
    best, best_ratio = None, _ALIKE
    matcher = SequenceMatcher(None, b=text[:300], autojunk=False)
    for position in among[:_MOST_COMPARED]:
        matcher.set_seq1(printed[position][:300])
        if matcher.quick_ratio() > best_ratio and matcher.ratio() > best_ratio:
            best, best_ratio = position, matcher.ratio()
    return best


def _runs(wanted: Wanted) -> Iterator[range]:
    """The stretches of expected lines between one `...` and the next."""
    start = 0
    for position, line in enumerate(wanted):
        if line is None:
            yield range(start, position)
            start = position + 1
    yield range(start, len(wanted))


def _exact_pairs(wanted: Wanted, printed: Sequence[str]) -> list[Pair] | None:
    """None unless the output is what is expected."""
    runs = list(_runs(wanted))
    pairs = []
    position = 0
    for number, run in enumerate(runs):
        lines = list(wanted[run.start : run.stop])
        latest = len(printed) - len(lines)
        starts = range(position, latest + 1)
        # The first run starts the output and the last one ends it. A `...` stands between any two.
        if number == 0:
            starts = starts[:1]
        if number == len(runs) - 1:
            if latest not in starts:
                return None
            starts = range(latest, latest + 1)
        start = next((at for at in starts if list(printed[at : at + len(lines)]) == lines), None)
        if start is None:
            return None
        if number:
            pairs.append(Pair(run.start - 1, None, True))
        pairs += [Pair(old, start + offset, True) for offset, old in enumerate(run)]
        position = start + len(lines)
    return pairs


def _stretches(wanted: Wanted, printed: Sequence[str]) -> Iterator[tuple[range, range]]:
    """Both sides, cut into stretches that are alike and stretches that are not."""
    shorter = min(len(wanted), len(printed))
    head = next((count for count in range(shorter) if wanted[count] != printed[count]), shorter)
    tail = next((count for count in range(shorter - head) if wanted[-1 - count] != printed[-1 - count]), shorter - head)
    old, new = range(head, len(wanted) - tail), range(head, len(printed) - tail)
    yield range(head), range(head)
    if len(old) * len(new) > _MOST_ALIGNED**2:
        yield old, new
    else:
        matcher = SequenceMatcher(None, wanted[old.start : old.stop], printed[new.start : new.stop], autojunk=False)
        for _, old_start, old_stop, new_start, new_stop in matcher.get_opcodes():
            yield old[old_start:old_stop], new[new_start:new_stop]
    yield range(old.stop, len(wanted)), range(new.stop, len(printed))


def _pair_stretch(wanted: Wanted, printed: Sequence[str], old: range, new: range) -> Iterator[Pair]:
    if all(wanted[position] is not None for position in old):
        for i, j in zip_longest(old, new):
            yield Pair(i, j, i is not None and j is not None and wanted[i] == printed[j])
        return
    # A `...` takes whichever lines the others here do not resemble.
    for position in old:
        expected = wanted[position]
        if expected is None:
            yield Pair(position, None, True)
            continue
        nearest = closest(expected, printed, new)
        yield Pair(position, nearest, nearest is not None and expected == printed[nearest])
        if nearest is not None:
            new = range(nearest + 1, new.stop)
