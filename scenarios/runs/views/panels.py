"""What other pages show of runs and sign-offs."""

from django.db.models import Prefetch, QuerySet

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.models.runs import Build, Run, SignOff


def signoff_list(signoffs: QuerySet[SignOff], name_bugs: bool = False) -> dict[str, object]:
    """Return the context for `runs/_signoffs.html`."""
    images = Prefetch("screenshots", BugAttachment.objects.defer("data").order_by("pk"))
    rows = signoffs.select_related("bug", "build", "scenario", "run__suite")
    rows = rows.defer("run__details", "run__suite__scenarios").prefetch_related(images).order_by("-pk")
    return {"signoffs": rows, "name_bugs": name_bugs}


def recent_builds() -> list[str]:
    """List the latest builds' names, for `runs/_builds.html`."""
    return list(Build.objects.order_by("-position").values_list("name", flat=True)[:20])


def recent_runs(scenario: Scenario) -> QuerySet[Run]:
    """List a scenario's latest runs, for `runs/_scenario_panel.html`."""
    latest = scenario.runs.order_by("-pk").values("pk")[:50]  # So that a long history is not sorted.
    runs = Run.objects.filter(pk__in=latest).select_related("build", "suite")
    return runs.defer("details", "suite__scenarios").order_by("-judged")[:5]
