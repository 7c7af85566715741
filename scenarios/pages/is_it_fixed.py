"""The panel at the top of a bug's page: one answer, one next step, and a row for each guard."""

import shlex
from collections.abc import Sequence
from enum import StrEnum
from typing import Any, NamedTuple

from django.db.models import Subquery
from django.urls import reverse
from django.utils.http import urlencode

from scenarios.bugs.fix_state import FixState, fix_state
from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.gitea.config import current_config
from scenarios.gitea.issues.reopening import can_reopen
from scenarios.guards.proposals import proposals_for
from scenarios.guards.pull_proofs import pull_that_proves
from scenarios.guards.strips import ShownGuard, StripCell, shown_guards
from scenarios.library.models.scenarios import Scenario
from scenarios.library.scenario_sync.not_in_git import not_in_git
from scenarios.pages.fix_proof import fix_proof
from scenarios.readers.unit_cases import State
from scenarios.records.fields import Values
from scenarios.records.reproduction import has_capture
from scenarios.runs.models.runs import Build, Decision, Outcome, Run
from scenarios.runs.overview.bug_branches import OnBranch, VerificationOverview, verification_overview
from scenarios.runs.signoff_reasons import rules_out_its_quirk
from scenarios.runs.views.panels import signoff_list
from scenarios.verification.results import Verdict

_NOT_TO_BE_FIXED = ("duplicate", "wontfix")
_BAD_NEWS = (FixState.REGRESSED, FixState.FAILING, FixState.FAILED)
_GOOD_NEWS = (FixState.VERIFIED, FixState.PROVEN, FixState.PASSING)


class Doubt(StrEnum):
    """What outweighs the good news of sign-offs and guards."""

    SEEN_AGAIN = "seen again"
    REOPENED = "reopened"
    # A scenario that was recorded on a broken build, and not corrected, passes because it expects the bug.
    NEVER_CAUGHT = "never caught"


class NextStep(NamedTuple):
    """The next thing to do about a bug: a link, or with `fields` a form that posts them.

    Readers are offered only a step that changes nothing.
    """

    label: str
    icon: str
    url: str
    fields: dict[str, str] | None = None
    is_for_editors: bool = True


class PullLink(NamedTuple):
    number: int
    url: str


class GuardRow(NamedTuple):
    """One guard in the bug's panel.

    `outcome` is what a scenario said last. A unit test has neither it nor a `scenario`.
    """

    guard: ShownGuard
    scenario: Scenario | None
    outcome: Outcome | None


def is_it_fixed(bug: Bug, values: Values, has_scenarios: bool, has_results: bool) -> dict[str, Any]:
    """Build the context of `pages/_is_it_fixed.html`. A bug with no scenarios or results costs no query."""
    overview = VerificationOverview([], [], None, [], has_signoffs=False)
    if has_scenarios or has_results:
        overview = verification_overview(bug, has_scenarios=has_scenarios)
    rows = _guard_rows(bug, values.get("tests", []), overview)
    state, failure = fix_state(bug), _latest_failure(rows)
    doubt = _doubt(bug, state, rows)
    if doubt is Doubt.REOPENED and _has_news_since_signoff(bug, rows):
        state, doubt = FixState(bug.evidence), None
    outside_git = _outside_git(state, overview, rows)
    context: dict[str, Any] = {
        "fix_state": state,
        "doubt": doubt,
        "awaits_main": _awaits_main(state, overview),
        "look": _look(bug, state, doubt),
        "unsettled": next((row for row in rows if row.guard.state is not State.PASSED), None),
        "outside_git": outside_git,
        "proven_in": _pull_with_the_fix(bug, state),
        "verification": overview,
        "guard_rows": rows,
        "failure": failure,
        "next_step": _next_step(bug, values, state, doubt, overview, rows, failure, outside_git),
        "branches": _branch_rows(overview, is_good_news=state in _GOOD_NEWS and not doubt),
        "bisections": bug.bisections.all() if has_results else (),
        "fix_proof": fix_proof(bug, values, has_results),
        "proposals": proposals_for(bug, values),
    }
    if overview.has_signoffs:
        context |= signoff_list(bug.signoffs.all())
    return context


def repro_line(bug: Bug, server: str) -> str:
    """Write the command that reproduces a bug, quoted for a shell."""
    if bug.public_id.startswith("-"):
        return shlex.join(["xceweb", "repro", "--server", server, "--", bug.public_id])
    return shlex.join(["xceweb", "repro", bug.public_id, "--server", server])


