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
