"""Verdicts and evidence in templates."""

from collections.abc import Sequence

from django import template
from django.db.models import OuterRef, Prefetch, QuerySet, Subquery
from django.utils.html import format_html

from scenarios.cluster import Check
from scenarios.models import Bug, Scenario
from scenarios.models.runs import Build, Outcome, Run, Screenshot, SignOff
from scenarios.services.evidence import regressing_run
from scenarios.services.standing import signoffs_of
from scenarios.templatetags.site import icon
from scenarios.verification.judge import repl_commands, view_of

register = template.Library()

_LOOKS = {
    **dict.fromkeys(("passed", "verified", "absent"), ("ok", "check")),
    **dict.fromkeys(("failed", "regressed", "present"), ("bad", "cross")),
    "not verified": ("warn", "alert"),
    "stale": ("warn", "clock"),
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
    views = [(check, view) for check in checks if (view := view_of(check))]
    return {
        "commands": "".join(f"{command}\n" for command in repl_commands(checks)),
        "needs_log": any(view.view == "trace" for _, view in views),
        "modes": sorted({check.units for check, view in views if view.view != "trace"}),
    }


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
