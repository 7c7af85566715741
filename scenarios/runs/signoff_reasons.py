"""When verifying a bug on a run needs a reason: unless the run passes a scenario that was seen to catch the bug."""

from enum import StrEnum

from django.db.models import Q

from scenarios.runs.events import scenario_proof
from scenarios.runs.latest_results import is_own_failure
from scenarios.runs.models.runs import Outcome, Run
from scenarios.runs.signoff_texts import before_of
from scenarios.runs.verification_state import fingerprints
from scenarios.verification.results import Presence, Verdict

_FAILURES_READ = 10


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
    if fingerprints(scenario.current_version(), [bug])[bug.pk] == outcome.fingerprint:
        is_proven = scenario_proof.get(bug, scenario)
        if is_proven is not None:
            return None if is_proven else Objection.MISSED
        if before := before_of(scenario):
            failing, result = before
            if not result.shows_a_failure:
                return Objection.MISSED
            failed = {name.casefold() for name, verdict in result.bugs.items() if verdict is Verdict.FAILED}
            if failing.build_id != run.build_id and bug.key in failed and is_own_failure(result, bug):
                return None
    if _rules_out_its_quirk(run, outcome) or _has_failed_elsewhere(run, outcome):
        return None
    return Objection.NEVER_FAILED


def _rules_out_its_quirk(run: Run, outcome: Outcome) -> bool:
    """Tell whether xceweb knows what the bug prints, and the run printed something else."""
    absent = {quirk.bug.casefold() for quirk in run.result.quirks if quirk.presence is Presence.ABSENT}
    return outcome.bug.key in absent


def _has_failed_elsewhere(run: Run, outcome: Outcome) -> bool:
    """Tell whether the same expectations failed for this bug on another build, outside a pull request."""
    failures = Run.objects.filter(
        Q(expect_fail=True) | ~Q(suite__pr__gt=0),
        scenario=run.scenario_id,
        flaky=False,
        withdrawn=False,
        outcomes__bug=outcome.bug,
        outcomes__verdict=Verdict.FAILED,
        outcomes__fingerprint=outcome.fingerprint,
    )
    latest = failures.exclude(build=run.build_id).order_by("-pk")[:_FAILURES_READ]
    return any(is_own_failure(failure.result, outcome.bug) for failure in latest)
