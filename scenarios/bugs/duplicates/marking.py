"""A person's change of `duplicate_of`, and the status that goes with it."""

from collections.abc import Callable

from scenarios.bugs.duplicates import chains
from scenarios.bugs.models import Bug
from scenarios.bugs.search.names import bugs_named
from scenarios.bugs.store import Draft
from scenarios.errors import InputError, RefusedError
from scenarios.records.fields import Values
from scenarios.text import quoted

# `original_named`, which an edit of many bugs remembers.
LookUp = Callable[[str], Bug]


def original_named(name: str) -> Bug:
    found = bugs_named([name])
    if not found:
        raise InputError(f"there is no bug {quoted(name)} to be a duplicate of")
    return found[name]


def closes_circle(bug: Bug, name: str) -> bool:
    """Whether the bug that `name` means is `bug` or leads to it."""
    return any(chains.leads_to(original, bug) for original in bugs_named([name]).values())


def _refuse_circle(bug: Bug, original: Bug) -> None:
    if bug == original:
        raise RefusedError(f"{bug.public_id} cannot be a duplicate of itself")
    if original.duplicate_of and chains.leads_to(original, bug):
        raise RefusedError(f"{original.public_id} is a duplicate of {bug.public_id}, so it cannot be its original too")


def with_status_to_match(draft: Draft, changes: Values, look_up: LookUp) -> Values:
    """Complete a change so that status and original agree.

    Naming an original sets the status, and any other status drops the original.
    """
    named = draft.values.get("duplicate_of", "")
    has_other_status = changes.get("status", "duplicate") != "duplicate"
    wanted = changes.get("duplicate_of", named) or ""
    if wanted and wanted != named:
        if has_other_status:
            raise InputError("a duplicate of another bug has the status duplicate; leave the status out")
        original = look_up(wanted)
        _refuse_circle(draft.bug, original)
        return changes | {"duplicate_of": original.public_id, "status": "duplicate"}

    is_a_duplicate = draft.values.get("status") == "duplicate"
    if named and not wanted and is_a_duplicate and "status" not in changes:
        return changes | {"status": _status_before(draft.bug)}
    if named and has_other_status and (changes["status"] or None) != draft.values.get("status"):
        return changes | {"duplicate_of": ""}
    return changes


def _status_before(bug: Bug) -> str:
    """Return the status that a bug had before it became a duplicate. One that arrived as a duplicate is opened."""
    event = bug.events.filter(kind="changed", field="status", new="duplicate").order_by("pk").last()
    if event is None:
        return "open"
    return event.old
