"""Whether each bug's verification still stands. Nothing else writes `Bug.verification`."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from scenarios.bugs.models import Bug
from scenarios.bugs.timeline import as_one_entry, event, write
from scenarios.core.actor import Actor, Via
from scenarios.core.branches import MAIN
from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.runs.events import bug_regressed, bugs_refreshed, results_changed
from scenarios.runs.freshness import worker_digests
from scenarios.runs.history import states
from scenarios.runs.history.effects import Effect
from scenarios.runs.history.graph import History, current_history
from scenarios.runs.history.observations import Observation, Observed, observed, on_line, on_named_builds
from scenarios.runs.history.rules import VerificationState, ruling_of, verification_state_of
from scenarios.runs.latest_results import keep_latest_results, latest_results
from scenarios.runs.models.history import LatestResult, Regression
from scenarios.runs.models.runs import Outcome, SignOff
from scenarios.verification.fingerprint import fingerprint

# Few enough that their histories fit into memory together, even over thousands of builds.
_BUGS_READ_TOGETHER = 25


class BugHistory(NamedTuple):
    """All that bears on a bug's verification: what was seen on builds that name no commit, and on the main line."""

    state: VerificationState
    named: list[Observation]
    main: list[Observation]


def fingerprints(version: ScenarioVersion, bugs: Iterable[Bug]) -> dict[int, str]:
    document, workers = load_document(version, workers=()), worker_digests(version)
    return {bug.pk: fingerprint(document, bug.key, workers) for bug in bugs}


def bugs_where(which: Q) -> list[Bug]:
    """Load the bugs that match, in the order of their keys."""
    return list(Bug.objects.filter(which).order_by("pk"))


def signoffs_of(*bugs: Bug) -> list[SignOff]:
    signoffs = SignOff.objects.filter(bug__in=bugs).select_related("build", "run__suite")
    return list(signoffs.defer("run__details", "run__brief", "run__suite__scenarios").order_by("pk"))


def bug_history(bug: Bug, history: History | None = None) -> BugHistory:
    """Read a bug's whole history. Pages go by what `refresh_bugs` has kept of it."""
    [(_, _, found)] = _histories([bug], history or current_history())
    return found


def _histories(bugs: Sequence[Bug], history: History) -> Iterator[tuple[Bug, Observed, BugHistory]]:
    for start in range(0, len(bugs), _BUGS_READ_TOGETHER):
        some = bugs[start : start + _BUGS_READ_TOGETHER]
        observations, all_signoffs = observed(some), signoffs_of(*some)
        for bug in some:
            signoffs = [signoff for signoff in all_signoffs if signoff.bug_id == bug.pk]
            expected = _still_expected(bug, observations[bug.pk].decided, signoffs)
            named, main = on_named_builds(expected), on_line(expected, history, MAIN)
            state = verification_state_of(signoffs, named, main, history)
            yield bug, observations[bug.pk], BugHistory(state, named, main)


def _still_expected(bug: Bug, observations: Sequence[Observation], signoffs: Sequence[SignOff]) -> list[Observation]:
    """Drop the observations judged by what a scenario once expected of the bug and no longer does, unless that was
    signed off.

    A commit is judged by its own scenario files, so what was seen on one always stands.
    """
    expected = {(seen.scenario, seen.fingerprint) for seen in observations if seen.is_current}
    expected |= {(each.scenario_id, each.fingerprint) for each in signoffs if each.scenario_id and not each.stale}
    last = ruling(signoffs)
    if last and last.scenario_id:
        expected.add((last.scenario_id, last.fingerprint))

    def stands(seen: Observation) -> bool:
        return bool(seen.commit) or seen.is_before or (seen.scenario, seen.fingerprint) in expected

    for scenario in Scenario.objects.filter(pk__in={seen.scenario for seen in observations if not stands(seen)}):
        expected.add((scenario.pk, fingerprints(scenario.current_version(), [bug])[bug.pk]))
    return [seen for seen in observations if stands(seen)]


def ruling(signoffs: Sequence[SignOff]) -> SignOff | None:
    """Pick the ruling sign-off by the order of the Builds page alone. `bug_history` also asks git."""
    effect = ruling_of([Effect(signoff) for signoff in signoffs if not signoff.pending])
    return effect.signoff if effect else None


