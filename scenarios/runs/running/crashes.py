"""The signatures by which crashes name their bugs."""

from collections.abc import Sequence
from itertools import product

from django.db.models import F

from scenarios.bugs.models import Bug
from scenarios.bugs.store import drafts_of, take_known_crashes
from scenarios.cluster import Document
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.runs.models.runs import KnownCrash, Outcome
from scenarios.verification.kinds.health import SUBJECT
from scenarios.verification.results import Result, Verdict


def known_crashes(arriving: Sequence[Document] = ()) -> dict[str, list[str]]:
    """Map signatures to their bugs: those that bugs showed before their fixes, and those that the main line's or
    `arriving` scenarios declare.
    """
    pairs = list(KnownCrash.objects.order_by("pk").values_list("signature", "bug__public_id"))
    current = ScenarioVersion.objects.filter(number=F("scenario__version_number"), scenario__archived=False)
    current = current.filter(scenario__is_proposed=False)
    for bugs, signatures in current.filter(script__has_key="crashes").values_list("bug_ids", "script__crashes"):
        pairs += product(signatures, bugs)
    for document in arriving:
        pairs += product(document.crashes, document.bugs)
    known: dict[str, dict[str, str]] = {}
    for signature, bug in pairs:
        known.setdefault(signature, {}).setdefault(bug.casefold(), bug)
    return {signature: list(bugs.values()) for signature, bugs in known.items()}


def learn_crash(scenario: Scenario, result: Result, bugs: Sequence[Bug], expect_fail: bool) -> None:
    """Remember a run's crash as a bug's own.

    A crash is a bug's own if its crash test showed it before ever passing, or a run that is its "before" did. A crash
    test that has passed and then fails may have met any new crash, which must not be given the bug's name. The result
    is told whose crash it is.
    """
    crash = result.crash
    if crash is None or not crash.signature or crash.bugs or not (result.crash_test or expect_fail):
        return
    if any(other.bugs for other in result.other_crashes):
        return  # The scenario may be the test of that other crash.
    health = next(check for check in result.checks if check.command == SUBJECT and not check.step)
    blamed = {name.casefold() for name, verdict in health.bugs.items() if verdict is Verdict.FAILED}
    for bug in bugs:
        passes = Outcome.objects.filter(bug=bug, run__scenario=scenario, verdict=Verdict.PASSED)
        is_first_sight = not passes.exists() and not bug.crashes.exists()
        if bug.key in blamed and (expect_fail or is_first_sight):
            KnownCrash.objects.get_or_create(bug=bug, signature=crash.signature)
            take_known_crashes(drafts_of(Bug.objects.filter(pk=bug.pk)))
            crash.bugs.append(bug.public_id)
