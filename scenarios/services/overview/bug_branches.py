"""How a bug stands on each tracked branch, and what its scenarios said last."""

from dataclasses import dataclass

from django.db.models import OuterRef, Subquery

from scenarios.models import Bug, Scenario
from scenarios.models.history import MAIN, BranchState, Place, Setback
from scenarios.models.runs import Outcome, Run, SignOff
from scenarios.services.overview.lanes import Lane, lane_of_line
from scenarios.services.overview.origins import source_of, speaks_for
from scenarios.services.standing import setback_of
from scenarios.verification.results import Verdict

_RECENT_RUNS = 50


@dataclass
class OnBranch:
    """It has said the same ever `since` a run, and said otherwise on the one `before`."""

    lane: Lane
    variant: str
    is_fixed: bool
    has_regressed: bool
    since: Run
    before: Run | None
    is_ordered: bool


@dataclass
class BugEvidence:
    """`pending` has the verdict and the branch of each sign-off that waits for the main line."""

    latest: list[tuple[Scenario, Outcome | None]]
    branches: list[OnBranch]
    setback: Setback | None
    pending: list[tuple[str, str]]
    has_signoffs: bool


def evidence_for(bug: Bug, *, has_scenarios: bool = True) -> BugEvidence:
    """Most bugs have no evidence at all, and for them this is two small queries."""
    latest = latest_outcomes(bug) if has_scenarios else []
    signoffs = list(SignOff.objects.filter(bug=bug).values_list("pending", flat=True))
    setback = setback_of(bug) if signoffs else None
    branches = _branches(bug, {scenario.pk for scenario, _ in latest}, setback)
    return BugEvidence(latest, branches, setback, _pending(bug) if any(signoffs) else [], bool(signoffs))


def _pending(bug: Bug) -> list[tuple[str, str]]:
    signoffs = bug.signoffs.filter(pending=True).select_related("build", "run__suite").defer("run__details")
    last_words = {source_of(each.suite) or each.build.name: each.verdict for each in signoffs.order_by("pk")}
    return [(verdict, source) for source, verdict in last_words.items()]


def _branches(bug: Bug, linked: set[int], setback: Setback | None) -> list[OnBranch]:
    states = BranchState.objects.filter(bug=bug)
    if not states.exists():
        return []
    rank = Place.objects.filter(line=OuterRef("line"), build=OuterRef("since__build")).values("rank")
    states = states.select_related("since__build", "before__build").defer("since__details", "before__details")
    groups: dict[tuple[str, str], list[BranchState]] = {}
    for state in states.order_by(Subquery(rank), "pk"):
        groups.setdefault((state.line, state.variant), []).append(state)

    lanes = {line: lane_of_line(line) for line in {line for line, _ in groups}}
    came_back_in = setback.run_id if setback and not setback.mended_id else None
    branches = []
    for line, variant in sorted(groups, key=lambda key: (key[0] != MAIN, key)):
        # A scenario that only met the bug's crash never speaks of it again, so the bug's own go before it.
        own = [each for each in groups[line, variant] if each.scenario_id in linked or each.since_id == came_back_in]
        state = _deciding(own or groups[line, variant])
        is_fixed = state.verdict == Verdict.PASSED
        has_regressed = not is_fixed and state.before is not None and state.is_ordered
        if line == MAIN:  # Here the word is the bug's verification, which takes a sign-off.
            is_regressed = bug.verification == Bug.Verification.REGRESSED
            has_regressed = is_regressed and (has_regressed or state.since_id == came_back_in)
        branches.append(
            OnBranch(lanes[line], variant, is_fixed, has_regressed, state.since, state.before, state.is_ordered)
        )
    return branches


def _deciding(states: list[BranchState]) -> BranchState:
    """Of several scenarios, earliest first: the first of those that fail, or else the last to have passed."""
    return next((state for state in states if state.verdict == Verdict.FAILED), states[-1])


def recent_outcomes(bug: Bug, scenario: Scenario) -> list[Outcome]:
    """What the scenario's latest runs made of the bug, each with the `rank` of its build on the main line."""
    runs = list(scenario.runs.filter(withdrawn=False).order_by("-pk").values_list("pk", flat=True)[:_RECENT_RUNS])
    rank = Place.objects.filter(line=MAIN, build=OuterRef("run__build")).values("rank")
    outcomes = Outcome.objects.filter(bug=bug, run__in=runs).select_related("run__build", "run__suite")
    return list(outcomes.defer("run__details", "run__suite__scenarios").annotate(rank=Subquery(rank)))


def latest_outcomes(bug: Bug) -> list[tuple[Scenario, Outcome | None]]:
    """Each scenario of the bug, with what it said on the latest build that it judged: on the main line, if it did."""
    scenarios = bug.scenarios.filter(archived=False).order_by("slug")
    return [(scenario, _latest(recent_outcomes(bug, scenario))) for scenario in scenarios]


def _latest(outcomes: list[Outcome]) -> Outcome | None:
    outcomes = [each for each in outcomes if not each.run.expect_fail] or outcomes
    outcomes = [each for each in outcomes if speaks_for(MAIN, each.run.suite)] or outcomes
    latest = max(outcomes, key=lambda each: (each.run.build.position, each.run.judged), default=None)
    ranks = {each: each.rank for each in outcomes if each.rank is not None}  # type: ignore[attr-defined]
    if latest and latest.run.build.commit and ranks:  # Commits arrive in any order.
        return max(ranks, key=lambda each: (ranks[each], each.run.judged))
    return latest
