"""Whether each bug's verification still stands. Nothing else writes `Bug.verification`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, Q

from scenarios.bugs.models import Bug
from scenarios.bugs.timeline import as_one_entry, log_event
from scenarios.core.actor import Actor, Via
from scenarios.core.branches import MAIN
from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.runs.events import bug_regressed, bugs_refreshed, results_changed
from scenarios.runs.freshness import worker_digests
from scenarios.runs.history import states
from scenarios.runs.history.graph import History, current_history
from scenarios.runs.history.observations import Sighting, on_line, on_named_builds, sightings_of
from scenarios.runs.history.rules import Effect, Standing, ruling_of, standing_of
from scenarios.runs.latest_results import keep_latest_results, latest_results
from scenarios.runs.models.history import Setback
from scenarios.runs.models.runs import Build, Outcome, Run, SignOff
from scenarios.verification.fingerprint import fingerprint


class Observation(NamedTuple):
    """A run that passed or failed a bug."""

    position: int
    judged: datetime
    scenario: int
    run: int
    verdict: str


class Regression(NamedTuple):
    """Where a verified bug came back. `run` is None if someone saw it by eye."""

    build: Build
    run: Run | None


class Evidence(NamedTuple):
    """All that bears on a bug's verification: what was seen on builds that name no commit, and on the main line."""

    standing: Standing
    named: list[Sighting]
    main: list[Sighting]


def fingerprints(version: ScenarioVersion, bugs: Iterable[Bug]) -> dict[int, str]:
    document, workers = load_document(version, workers=()), worker_digests(version)
    return {bug.pk: fingerprint(document, bug.key, workers) for bug in bugs}


def lock_bugs(which: Q) -> list[Bug]:
    """Whoever adds evidence or changes a scenario takes these locks first, so neither misses the other."""
    return list(Bug.objects.select_for_update(no_key=True).filter(which).order_by("pk"))


def signoffs_of(bug: Bug) -> list[SignOff]:
    return list(bug.signoffs.select_related("build", "run__suite").defer("run__details").order_by("pk"))


def evidence_of(bug: Bug, sightings: Sequence[Sighting] | None = None, history: History | None = None) -> Evidence:
    """It reads the bug's whole history. Pages go by what `refresh_bugs` has kept of it."""
    history, signoffs = history or current_history(), signoffs_of(bug)
    if sightings is None:
        sightings = sightings_of(bug)
    sightings = _still_expected(bug, sightings, signoffs)
    named, main = on_named_builds(sightings), on_line(sightings, history, MAIN)
    return Evidence(standing_of(signoffs, named, main, history), named, main)


def _still_expected(bug: Bug, sightings: Sequence[Sighting], signoffs: Sequence[SignOff]) -> list[Sighting]:
    """Less those judged by what a scenario once expected of the bug and no longer does, unless that was signed off.

    A commit is judged by its own scenario files, so what was seen on one always stands.
    """
    expected = {(seen.scenario, seen.fingerprint) for seen in sightings if seen.is_current}
    expected |= {(each.scenario_id, each.fingerprint) for each in signoffs if each.scenario_id and not each.stale}
    last = ruling(signoffs)
    if last and last.scenario_id:
        expected.add((last.scenario_id, last.fingerprint))

    def stands(seen: Sighting) -> bool:
        return bool(seen.commit) or seen.is_before or (seen.scenario, seen.fingerprint) in expected

    for scenario in Scenario.objects.filter(pk__in={seen.scenario for seen in sightings if not stands(seen)}):
        expected.add((scenario.pk, fingerprints(scenario.current_version(), [bug])[bug.pk]))
    return [seen for seen in sightings if stands(seen)]


def ruling(signoffs: Sequence[SignOff]) -> SignOff | None:
    """By the order of the Builds page alone. `evidence_of` also asks git."""
    effect = ruling_of([Effect(signoff) for signoff in signoffs if not signoff.pending])
    return effect.signoff if effect else None


def setback_of(bug: Bug) -> Setback | None:
    setbacks = Setback.objects.select_related("build", "last_good", "run", "mended__build", "unordered__build")
    found = setbacks.defer("run__details", "mended__details", "unordered__details").filter(bug=bug).first()
    if found is None and bug.verification == Bug.Verification.REGRESSED:
        return states.setback(bug, evidence_of(bug).standing)  # It regressed under a release that kept none.
    return found


