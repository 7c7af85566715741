"""Finding the printed line that most resembles an expected one, without comparing it with every line."""

import re
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Sequence
from os.path import commonprefix

_ALIKE = 0.45
_WIDTH = 300
_WORDS_TRIED = 3
_LINES_A_WORD = 4
_EVERY_LINE = ""


def are_alike(one: str, other: str) -> bool:
    return _dice(_bigrams(one), _bigrams(other)) >= _ALIKE


class LineIndex:
    """Printed lines by the words in them. Only those that share a text's rarest words are compared with it."""

    def __init__(self, lines: Sequence[str], positions: Iterable[int] | None = None) -> None:
        """Index the lines, or only those at `positions`, which are in rising order."""
        self.lines = lines
        self.by_word: dict[str, list[int]] = defaultdict(list)
        self._bigrams: dict[int, set[str]] = {}
        for position in range(len(lines)) if positions is None else positions:
            for word in (*_words(lines[position]), _EVERY_LINE):
                self.by_word[word].append(position)

    @property
    def positions(self) -> list[int]:
        return self.by_word[_EVERY_LINE]

    def closest(self, text: str, within: range | None = None) -> int | None:
        """Return the position of the line that is most like the text, or None if none is much like it."""
        if within is None:
            within = range(len(self.lines))
        shared = [self.by_word[word] for word in _words(text) if self.by_word.get(word)]
        candidates: set[int] = set()
        for positions in [*sorted(shared, key=len)[:_WORDS_TRIED], self.positions]:
            first = bisect_left(positions, within.start)
            candidates.update(position for position in positions[first : first + _LINES_A_WORD] if position in within)
        sought = _bigrams(text)
        alike = [position for position in sorted(candidates) if _dice(sought, self._bigrams_at(position)) >= _ALIKE]
        if len(alike) < 2:
            return next(iter(alike), None)
        return max(alike, key=lambda position: self._kinship(text, self.lines[position]))

    def _kinship(self, text: str, line: str) -> tuple[float, int]:
        """Rank a line by the rarity of the words that it shares with the text, such as an id, and then by its start."""
        own = _words(line)
        rarity = sum(1 / len(self.by_word[word]) for word in _words(text) if word in own)
        return rarity, len(commonprefix([text[:_WIDTH], line[:_WIDTH]]))  # noqa: RUF071  # These are no paths.

    def remove(self, position: int) -> None:
        for word in (*_words(self.lines[position]), _EVERY_LINE):
            positions = self.by_word[word]
            del positions[bisect_left(positions, position)]

    def _bigrams_at(self, position: int) -> set[str]:
        if position not in self._bigrams:
            self._bigrams[position] = _bigrams(self.lines[position])
        return self._bigrams[position]


def _words(line: str) -> dict[str, None]:
    return dict.fromkeys(re.findall(r"\w+", line[:_WIDTH]))


def _bigrams(line: str) -> set[str]:
    padded = f"\n{line[:_WIDTH]}\n"
    return {padded[start : start + 2] for start in range(len(padded) - 1)}


def _dice(one: set[str], other: set[str]) -> float:
    """Return the Dice coefficient: 1 for the same pairs of characters, and 0 if none is shared."""
    return 2 * len(one & other) / (len(one) + len(other))
