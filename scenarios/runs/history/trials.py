"""Whether results are official or a trial. Nothing else decides that."""

from dataclasses import replace

from scenarios.git.provenance import Provenance, Source
from scenarios.runs.models.runs import Suite


def trial_reason(provenance: Provenance) -> str:
    """Return why results that were sent so are a trial, or "" if they are official."""
    if provenance.is_dirty:
        return "the checkout has changed tracked files"
    if provenance.source is Source.LOCAL:
        return "its commit is on no remote branch"
    if provenance.source is Source.PUSHED and Suite.objects.filter(from_ci=True).exists():
        return "CI sends the official results"
    if provenance.is_trial:
        return "what ran may not be what the commit has"
    return ""


def admitted(provenance: Provenance) -> Provenance:
    """Check a provenance, and set its `is_trial` for good. All results pass through here before they are stored."""
    return replace(provenance.checked(), is_trial=bool(trial_reason(provenance)))