def _awaits_main(state: FixState, overview: VerificationOverview) -> bool:
    """Tell whether the fix was signed off on a trial or a branch, and only the main line's pass is missing."""
    verdicts = {verdict for verdict, _ in overview.pending}
    return verdicts == {Decision.VERIFIED} and state not in (*_BAD_NEWS, FixState.VERIFIED)


def _outside_git(state: FixState, overview: VerificationOverview, rows: Sequence[GuardRow]) -> GuardRow | None:
    """Find a scenario whose result the answer waits for, and that CI cannot run because it is not in git."""
    if not _awaits_main(state, overview):
        rows = [row for row in rows if overview.branches and not row.guard.state]
    waiting = {row.scenario.pk: row for row in rows if row.scenario}
    if not waiting:
        return None
    scenario = not_in_git().filter(pk__in=waiting).first()
    return waiting[scenario.pk] if scenario else None


def _pull_with_the_fix(bug: Bug, state: FixState) -> PullLink | None:
    """Find the pull request in which CI has proven a fix of an open bug that still fails."""
    if bug.status not in ("open", "in-progress") or state is not FixState.FAILING:
        return None
    number = pull_that_proves(bug)
    if number is None:
        return None
    config = current_config()
    return PullLink(number, config.page_url(f"pulls/{number}") if config else "")


def _doubt(bug: Bug, state: FixState, rows: Sequence[GuardRow]) -> Doubt | None:
    if state in _BAD_NEWS or bug.status in _NOT_TO_BE_FIXED:
        return None
    if bug.status == "fixed" and bug.seen_again:
        return Doubt.SEEN_AGAIN
    if state is FixState.PASSING and not any(row.guard.has_caught for row in rows):
        is_ruled_out = any(rules_out_its_quirk(row.outcome.run, bug) for row in rows if row.outcome)
        return None if is_ruled_out else Doubt.NEVER_CAUGHT
    if state is FixState.VERIFIED and bug.status != "fixed":
        signed = bug.signoffs.order_by("-created").values("created")[:1]
        if bug.events.filter(field="status", old="fixed", at__gt=Subquery(signed)).exists():
            return Doubt.REOPENED
    return None


def _has_news_since_signoff(bug: Bug, rows: Sequence[GuardRow]) -> bool:
    """Tell whether a reopened bug has a guard that has yet to pass, or that caught it on the signed build or later."""
    signed = bug.signoffs.order_by("-created").values("build__position")[:1]
    catches = Build.objects.filter(name__in=[row.guard.proof.build for row in rows if row.guard.proof])
    return bug.evidence == Bug.Evidence.INCOMPLETE or catches.filter(position__gte=Subquery(signed)).exists()


def _look(bug: Bug, state: FixState, doubt: Doubt | None) -> FixState:
    """Choose the state whose colour and icon the answer has. It is green only if something shows the fix."""
    if doubt or (state is FixState.VERIFIED and bug.evidence == Bug.Evidence.INCOMPLETE):
        return FixState.INCOMPLETE
    if state is FixState.PASSING or (bug.status in _NOT_TO_BE_FIXED and state not in _BAD_NEWS):
        return FixState.UNVERIFIED
    return state


def _branch_rows(overview: VerificationOverview, is_good_news: bool) -> list[OnBranch]:
    """List the tracked branches, less a row for the main line that would contradict the answer or only repeat it."""
    rows = [each for each in overview.branches if is_good_news or not (each.lane.line == MAIN and each.is_fixed)]
    is_told = overview.regression is not None and overview.regression.build is not None
    if is_told and [(each.lane.line, each.variant, each.has_regressed) for each in rows] == [(MAIN, "", True)]:
        return []
    return rows


def _guard_rows(bug: Bug, tests: Sequence[str], overview: VerificationOverview) -> list[GuardRow]:
    if not tests and not overview.latest:
        return []
    latest = {scenario.slug: (scenario, outcome) for scenario, outcome in overview.latest}
    rows = []
    for guard in shown_guards(bug, tests):
        if guard.is_scenario and guard.name in latest:
            rows.append(GuardRow(guard, *latest[guard.name]))
        else:
            rows.append(GuardRow(guard, None, None))
    return rows


