"""Whether each bug's verification still stands. Nothing else writes `Bug.verification`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from django.db import transaction
from django.db.models import F, Q, QuerySet

from scenarios.models import Bug, Scenario, ScenarioVersion
from scenarios.models.runs import Build, Decision, Outcome, Run, SignOff
from scenarios.services.actor import Actor, Via
from scenarios.services.currency import worker_digests
from scenarios.services.outbox import note_changes
from scenarios.services.snapshots import load_document
from scenarios.services.timeline import log_event
from scenarios.verification.fingerprint import fingerprint
from scenarios.verification.results import Verdict


class Observation(NamedTuple):
    """A run that passed or failed a bug. They sort by build, then by time."""

    position: int
    judged: datetime
    scenario: int
    run: int
    verdict: str


class Regression(NamedTuple):
    """Where a verified bug came back. `run` is None if someone saw it by eye."""

    build: Build
    run: Run | None


def fingerprints(version: ScenarioVersion, bugs: Iterable[Bug]) -> dict[int, str]:
    document, workers = load_document(version, workers=()), worker_digests(version)
    return {bug.pk: fingerprint(document, bug.key, workers) for bug in bugs}


def lock_bugs(which: Q) -> list[Bug]:
    """Whoever adds evidence or changes a scenario takes these locks first, so neither misses the other."""
    return list(Bug.objects.select_for_update(no_key=True).filter(which).order_by("pk"))


def observations(bug: Bug) -> list[Observation]:
    """The last word of each scenario on each build, earliest build first."""
    outcomes = Outcome.objects.filter(bug=bug).exclude(verdict=Verdict.NOT_VERIFIED)
    withdrawn = _withdrawn_fingerprints(bug, outcomes)
    columns = ("run__build__position", "run__judged", "run__scenario", "run", "verdict")
    latest: dict[tuple[int, int], Observation] = {}
    for *row, is_before, judged_by in outcomes.order_by("run__judged").values_list(
        *columns, "run__expect_fail", "fingerprint"
    ):
        seen = Observation(*row)
        place = seen.position, seen.scenario
        if not is_before and (seen.scenario, judged_by) not in withdrawn:
            latest[place] = seen
        elif is_before and place in latest and latest[place].verdict == seen.verdict == Verdict.FAILED:
            del latest[place]  # It has been sent again as an old build. A "before" itself says nothing.
    return sorted(latest.values())


def _withdrawn_fingerprints(bug: Bug, outcomes: QuerySet[Outcome]) -> set[tuple[int, str]]:
    """What scenarios once expected of the bug and no longer do, unless the bug was signed off by it."""
    earlier = outcomes.exclude(run__version__number=F("run__scenario__version_number"))
    withdrawn = set(earlier.values_list("run__scenario", "fingerprint").distinct())
    if not withdrawn:
        return withdrawn
    for scenario in Scenario.objects.filter(pk__in={scenario for scenario, _ in withdrawn}):
        withdrawn.discard((scenario.pk, fingerprints(scenario.current_version(), [bug])[bug.pk]))
    last = ruling(signoffs_of(bug))
    if last and last.scenario_id:
        withdrawn.discard((last.scenario_id, last.fingerprint))
    return withdrawn


def signoffs_of(bug: Bug) -> list[SignOff]:
    return list(bug.signoffs.select_related("build").order_by("pk"))


def ruling(signoffs: Sequence[SignOff]) -> SignOff | None:
    """The sign-off on the latest build. A stale one gives way to any that was made after it.

    One on a build that is known to be old gives way to any other.
    """
    signoffs = [each for each in signoffs if not each.old_build] or signoffs
    standing = [each for each in signoffs if not each.stale or each is signoffs[-1]]
    return max(standing, key=lambda each: (each.build.position, each.pk), default=None)


def regression(bug: Bug, signoff: SignOff) -> Observation | None:
    """The first failure on a build later than a sign-off's."""
    later = (each for each in observations(bug) if each.position > signoff.build.position)
    return next((each for each in later if each.verdict == Verdict.FAILED), None)


def regression_start(bug: Bug, signoffs: Sequence[SignOff] | None = None) -> Regression | None:
    """The first build to fail after the bug was last verified, whatever has been signed off as failed since."""
    signoffs = signoffs_of(bug) if signoffs is None else signoffs
    verified = ruling([each for each in signoffs if each.verdict == Decision.VERIFIED])
    if verified is None:
        return None
    found = []
    if seen := regression(bug, verified):
        run = Run.objects.select_related("build").defer("details").get(pk=seen.run)
        found.append(Regression(run.build, run))
    for each in signoffs:
        if each.verdict == Decision.FAILED and not each.old_build and each.build.position > verified.build.position:
            found.append(Regression(each.build, each.run))
    return min(found, key=lambda each: each.build.position, default=None)


def _verification(bug: Bug) -> str:
    signoffs = signoffs_of(bug)
    if not (last := ruling(signoffs)):
        return "unverified"
    if last.verdict == Decision.VERIFIED:
        regressed = bool(regression(bug, last))
    else:
        verified = (each for each in signoffs if each.verdict == Decision.VERIFIED)
        regressed = any(each.build.position < last.build.position for each in verified)
    return "regressed" if regressed else "stale" if last.stale else last.verdict


def refresh_bugs(bugs: Sequence[Bug], actor: Actor | None) -> None:
    """The caller holds their locks. With no `actor`, the timeline is the caller's to write."""
    for bug in bugs:
        old, bug.verification = bug.verification, _verification(bug)
        if bug.verification != old:
            bug.save(update_fields=["verification"])
            if actor:
                log_event(bug, actor, "changed", field="verification", old=old, new=bug.verification)
    note_changes(bugs)


@transaction.atomic
def refresh_scenario(scenario: Scenario) -> None:
    """Turn sign-offs stale, or current again, after a scenario was saved."""
    signoffs = SignOff.objects.filter(scenario=scenario)
    bugs = lock_bugs(Q(key__in=scenario.links.values("bug")) | Q(pk__in=signoffs.values("bug")))
    # Another scenario's sign-off is concerned too, if a run of this one has regressed the bug.
    bugs = [bug for bug in bugs if bug.verification != Bug.Verification.UNVERIFIED]
    if not bugs:
        return
    version = scenario.current_version()
    for key, current in fingerprints(version, bugs).items():
        signoffs.filter(bug=key).update(stale=~Q(fingerprint=current))
    refresh_bugs(bugs, Actor(version.author, Via(version.via)))
