"""What other pages show of runs and sign-offs."""

from django.db.models import Prefetch, QuerySet

from scenarios.bugs.models import Bug
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.models.runs import Build, Run, Screenshot, SignOff
from scenarios.runs.overview.bug_branches import VerificationOverview, verification_overview
from scenarios.verification.results import Verdict


def verification_panel(bug: Bug, has_scenarios: bool) -> dict[str, object]:
    """For `runs/_bug_panel.html`."""
    verification = verification_overview(bug, has_scenarios=has_scenarios)
    context: dict[str, object] = {"verification": verification, "sign_off_url": _sign_off_url(bug, verification)}
    if verification.has_signoffs:
        context |= signoff_list(bug.signoffs.all())
    return context


def _sign_off_url(bug: Bug, verification: VerificationOverview) -> str:
    """Where to sign off, if all its scenarios pass and that is the next thing to do."""
    if bug.verification == Bug.Verification.VERIFIED:
        return ""
    if verification.regression and verification.regression.mended:
        return "#verification"  # One click there signs off the run that mended it.
    runs = []
    for _, outcome in verification.latest:
        if outcome is None or outcome.verdict != Verdict.PASSED or outcome.run.expect_fail or outcome.run.flaky:
            return ""
        runs.append(outcome.run)
    if not runs:
        return ""
    if len(runs) == 1:
        return f"{runs[0].get_absolute_url()}#sign-off"
    return "#verification"  # The verification panel offers the choice.


def signoff_list(signoffs: QuerySet[SignOff], name_bugs: bool = False) -> dict[str, object]:
    """For `runs/_signoffs.html`."""
    images = Prefetch("screenshots", Screenshot.objects.defer("data").order_by("pk"))
    rows = signoffs.select_related("bug", "build", "scenario", "run__suite")
    rows = rows.defer("run__details", "run__suite__scenarios").prefetch_related(images).order_by("-pk")
    return {"signoffs": rows, "name_bugs": name_bugs}


def recent_builds() -> list[str]:
    """For `runs/_builds.html`."""
    return list(Build.objects.order_by("-position").values_list("name", flat=True)[:20])


def recent_runs(scenario: Scenario) -> QuerySet[Run]:
    """For `runs/_scenario_panel.html`."""
    latest = scenario.runs.order_by("-pk").values("pk")[:50]  # So that a long history is not sorted.
    return Run.objects.filter(pk__in=latest).select_related("build").defer("details").order_by("-judged")[:5]