def _latest_failure(rows: Sequence[GuardRow]) -> StripCell | None:
    """Find the latest result of the first guard that fails now."""
    for row in rows:
        for strip in row.guard.strips:
            if not strip.state.is_failure:
                continue
            failures = [cell for cell in strip.cells if cell.state and cell.state.is_failure]
            if failures:
                return failures[-1]
            if row.outcome:
                return StripCell(row.outcome.run.build.name, strip.state, row.outcome.run.get_absolute_url())
    return None


def _next_step(
    bug: Bug,
    values: Values,
    state: FixState,
    doubt: Doubt | None,
    overview: VerificationOverview,
    rows: Sequence[GuardRow],
    failure: StripCell | None,
    outside_git: GuardRow | None,
) -> NextStep | None:
    regression = overview.regression
    is_mended = regression is not None and regression.mended is not None
    if can_reopen(bug) and not is_mended:
        return NextStep("Reopen", "sync", reverse("bug-reopen", args=[bug.public_id]), {})
    if state is FixState.REGRESSED and regression and regression.mended and not failure:
        fields = {"bug": bug.key, "verdict": Decision.VERIFIED.value}
        return NextStep("Sign off as verified", "check", regression.mended.get_absolute_url(), fields)
    if state is FixState.REGRESSED and regression and regression.run and not is_mended:
        return _see_the_failure(regression.run.get_absolute_url())
    if failure:
        return _see_the_failure(failure.url)
    if bug.status in _NOT_TO_BE_FIXED:
        return None
    if doubt is Doubt.SEEN_AGAIN or (state is FixState.FAILED and bug.status == "fixed"):
        return _set_status(bug, "open", "Reopen", "sync")
    if state is FixState.VERIFIED and bug.status != "fixed" and not doubt:
        return _set_status(bug, "fixed", "Mark it as fixed", "check")
    # The guards of a reopened bug pass, so it needs one that shows what is still wrong.
    if not rows or doubt is Doubt.REOPENED:
        return _add_a_guard(bug, values)
    if state is FixState.VERIFIED:
        return None
    awaits_main = _awaits_main(state, overview)
    if doubt is Doubt.NEVER_CAUGHT and bug.status != "fixed" and rows[0].scenario and not awaits_main:
        return NextStep("Check what it expects", "arrow", reverse("steps", args=[rows[0].scenario.slug]), None, False)
    if outside_git and outside_git.scenario and (awaits_main or not _passing_run(outside_git.outcome)):
        return NextStep("Bring its scenario to git", "upload", f"{outside_git.scenario.get_absolute_url()}#propose")
    return None if awaits_main else _sign_off_or_verify(bug, state, rows)


def _set_status(bug: Bug, status: str, label: str, icon: str) -> NextStep:
    return NextStep(label, icon, bug.get_absolute_url(), {"field": "status", "value": status, "seen": bug.status})


def _see_the_failure(url: str) -> NextStep:
    return NextStep("See the failure", "arrow", url, is_for_editors=False)


def _add_a_guard(bug: Bug, values: Values) -> NextStep:
    url = f"{reverse('capture-new')}?{urlencode({'bug': bug.public_id})}"
    if has_capture(values):
        return NextStep("Steps from the Reproduction", "terminal", f"{url}&from=reproduction")
    return NextStep("Add a scenario", "plus", url)


def _sign_off_or_verify(bug: Bug, state: FixState, rows: Sequence[GuardRow]) -> NextStep | None:
    """Lead to the first scenario that has yet to pass, or to the sign-off once they all have."""
    passes = []
    for row in rows:
        if row.scenario is None:
            continue
        run = _passing_run(row.outcome)
        if run is None:
            return NextStep("Verify a build", "terminal", reverse("verify", args=[row.scenario.slug]), None, False)
        passes.append((row.guard.has_caught, run.judged, run.get_absolute_url()))
    if passes:
        _, _, url = max(passes)  # The newest that needs no reason.
        return NextStep("Review and sign off", "check", f"{url}#sign-off")
    if state is FixState.INCOMPLETE or not any(row.guard.state for row in rows):
        return NextStep("Upload test results", "upload", reverse("tests-upload"))
    return NextStep("Sign off", "check", f"{reverse('signoff-new')}?{urlencode({'bug': bug.public_id})}")


def _passing_run(outcome: Outcome | None) -> Run | None:
    if outcome is None or outcome.verdict != Verdict.PASSED or outcome.run.expect_fail or outcome.run.flaky:
        return None
    return outcome.run
