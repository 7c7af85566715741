"""Which statuses are open or closed, and the note that says that an issue changed one."""

import re

_STATES = {
    "open": "open",
    "in-progress": "open",
    "fixed": "closed",
    "wontfix": "closed",
    "duplicate": "closed",
}
_STATUS_NOTE = re.compile(r"(Closed|Reopened) in Gitea \(#[0-9]+\)\.")


def state_for(status: str) -> str | None:
    """Give Gitea's word for a status of ours, if it has one."""
    return _STATES.get(status)


def status_note(status: str, number: int) -> str:
    """Write the sync's note on a status that it took from an issue."""
    if state_for(status) == "open":
        return f"Reopened in Gitea (#{number})."
    return f"Closed in Gitea (#{number})."


def is_status_note(note: str) -> bool:
    """Say whether the sync wrote a status note, and not a person."""
    return bool(_STATUS_NOTE.fullmatch(note))


def is_outdated_note(note: str, status: str) -> bool:
    """Say whether the sync wrote a note that is false of a bug with this status."""
    return is_status_note(note) and note.startswith("Closed") != (state_for(status) == "closed")
