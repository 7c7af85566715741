"""A capture as it may have been before a terminal or a mail program wrapped its lines."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple

USUAL_WIDTHS = (40, 60, 72, 76, 78, 80, 100, 120, 132)
_LONGEST_TEXT = 1_000_000  # Judging a capture a second time is for pastes, and nobody pastes more.


class Unwrapped(NamedTuple):
    width: int
    text: str


def unwrapped(text: str, prompt: str) -> Iterator[Unwrapped]:
    """Yield each way to join the lines of a text that a terminal wrapped.

    Whether one is right shows only in how it is judged.
    """
    if len(text) > _LONGEST_TEXT:
        return
    lines = text.split("\n")
    longest = max(map(len, lines))
    if not USUAL_WIDTHS[0] <= longest <= 250:
        return
    width = next((each for each in USUAL_WIDTHS if each >= longest), longest)

    def at_the_margin(line: str, following: str) -> str | None:
        if len(line) == longest:
            return ""
        return None

    def between_words(line: str, following: str) -> str | None:
        if following[0].isspace() or len(line.rstrip()) + 1 + len(following.split()[0]) < width:
            return None
        if line.endswith(" "):
            return ""
        return " "

    for columns, joint in ((longest, at_the_margin), (width, between_words)):
        joined = _joined(lines, joint, prompt.strip())
        if len(joined) < len(lines):
            yield Unwrapped(columns, "\n".join(joined))


def _joined(lines: list[str], joint: Callable[[str, str], str | None], prompt: str) -> list[str]:
    """Join wrapped lines. `joint` gives what belongs between a line and the next, or None if the line ends there."""
    joined = lines[:1]
    for line, following in pairwise(lines):
        between = None
        if following.strip() and not following.startswith(prompt):
            between = joint(line, following)
        if between is None:
            joined.append(following)
        else:
            joined[-1] += between + following
    return joined
