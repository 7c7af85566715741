"""When verifying a bug on a run needs a reason: unless the run passes a scenario that was seen to catch the bug."""

from enum import StrEnum

from scenarios.bugs.models import Bug
from scenarios.runs.catching import catch_among
from scenarios.runs.events import scenario_proof
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.signoff_texts import before_of
from scenarios.runs.verification_state import fingerprints
from scenarios.verification.results import Presence, Verdict


class Objection(StrEnum):
    """Why a run does not show that a bug is fixed."""

    NOT_PASSED = "this run did not pass the bug"
    FLAKY = "this scenario has both passed and failed on this commit"
    MISSED = "a build that has the bug passes this scenario too"
    NEVER_FAILED = "this scenario was never seen to catch the bug"


def objection_to(run: Run, outcome: Outcome) -> Objection | None:
    """Say why verifying the outcome's bug on this run needs a reason, or None if it needs none."""
    if run.flaky:
        return Objection.FLAKY
    if outcome.verdict != Verdict.PASSED:
        return Objection.NOT_PASSED
    bug, scenario = outcome.bug, run.scenario
    # A proof and the "before" speak of the scenario as it is today, and a branch may have another text.
    is_as_today = fingerprints(scenario.current_version(), [bug])[bug.pk] == outcome.fingerprint
    if is_as_today and (is_proven := scenario_proof.get(bug, scenario)) is not None:
        return None if is_proven else Objection.MISSED
    if catch_among(Run.objects.filter(scenario=scenario).exclude(build=run.build_id), bug, outcome.fingerprint):
        return None
    if is_as_today and (before := before_of(scenario)) and not before[1].shows_a_failure:
        return Objection.MISSED
    return None if rules_out_its_quirk(run, bug) else Objection.NEVER_FAILED


def rules_out_its_quirk(run: Run, bug: Bug) -> bool:
    """Tell whether xceweb knows what the bug prints, and the run printed something else."""
    return any(quirk.bug.casefold() == bug.key and quirk.presence is Presence.ABSENT for quirk in run.result.quirks)
