"""A bug has one assignee and an issue several. Which side follows the other, given what each had before.

Every name here is that of an account that both sides know, and "" stands for nobody or for someone else.
"""

from collections.abc import Sequence
from typing import NamedTuple


class Reassignment(NamedTuple):
    """Whom to `add` to the issue and to `remove` from it, or else who `takes` the bug ("" for nobody)."""

    add: str = ""
    remove: str = ""
    takes: str | None = None


def after_our_change(ours: str, before: str, theirs: Sequence[str]) -> Reassignment:
    """Work out how an issue follows a change of its bug's assignee.

    The issue's other assignees stay, so nothing is lost if both sides changed at once.
    """
    add = remove = ""
    if ours not in theirs:
        add = ours
    if before != ours and before in theirs:
        remove = before
    return Reassignment(add, remove)


def after_their_change(ours: str, theirs: Sequence[str], before: Sequence[str]) -> Reassignment:
    if ours in theirs:
        return Reassignment()
    for name in theirs:
        if name not in before:
            return Reassignment(takes=name)
    if ours in before:
        return Reassignment(takes=next(iter(theirs), ""))
    return Reassignment()
