"""Verdicts and evidence in templates."""

from collections.abc import Sequence

from django import template
from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from django.utils.html import format_html

from scenarios.cluster import Check, Document
from scenarios.formatters.commands import View, find_command
from scenarios.models import Bug, Scenario
from scenarios.models.runs import Build, Outcome, Run, Screenshot, SignOff
from scenarios.readers.session import commands_of
from scenarios.records import reproduction
from scenarios.records.fields import Values
from scenarios.services.evidence import regressing_run
from scenarios.services.standing import Regression, regression_start, signoffs_of
from scenarios.templatetags.site import icon
from scenarios.verification.judge import view_of
from scenarios.verification.results import Result, Verdict

register = template.Library()

_LOOKS = {
    **dict.fromkeys(("passed", "verified", "absent"), ("ok", "check")),
    **dict.fromkeys(("failed", "regressed", "present", "crashed"), ("bad", "cross")),
    "not verified": ("warn", "alert"),
    **dict.fromkeys(("stale", "known open"), ("warn", "clock")),
    "outdated": ("", "clock"),
}


@register.filter
def tone(verdict: str) -> str:
    return _LOOKS.get(verdict, ("", ""))[0]


@register.filter
def verdict(word: str) -> str:
    tone, name = _LOOKS.get(word, ("", "circle"))
    return format_html('<span class="chip {}">{}{}</span>', tone, icon(name), word)


@register.inclusion_tag("verification/_commands.html")
def commands_to_run(checks: Sequence[Check]) -> dict[str, object]:
    return commands_of_scenario(Document("", checks=tuple(checks)))


@register.inclusion_tag("verification/_commands.html")
def commands_of_scenario(document: Document) -> dict[str, object]:
    views = [(check.units, view) for check in document.checks if (view := view_of(check))]
    views += [(step.units, view) for step in document.steps if step.match and (view := find_command(step.run))]
    return {
        "slug": "" if document.is_still else document.slug,
        "args": document.args,
        "has_files": bool(document.files),
        "commands": "".join(f"{command}\n" for command in commands_of(document)),
        "needs_log": any(view.view is View.TRACE for _, view in views),
        "modes": sorted({units for units, view in views if view.view is not View.TRACE}),
    }


@register.filter
def run_word(run: Run | Result) -> str:
    """A run that passes only because its failure is known open is not shown as a pass."""
    return "known open" if run.known_open and run.verdict == Verdict.PASSED else run.verdict


@register.filter
def has_capture(values: Values) -> bool:
    return reproduction.has_capture(values or {})


@register.inclusion_tag("verification/_signoffs.html")
def signoff_list(signoffs: QuerySet[SignOff], name_bugs: bool = False) -> dict[str, object]:
    images = Prefetch("screenshots", Screenshot.objects.defer("data").order_by("pk"))
    rows = signoffs.select_related("bug", "build", "scenario").prefetch_related(images).order_by("-pk")
    return {"signoffs": rows, "name_bugs": name_bugs}


@register.simple_tag
def recent_builds() -> list[str]:
    return list(Build.objects.order_by("-position").values_list("name", flat=True)[:20])


@register.simple_tag
def recent_runs(scenario: Scenario) -> QuerySet[Run]:
    return scenario.runs.select_related("build").defer("details").order_by("-judged")[:5]


@register.simple_tag
def latest_outcomes(bug: Bug) -> list[tuple[Scenario, Outcome | None]]:
    """Each scenario of the bug, with what it said on the latest build that it judged."""
    outcomes = Outcome.objects.filter(bug=bug, run__scenario=OuterRef("pk"))
    newest = outcomes.order_by("run__expect_fail", "-run__build__position", "-run__judged").values("pk")[:1]
    scenarios = list(bug.scenarios.filter(archived=False).annotate(newest=Subquery(newest)).order_by("slug"))
    keys = [scenario.newest for scenario in scenarios if scenario.newest]
    latest = Outcome.objects.select_related("run__build").defer("run__details").in_bulk(keys)
    return [(scenario, latest.get(scenario.newest)) for scenario in scenarios]


@register.simple_tag
def regression_of(bug: Bug) -> Run | None:
    return regressing_run(bug, signoffs_of(bug)) if bug.verification == "regressed" else None


@register.simple_tag
def regression_start_of(bug: Bug) -> Regression | None:
    return regression_start(bug) if bug.verification == "regressed" else None