def regression_start(bug: Bug) -> Regression | None:
    """The first build to fail after the bug was last verified, whatever has been signed off as failed since."""
    setback = setback_of(bug)
    if setback is None or setback.build is None:
        return None
    return Regression(setback.build, setback.run)


@as_one_entry()
def refresh_bugs(bugs: Sequence[Bug], actor: Actor | None) -> None:
    """The caller holds their locks. With no `actor`, the timeline is the caller's to write."""
    history = current_history() if bugs else History()
    for batch in batches(bugs):
        branch_states, setbacks, pending, results = [], [], [], []
        for bug in batch:
            sightings = sightings_of(bug)
            standing, named, _ = evidence_of(bug, sightings, history)
            results += latest_results(bug, _without_outdated_failures(sightings, named), history)
            has_changed = bug.verification != standing.verification
            _set_verification(bug, standing.verification, actor)
            if has_changed and standing.relapse and bug.verification == Bug.Verification.REGRESSED:
                bug_regressed.send(bug, standing.relapse)
            branch_states += states.branch_states(bug, sightings, history)
            pending += standing.pending
            if setback := states.setback(bug, standing):
                setbacks.append(setback)
        states.keep_derived(batch, branch_states, setbacks, pending)
        keep_latest_results(batch, results)
    bugs_refreshed.send(bugs)


def _without_outdated_failures(sightings: Sequence[Sighting], named: Sequence[Sighting]) -> list[Sighting]:
    """On a build that names no commit, a failure counts only while it is among the `named` that still do."""
    counting = {seen.run for seen in named}
    return [seen for seen in sightings if seen.commit or seen.is_before or not seen.has_failed or seen.run in counting]


def mend_evidence() -> None:
    """Work out the evidence of bugs whose runs were stored by a release that kept none."""
    has_runs = Exists(Outcome.objects.filter(bug=OuterRef("pk")))
    unread = list(Bug.objects.filter(has_runs, latest_results=None).values_list("pk", flat=True))
    for keys in batches(unread):
        with transaction.atomic():
            bugs, history, results = lock_bugs(Q(pk__in=keys)), current_history(), []
            for bug in bugs:
                sightings = sightings_of(bug)
                named = evidence_of(bug, sightings, history).named
                results += latest_results(bug, _without_outdated_failures(sightings, named), history)
            keep_latest_results(bugs, results)
            results_changed.send(bugs)


def _set_verification(bug: Bug, verification: str, actor: Actor | None) -> None:
    old, bug.verification = bug.verification, verification
    if verification != old:
        bug.save(update_fields=["verification"])
        if actor:
            log_event(bug, actor, "changed", field="verification", old=old, new=verification)


@transaction.atomic
def refresh_scenario(scenario: Scenario, linked_before: Iterable[Bug] = ()) -> None:
    """Turn sign-offs stale, or current again, after a scenario was saved, and let its bugs' evidence follow."""
    signoffs = SignOff.objects.filter(scenario=scenario)
    linked = Q(key__in=scenario.links.values("bug")) | Q(pk__in=[bug.pk for bug in linked_before])
    locked = lock_bugs(linked | Q(pk__in=signoffs.values("bug")))
    # Another scenario's sign-off is concerned too, if a run of this one has regressed the bug.
    judged = set(SignOff.objects.filter(bug__in=locked).values_list("bug", flat=True))
    has_run = Exists(Outcome.objects.filter(bug=OuterRef("pk"), run__scenario=scenario))
    judged |= set(Bug.objects.filter(has_run, pk__in=[bug.pk for bug in locked]).values_list("pk", flat=True))
    bugs = [bug for bug in locked if bug.pk in judged]
    # The others have only gained or lost a guard without a result, which changes nothing while no guard has one.
    results_changed.send([bug for bug in locked if bug.pk not in judged and bug.evidence != Bug.Evidence.NONE])
    if not bugs:
        return
    version = scenario.current_version()
    for key, current in fingerprints(version, bugs).items():
        signoffs.filter(bug=key).update(stale=~Q(fingerprint=current))
    refresh_bugs(bugs, Actor(version.author, Via(version.via)))
