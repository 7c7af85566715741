"""Three-way merging of sequences, lists of items and texts, for records, scenarios and forms alike."""

import re
from collections.abc import Hashable, Iterator, Sequence
from difflib import SequenceMatcher
from typing import Generic, NamedTuple, TypeVar

Item = TypeVar("Item", bound=Hashable)

# Comparing word by word takes quadratic time.
_MOST_WORDS = 5_000


class Hunk(NamedTuple, Generic[Item]):
    """One stretch of a sequence, as the base and each of the two sides has it."""

    base: Sequence[Item]
    yours: Sequence[Item]
    theirs: Sequence[Item]

    @property
    def merged(self) -> Sequence[Item] | None:
        """Return the stretch with its change made, or None if the sides changed it in different ways."""
        if self.yours == self.base:
            return self.theirs
        if self.theirs in (self.base, self.yours):
            return self.yours
        return None


def diff3(base: Sequence[Item], yours: Sequence[Item], theirs: Sequence[Item]) -> Iterator[Hunk[Item]]:
    """Cut three sequences into hunks, at the items of the base that both sides have kept.

    Each item of each sequence is in exactly one hunk, in its order, so nothing can be lost here.
    """
    base, yours, theirs = list(base), list(yours), list(theirs)
    in_yours, in_theirs = _kept_items(base, yours), _kept_items(base, theirs)
    anchors = [(index, in_yours[index], in_theirs[index]) for index in in_yours if index in in_theirs]
    base_start = your_start = their_start = 0
    for base_end, your_end, their_end in [*anchors, (len(base), len(yours), len(theirs))]:
        between = Hunk(base[base_start:base_end], yours[your_start:your_end], theirs[their_start:their_end])
        if any(between):
            yield between
        if kept := base[base_end : base_end + 1]:
            yield Hunk(kept, kept, kept)
        base_start, your_start, their_start = base_end + 1, your_end + 1, their_end + 1


def _kept_items(base: Sequence[Item], changed: Sequence[Item]) -> dict[int, int]:
    """Map the index of each item that was kept to its index in the changed sequence."""
    blocks = SequenceMatcher(None, base, changed).get_matching_blocks()
    return {block.a + offset: block.b + offset for block in blocks for offset in range(block.size)}


def merge_items(base: Sequence[str], yours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Return their list, less what you removed and with what you added."""
    removed = set(base) - set(yours)
    added = [item for item in yours if item not in base and item not in theirs]
    return [item for item in theirs if item not in removed] + added


def merge_text(base: str, yours: str, theirs: str) -> tuple[str, bool]:
    """Return the merged text, and whether both rewrote a passage. That passage is there twice, between markers."""
    lines: list[str] = []
    clashed = False
    for hunk in diff3(base.split("\n"), yours.split("\n"), theirs.split("\n")):
        if hunk.merged is not None:
            lines += hunk.merged
            continue
        was, your_lines, their_lines = hunk
        if not was:
            lines += [*their_lines, *your_lines]
            continue
        passage = _merge_words(*("\n".join(side) for side in hunk))
        if passage is None:
            clashed = True
            lines += ["<<<<<<< theirs", *their_lines, "=======", *your_lines, ">>>>>>> yours"]
        else:
            lines.append(passage)
    return "\n".join(lines), clashed


def _merge_words(base: str, yours: str, theirs: str) -> str | None:
    """Merge a passage word by word. A paragraph is one line, so any two changes to it clash as lines."""
    texts = [re.findall(r"\s+|\S+", text) for text in (base, yours, theirs)]
    if max(map(len, texts)) > _MOST_WORDS:
        return None
    merged = ""
    for hunk in diff3(*texts):
        if hunk.merged is not None:
            merged += "".join(hunk.merged)
            continue
        was, your_words, their_words = ("".join(side) for side in hunk)
        if was:
            return None
        merged += _both_insertions(your_words, their_words)
    return merged


def _both_insertions(yours: str, theirs: str) -> str:
    """Join two insertions at one place. Words that go on with a line come before those that start a new one."""
    first, second = theirs, yours
    if theirs.startswith("\n") and not yours.startswith("\n"):
        first, second = yours, theirs
    if first[-1:].isspace() or second[:1].isspace():
        return first + second
    return f"{first}\n\n{second}"
