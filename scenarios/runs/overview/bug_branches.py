"""How a bug stands on each tracked branch, and what its scenarios said last."""

from dataclasses import dataclass
from datetime import datetime
from typing import NamedTuple

from django.db.models import OuterRef, Subquery

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN, can_count_on
from scenarios.core.models.quick import fetch
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.models.history import BranchState, Place, Regression
from scenarios.runs.models.runs import Outcome, Run, SignOff
from scenarios.runs.overview.lanes import Lane, lane_of_line
from scenarios.runs.overview.origins import source_of
from scenarios.runs.verification_state import regression_of
from scenarios.verification.results import Verdict

_RECENT_OUTCOMES = """
    SELECT outcome.id, run.id, outcome.verdict, run.expect_fail, run.judged, build."commit", build.position, place.rank,
        COALESCE(suite.branch, ''), suite.pr, suite.is_trial
    FROM (SELECT * FROM scenarios_run WHERE scenario_id = %s AND NOT withdrawn ORDER BY id DESC LIMIT 50) run
    JOIN scenarios_outcome outcome ON outcome.run_id = run.id AND outcome.bug_id + 0 = %s
    JOIN scenarios_build build ON build.id = run.build_id
    LEFT JOIN scenarios_suite suite ON suite.id = run.suite_id
    LEFT JOIN scenarios_place place ON place.build_id = run.build_id AND place.line = %s
"""  # The `+ 0` keeps the database from starting with all of the bug's outcomes.


class RecentOutcome(NamedTuple):
    """What one recent run made of a bug. `rank` is that of its build on the main line, if it lies there."""

    pk: int
    run: int
    verdict: str
    expect_fail: bool
    judged: datetime
    commit: str
    position: int
    rank: int | None
    branch: str
    pr: int | None
    is_trial: bool


@dataclass
class OnBranch:
    """How a bug stands on one branch.

    It has said the same ever `since` a run, and said otherwise on the one `before`.
    """

    lane: Lane
    variant: str
    is_fixed: bool
    has_regressed: bool
    since: Run
    before: Run | None
    is_ordered: bool


@dataclass
class VerificationOverview:
    """What a bug's page shows of its verification.

    `pending` has the verdict and the branch of each sign-off that waits for the main line.
    """

    latest: list[tuple[Scenario, Outcome | None]]
    branches: list[OnBranch]
    regression: Regression | None
    pending: list[tuple[str, str]]
    has_signoffs: bool


def verification_overview(bug: Bug, *, has_scenarios: bool = True) -> VerificationOverview:
    """Gather what a bug's page shows of its verification.

    Most bugs have no evidence at all, and for them this is two small queries.
    """
    latest = []
    if has_scenarios:
        latest = latest_outcomes(bug)
    are_pending = list(SignOff.objects.filter(bug=bug).values_list("pending", flat=True))
    has_signoffs = bool(are_pending)
    pending = []
    if any(are_pending):
        pending = _pending(bug)
    regression = None
    if bug.verification == Bug.Verification.REGRESSED or (has_signoffs and Regression.objects.filter(bug=bug).exists()):
        regression = regression_of(bug)
    branches = _branches(bug, {scenario.pk for scenario, _ in latest}, regression)
    return VerificationOverview(latest, branches, regression, pending, has_signoffs)


def _pending(bug: Bug) -> list[tuple[str, str]]:
    signoffs = bug.signoffs.filter(pending=True).select_related("build", "run__suite").defer("run__details")
    last_verdicts = {source_of(each.suite) or each.build.name: each.verdict for each in signoffs.order_by("pk")}
    return [(verdict, source) for source, verdict in last_verdicts.items()]


def _branches(bug: Bug, linked: set[int], regression: Regression | None) -> list[OnBranch]:
    states = BranchState.objects.filter(bug=bug)
    if not states.exists():
        return []
    rank = Place.objects.filter(line=OuterRef("line"), build=OuterRef("since__build")).values("rank")
    states = states.select_related("since__build", "before__build")
    groups: dict[tuple[str, str], list[BranchState]] = {}
    for state in states.order_by(Subquery(rank), "pk"):
        groups.setdefault((state.line, state.variant), []).append(state)

    lanes = {line: lane_of_line(line) for line in {line for line, _ in groups}}
    came_back_in = None
    if regression and not regression.mended_id:
        came_back_in = regression.run_id
    branches = []
    for line, variant in sorted(groups, key=lambda key: (key[0] != MAIN, key)):
        # A scenario that only met the bug's crash never speaks of it again, so the bug's own go before it.
        own = [each for each in groups[line, variant] if each.scenario_id in linked or each.since_id == came_back_in]
        state = _deciding(own or groups[line, variant])
        is_fixed = state.verdict == Verdict.PASSED
        has_regressed = not is_fixed and state.before is not None and state.is_ordered
        if line == MAIN:  # Here the word is the bug's verification, which takes a sign-off.
            is_regressed = bug.verification == Bug.Verification.REGRESSED
            if is_fixed and regression and regression.build and not (regression.build.commit or regression.mended_id):
                continue  # A later build that is only a name has failed, and that is the main line's latest result.
            has_regressed = is_regressed and (has_regressed or state.since_id == came_back_in)
        branches.append(
            OnBranch(lanes[line], variant, is_fixed, has_regressed, state.since, state.before, state.is_ordered)
        )
    return branches


def _deciding(states: list[BranchState]) -> BranchState:
    """Pick the state that speaks for several scenarios, given earliest first: the first that fails, or else the last to
    have been mended.

    One that has passed ever since it was added did not see the fix, so it decides only if none did.
    """
    for state in states:
        if state.verdict == Verdict.FAILED:
            return state
    return next((state for state in reversed(states) if state.before_id), states[0])


def recent_outcomes(bug: Bug, scenario: Scenario) -> list[RecentOutcome]:
    """What the scenario's latest runs made of the bug."""
    return list(map(RecentOutcome._make, fetch(_RECENT_OUTCOMES, [scenario.pk, bug.pk, MAIN])))


def latest_outcomes(bug: Bug) -> list[tuple[Scenario, Outcome | None]]:
    """List each scenario of the bug, with what it said on the latest build that it judged: on the main
    line, if it did.
    """
    scenarios = bug.scenarios.filter(archived=False).order_by("slug")
    keys = [(scenario, _latest(recent_outcomes(bug, scenario))) for scenario in scenarios]
    outcomes = Outcome.objects.select_related("run__build", "run__suite").in_bulk([key for _, key in keys if key])
    return [(scenario, outcomes.get(key)) for scenario, key in keys]


def _latest(outcomes: list[RecentOutcome]) -> int | None:
    if not outcomes:
        return None
    # Old builds, and then runs that are not the main line's, speak only if there is nothing else.
    outcomes = [each for each in outcomes if not each.expect_fail] or outcomes
    outcomes = [each for each in outcomes if can_count_on(MAIN, each.branch, each.pr, each.is_trial)] or outcomes
    latest = max(outcomes, key=lambda each: (each.position, each.judged))
    placed = [each for each in outcomes if each.rank is not None]
    if latest.commit and placed:  # Commits arrive in any order.
        latest = max(placed, key=lambda each: (each.rank, each.judged))
    return latest.pk
