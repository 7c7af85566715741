"""Which runs show that a scenario catches its bug. A bug's evidence and a sign-off both go by this."""

from django.db.models import Q

from scenarios.bugs.models import Bug
from scenarios.core.branches import main_names
from scenarios.runs.models.runs import Run, RunQuerySet
from scenarios.verification.kinds import health
from scenarios.verification.results import Result, Verdict

_FAILURES_READ = 10


def catch_among(runs: RunQuerySet, bug: Bug, fingerprint: str) -> Run | None:
    """Find the newest run that caught a bug with these expectations, on the main line or as the bug's "before"."""
    on_main = Q(suite=None) | Q(suite__pr=0, suite__is_trial=False, suite__branch__in=["", *main_names()])
    is_replaced = Q(build__commit="", counts=False)
    failures = runs.filter(
        Q(expect_fail=True) | (on_main & ~is_replaced),
        flaky=False,
        withdrawn=False,
        outcomes__bug=bug,
        outcomes__verdict=Verdict.FAILED,
        outcomes__fingerprint=fingerprint,
    )
    return next((run for run in failures.order_by("-pk")[:_FAILURES_READ] if _is_own_failure(run.result, bug)), None)


def _is_own_failure(result: Result, bug: Bug) -> bool:
    """Say whether a failure is this bug's own.

    A time-out or someone else's crash proves nothing, but a difference that was seen before a crash does.
    """
    crash = result.crash
    if crash is None:
        return True
    if crash.kind in ("time-out", "flood"):
        return False
    for check in result.checks:
        verdicts = {name.casefold(): verdict for name, verdict in check.bugs.items()}
        if check.match != health.KIND and verdicts.get(bug.key) is Verdict.FAILED:
            return True
    if crash.bugs:
        return bug.key in map(str.casefold, crash.bugs)
    if crash.signature:
        return bug.crashes.filter(signature=crash.signature).exists()
    # Nothing tells one such crash from another. As in a proof, it is the bug's if it ends one of the bug's own steps.
    verdicts = {name.casefold(): verdict for name, verdict in result.bugs.items()}
    return result.crash_test or (bool(crash.step) and verdicts.get(bug.key) is Verdict.FAILED)