def regression_of(bug: Bug) -> Regression | None:
    regressions = Regression.objects.select_related("build", "last_good", "run", "mended__build", "unordered__build")
    found = regressions.defer("run__details", "mended__details", "unordered__details").filter(bug=bug).first()
    if found is None and bug.verification == Bug.Verification.REGRESSED:
        return states.regression_row(bug, bug_history(bug).state)  # It regressed under a release that kept none.
    return found


@as_one_entry()
def refresh_bugs(bugs: Sequence[Bug], actor: Actor | None) -> None:
    """Work out the verification of these bugs again, and store it.

    With no `actor`, the timeline is the caller's to write.
    """
    history = current_history() if bugs else History()
    for batch in batches(bugs):
        branch_states, regressions, pending, results, changed = [], [], [], [], {}
        for bug, observations, (state, named, _) in _histories(batch, history):
            results += _latest_results(bug, observations, named, history)
            branch_states += states.branch_states(bug, observations.decided, history)
            pending += state.pending
            if regression := states.regression_row(bug, state):
                regressions.append(regression)
            if bug.verification != state.verification:
                changed[bug] = state
        _set_verifications(changed, actor)
        states.keep_derived(batch, branch_states, regressions, pending)
        keep_latest_results(batch, results)
    bugs_refreshed.send(bugs)


def _latest_results(
    bug: Bug, observations: Observed, named: Sequence[Observation], history: History
) -> list[LatestResult]:
    """Work out a bug's latest results.

    On a build that names no commit, a failure counts only while it is among the `named` that still do.
    """
    counting = {seen.run for seen in named}
    decided = [
        seen
        for seen in observations.decided
        if seen.commit or seen.is_before or not seen.has_failed or seen.run in counting
    ]
    return latest_results(bug, decided, observations.undecided, history)


def mend_evidence() -> None:
    """Work out the evidence of bugs whose runs were stored by a release that kept none."""
    has_runs = Exists(Outcome.objects.filter(bug=OuterRef("pk")))
    unread = list(Bug.objects.filter(has_runs, latest_results=None).values_list("pk", flat=True))
    for keys in batches(unread):
        with transaction.atomic():
            bugs, history, results = bugs_where(Q(pk__in=keys)), current_history(), []
            for bug, observations, found in _histories(bugs, history):
                results += _latest_results(bug, observations, found.named, history)
            keep_latest_results(bugs, results)
            results_changed.send(bugs)


def _set_verifications(changed: Mapping[Bug, VerificationState], actor: Actor | None) -> None:
    events = []
    for bug, state in changed.items():
        if actor:
            events.append(
                event(bug, actor, "changed", field="verification", old=bug.verification, new=state.verification)
            )
        bug.verification = state.verification
    for verification in {bug.verification for bug in changed}:
        keys = [bug.pk for bug in changed if bug.verification == verification]
        Bug.objects.filter(pk__in=keys).update(verification=verification)
    if events:
        write(events)
    for bug, state in changed.items():
        if state.regression:
            bug_regressed.send(bug, state.regression)


@transaction.atomic
def refresh_scenario(scenario: Scenario, linked_before: Iterable[Bug] = ()) -> None:
    """Turn sign-offs stale, or current again, after a scenario was saved, and let its bugs' evidence follow."""
    signoffs = SignOff.objects.filter(scenario=scenario)
    linked = Q(key__in=scenario.links.values("bug")) | Q(pk__in=[bug.pk for bug in linked_before])
    concerned = bugs_where(linked | Q(pk__in=signoffs.values("bug")))
    # Another scenario's sign-off is concerned too, if a run of this one has regressed the bug.
    judged = set(SignOff.objects.filter(bug__in=concerned).values_list("bug", flat=True))
    has_run = Exists(Outcome.objects.filter(bug=OuterRef("pk"), run__scenario=scenario))
    judged |= set(Bug.objects.filter(has_run, pk__in=[bug.pk for bug in concerned]).values_list("pk", flat=True))
    bugs = [bug for bug in concerned if bug.pk in judged]
    # The others have only gained or lost a guard without a result, which changes nothing while no guard has one.
    results_changed.send([bug for bug in concerned if bug.pk not in judged and bug.evidence != Bug.Evidence.NONE])
    if not bugs:
        return
    version = scenario.current_version()
    for key, current in fingerprints(version, bugs).items():
        signoffs.filter(bug=key).update(stale=~Q(fingerprint=current))
    refresh_bugs(bugs, Actor(version.author, Via(version.via)))
