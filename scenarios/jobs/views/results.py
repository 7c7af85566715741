"""What the runs of a job say of each bug, and whether that earns a sign-off."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from scenarios.bugs.models import Bug
from scenarios.jobs.models import Job
from scenarios.runs.models.runs import Outcome, Run, SignOff
from scenarios.runs.signoff_reasons import Objection, objection_to
from scenarios.verification.results import Verdict


class BugResult(NamedTuple):
    """The runs that speak of one bug. `not_passed` are those that do not plainly pass it.

    `to_sign_off` is the run to offer a sign-off on, which `needs_reason` if none of their scenarios has caught the bug.
    """

    bug: Bug
    runs: list[Run]
    not_passed: list[Run]
    to_sign_off: Run | None
    needs_reason: bool = False


def results_of(job: Job, runs: Sequence[Run]) -> dict[str, object]:
    """Return what the job's page says above its runs."""
    if job.console and runs and not _expects_the_later_of_two(job, job.console):
        return {"shows_no_fix": True}
    outcomes = Outcome.objects.filter(run__in=[run.pk for run in runs if not run.expect_fail])
    by_bug = defaultdict(list)
    for outcome in outcomes.select_related("bug", "run__scenario", "run__build").order_by("bug__key", "run_id"):
        by_bug[outcome.bug].append(outcome)
    objections = {each: objection_to(each.run, each) for own in by_bug.values() for each in own}
    unproven = dict.fromkeys(each.run for each, objection in objections.items() if objection is Objection.MISSED)
    return {"unproven": list(unproven), "results": [_result(bug, own, objections) for bug, own in by_bug.items()]}


def _expects_the_later_of_two(job: Job, console: Job) -> bool:
    """Say whether a saved scenario can show a fix. It passes on the build that it was copied from, bug or no bug."""
    return bool(job.before) and job.ref == console.builds[-1].commit


def _result(bug: Bug, outcomes: Sequence[Outcome], objections: Mapping[Outcome, Objection | None]) -> BugResult:
    """Offer a sign-off once, if every run passes the bug and one of them could have told it from its fix."""
    runs = [each.run for each in outcomes]
    not_passed = [
        each.run for each in outcomes if each.verdict != Verdict.PASSED or each.run.flaky or each.run.withdrawn
    ]
    if not_passed or SignOff.objects.filter(bug=bug, run__in=runs).exists():
        return BugResult(bug, runs, not_passed, None)
    for objection in (None, Objection.NEVER_FAILED):
        if run := next((each.run for each in outcomes if objections[each] is objection), None):
            return BugResult(bug, runs, [], run, needs_reason=objection is not None)
    return BugResult(bug, runs, [], None)
