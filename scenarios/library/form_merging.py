"""Two people's changes to one field of a form, both kept."""

import re
from collections.abc import Sequence

from merge3 import Merge3

# Comparing word by word takes quadratic time.
_MOST_WORDS = 5_000


def merge_items(base: Sequence[str], yours: Sequence[str], theirs: Sequence[str]) -> list[str]:
    """Their list, less what you removed and with what you added."""
    removed = set(base) - set(yours)
    added = [item for item in yours if item not in base and item not in theirs]
    return [item for item in theirs if item not in removed] + added


def merge_text(base: str, yours: str, theirs: str) -> tuple[str, bool]:
    """The merged text, and whether it has a passage that both rewrote. That is there twice, between markers."""
    lines: list[str] = []
    clashed = False
    for kind, *sides in Merge3(base.split("\n"), yours.split("\n"), theirs.split("\n")).merge_groups():
        if kind != "conflict":
            lines += sides[0]
            continue
        was, your_lines, their_lines = sides
        if not was:
            lines += [*their_lines, *your_lines]
            continue
        passage = _merge_words(*("\n".join(side) for side in sides))
        if passage is None:
            clashed = True
            lines += ["<<<<<<< theirs", *their_lines, "=======", *your_lines, ">>>>>>> yours"]
        else:
            lines.append(passage)
    return "\n".join(lines), clashed


def _merge_words(base: str, yours: str, theirs: str) -> str | None:
    """A paragraph is one line, so changes to different words of it would clash as lines."""
    texts = [re.findall(r"\s+|\S+", text) for text in (base, yours, theirs)]
    if max(map(len, texts)) > _MOST_WORDS:
        return None
    merged = ""
    for kind, *sides in Merge3(base=texts[0], a=texts[1], b=texts[2]).merge_groups():
        if kind != "conflict":
            merged += "".join(sides[0])
            continue
        was, your_words, their_words = ("".join(side) for side in sides)
        if was:
            return None
        merged += _both_insertions(your_words, their_words)
    return merged


def _both_insertions(yours: str, theirs: str) -> str:
    """Words that go on with a line come before those that start a new one."""
    first, second = theirs, yours
    if theirs.startswith("\n") and not yours.startswith("\n"):
        first, second = yours, theirs
    if first[-1:].isspace() or second[:1].isspace():
        return first + second
    return f"{first}\n\n{second}"
