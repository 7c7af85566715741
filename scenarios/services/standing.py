"""Whether each bug's verification still stands. Nothing else writes `Bug.verification`."""

from collections.abc import Iterable, Sequence
from datetime import datetime
from functools import cache
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from scenarios.formatters.commands import ALL
from scenarios.models import Bug, Scenario, ScenarioVersion
from scenarios.models.runs import Decision, Outcome, SignOff
from scenarios.services.actor import Actor, Via
from scenarios.services.outbox import note_changes
from scenarios.services.snapshots import load_document, worker_rows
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


def fingerprints(version: ScenarioVersion, bugs: Iterable[Bug]) -> dict[int, str]:
    document = load_document(version, workers=())

    @cache
    def workers(target: str) -> list[tuple[str, str]]:
        rows = worker_rows(version) if target == ALL else worker_rows(version).filter(name=target)
        return list(rows.values_list("name", "digest"))

    return {bug.pk: fingerprint(document, bug.key, workers) for bug in bugs}


def lock_bugs(which: Q) -> list[Bug]:
    """Whoever adds evidence or changes a scenario takes these locks first, so neither misses the other."""
    return list(Bug.objects.select_for_update(no_key=True).filter(which).order_by("pk"))


def observations(bug: Bug) -> list[Observation]:
    """The last word of each scenario on each build, earliest build first. A "before" says nothing."""
    outcomes = Outcome.objects.filter(bug=bug, run__expect_fail=False).exclude(verdict=Verdict.NOT_VERIFIED)
    rows = outcomes.values_list("run__build__position", "run__judged", "run__scenario", "run", "verdict")
    return sorted({(each.position, each.scenario): each for each in sorted(map(Observation._make, rows))}.values())


def signoffs_of(bug: Bug) -> list[SignOff]:
    return list(bug.signoffs.select_related("build").order_by("pk"))


def ruling(signoffs: Sequence[SignOff]) -> SignOff | None:
    """The sign-off on the latest build. A stale one gives way to any that was made after it."""
    standing = [each for each in signoffs if not each.stale or each is signoffs[-1]]
    return max(standing, key=lambda each: (each.build.position, each.pk), default=None)


def regression(bug: Bug, signoff: SignOff) -> Observation | None:
    """The first failure on a build later than a sign-off's."""
    later = (each for each in observations(bug) if each.position > signoff.build.position)
    return next((each for each in later if each.verdict == Verdict.FAILED), None)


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
    signed = set(signoffs.values_list("bug", flat=True))
    if not signed:
        return
    version = scenario.current_version()
    bugs = [bug for bug in bugs if bug.pk in signed]
    for key, current in fingerprints(version, bugs).items():
        signoffs.filter(bug=key).update(stale=~Q(fingerprint=current))
    refresh_bugs(bugs, Actor(version.author, Via(version.via)))
