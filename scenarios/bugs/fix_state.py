"""The one word that says whether a bug is fixed."""

from enum import StrEnum

from scenarios.bugs.models import Bug


class FixState(StrEnum):
    """The values of a bug's `verification` and `evidence` that answer the question, the weightiest first."""

    REGRESSED = "regressed"
    FAILING = "failing"
    FAILED = "failed"
    STALE = "stale"
    VERIFIED = "verified"
    PROVEN = "proven"
    PASSING = "passing"
    INCOMPLETE = "incomplete"
    UNVERIFIED = "unverified"


def fix_state(bug: Bug) -> FixState:
    """Pick the weightier of what people have signed off and what the guards say. Bad news outweighs good."""
    return next(state for state in FixState if state in (bug.verification, bug.evidence))


def listed_state(bug: Bug) -> FixState:
    """Pick the word for a list, which has no room to say what speaks against a fix.

    A bug is listed as verified or proven only while it is fixed, has not been seen again, and has no guard in doubt.
    """
    state = fix_state(bug)
    if state not in (FixState.VERIFIED, FixState.PROVEN):
        return state
    if bug.evidence == Bug.Evidence.INCOMPLETE:
        return FixState.INCOMPLETE
    if bug.status == "fixed" and not bug.seen_again:
        return state
    return FixState.UNVERIFIED if bug.evidence == Bug.Evidence.NONE else FixState.PASSING
