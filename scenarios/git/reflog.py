"""What became of a file that lay in a work tree: the reflog tells which commit, if any, was made on top of it."""

from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePosixPath

from scenarios.git.checkout import Change, Checkout, Step
from scenarios.git.program import GitError

_COMMITS = ("commit", "commit (amend)")
_MOST_MOVES = 500


@dataclass(frozen=True)
class FileOutcome:
    # No commit, pull or switch has touched its path: only a person, or a stash, can have changed it.
    is_in_place: bool = False
    # The blob that was committed from its place, if that was the first thing to happen to it.
    committed_as: str | None = None
    # There was a reset meanwhile, which is how a stash shows.
    was_reset: bool = False


def outcome_of(checkout: Checkout, path: str, head: str, since: int, until: int | None = None) -> FileOutcome:
    """Work out from the reflog what became of a file.

    The file lay there when HEAD was `head` and had moved `since` times. It was gone after `until` moves.
    """
    if not checkout.moves:
        return FileOutcome(is_in_place=head == checkout.head)
    moves = checkout.moves[max(since - 1, 0) : until]
    if not moves or moves[0].commit != head or len(moves) > _MOST_MOVES:
        return FileOutcome()  # The reflog has expired, or this is another clone in the same place.
    try:
        changes = checkout.changes(Step(before.commit, after.commit) for before, after in pairwise(moves))
    except GitError:
        return FileOutcome()
    # The reflog has no line for a stash that is made on a detached HEAD.
    was_reset = checkout.branch is None and bool(checkout.stashes)
    for move, changed in zip(moves[1:], changes, strict=True):
        if path in changed and move.action in _COMMITS:
            return FileOutcome(committed_as=changed[path].after or _moved_blob(path, changed), was_reset=was_reset)
        if path in changed:
            return FileOutcome()
        was_reset = was_reset or move.action == "reset"
    return FileOutcome(is_in_place=True, was_reset=was_reset)


def outcome_since(checkout: Checkout, path: str, time: float) -> FileOutcome:
    """Work out what became of a file, given only the time at which it lay there."""
    earlier = [move for move in checkout.moves if move.time <= time]
    if not earlier:
        return FileOutcome()
    return outcome_of(checkout, path, earlier[-1].commit, len(earlier))


def _moved_blob(path: str, changes: dict[str, Change]) -> str | None:
    name = PurePosixPath(path).name
    for other, change in changes.items():
        if change.before is None and f"/{other}".endswith(f"/{name}"):
            return change.after
    return None
