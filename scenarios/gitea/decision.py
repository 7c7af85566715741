"""Which side moved since both last agreed, and what follows from it."""

import re
from collections.abc import Iterable
from enum import StrEnum

from scenarios.bugs.statuses import state_for

# From Gitea's own sets: wontfix, invalid, Reviewed/Won't Fix, Reviewed/Invalid and Status/Abandoned.
_NOT_TO_BE_FIXED = {"wontfix", "invalid", "abandoned"}
_SEVERITY_COLOURS = {"critical": "#b60205", "high": "#d93f0b", "medium": "#fbca04", "low": "#c5def5"}
_VERIFICATION_COLOURS = {
    "verified": "#0e8a16",
    "failed": "#b60205",
    "stale": "#fbca04",
    "regressed": "#5319e7",
}
LABEL_COLOURS = {f"severity/{name}": colour for name, colour in _SEVERITY_COLOURS.items()} | {
    f"verification/{name}": colour for name, colour in _VERIFICATION_COLOURS.items()
}


class Move(StrEnum):
    NONE = "none"
    AGREE = "agree"
    """Both are open, or both closed: our word becomes the base."""
    PUSH = "push"
    PULL = "pull"
    CONFLICT = "conflict"


def decide(status: str, base: str, state: str) -> Move:
    """Decide which side of a link follows the other.

    `status` is ours, `state` is Gitea's, and `base` is the last agreed status: empty for a new link.
    """
    ours, agreed = state_for(status), state_for(base)
    we_moved, they_moved = status != base, state != agreed

    if ours == state:
        if we_moved:
            return Move.AGREE
        return Move.NONE
    if agreed is None:
        # With no base and no known status, an open issue contradicts nothing.
        if ours is None and state != "closed":
            return Move.NONE
        return Move.CONFLICT
    if they_moved and we_moved:
        return Move.CONFLICT
    if they_moved:
        return Move.PULL
    if ours is None:
        return Move.NONE  # Gitea has no word for where we went.
    return Move.PUSH


def status_for(state: str, labels: Iterable[str]) -> str:
    """The status that an issue stands for. A label's scope, case and punctuation do not count."""
    if state == "open":
        return "open"
    words = {re.sub(r"[\W_]", "", label.rpartition("/")[2].casefold()) for label in labels}
    if "duplicate" in words:
        return "duplicate"
    if words & _NOT_TO_BE_FIXED:
        return "wontfix"
    return "fixed"


def labels_for(severity: str, verification: str) -> list[str]:
    """List the labels that a bug's issue should have. An unknown severity and an unverified bug go unlabelled."""
    return [name for name in (f"severity/{severity}", f"verification/{verification}") if name in LABEL_COLOURS]


def severity_from(labels: Iterable[str]) -> str | None:
    names = {label.casefold() for label in labels}
    for severity in _SEVERITY_COLOURS:
        if f"severity/{severity}" in names:
            return severity
    return None


def label_changes(wanted: list[str], sent: list[str], present: Iterable[str]) -> tuple[list[str], list[str]]:
    """Work out which labels to add and to remove.

    Only a change of ours goes out, so a label that someone set in Gitea stays.
    """
    ours = {label.casefold(): label for label in present if label.casefold() in LABEL_COLOURS}
    new = [name for name in wanted if name not in sent]
    add = [name for name in new if name not in ours]

    changed_scopes = {name.partition("/")[0] for name in new}
    remove = []
    for name, as_spelt in ours.items():
        is_replaced = name.partition("/")[0] in changed_scopes
        if name not in wanted and (name in sent or is_replaced):
            remove.append(as_spelt)
    return add, remove
