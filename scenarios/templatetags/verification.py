"""Verdicts and evidence in templates."""

from collections.abc import Sequence
from functools import lru_cache

from django import template
from django.db.models import Prefetch, QuerySet
from django.utils.html import format_html

from scenarios.cluster import Check, Document
from scenarios.formatters.commands import View, find_command
from scenarios.git.provenance import SHORT_ID
from scenarios.gitea.config import current_config
from scenarios.models import Bug, Scenario
from scenarios.models.runs import Build, Outcome, Run, Screenshot, SignOff, Suite
from scenarios.readers.session import commands_of
from scenarios.records import reproduction
from scenarios.records.fields import Values
from scenarios.services.evidence import regressing_run
from scenarios.services.overview import bug_branches
from scenarios.services.overview.origins import source_of
from scenarios.services.standing import signoffs_of
from scenarios.templatetags.site import icon
from scenarios.verification.judge import view_of
from scenarios.verification.results import Result, Verdict

register = template.Library()

_LOOKS = {
    **dict.fromkeys(("passed", "verified", "absent"), ("ok", "check")),
    **dict.fromkeys(("failed", "regressed", "present", "crashed"), ("bad", "cross")),
    "not verified": ("warn", "alert"),
    **dict.fromkeys(("stale", "known open"), ("warn", "clock")),
    **dict.fromkeys(("passing", "proven"), ("ok", "check")),
    "failing": ("bad", "cross"),
    "error": ("bad", "alert"),
    **dict.fromkeys(("incomplete", "gone"), ("warn", "alert")),
    "skipped": ("warn", "arrow"),
    "flaky": ("warn", "sync"),
    "outdated": ("", "clock"),
    "withdrawn": ("", "cross"),
}


@register.filter
def tone(verdict: str) -> str:
    return _LOOKS.get(verdict, ("", ""))[0]


@register.filter
def verdict(word: str) -> str:
    return _chip(word)


@register.filter
def sign(word: str) -> str:
    """A verdict's icon alone."""
    return icon(_LOOKS.get(word, ("", "circle"))[1])


@lru_cache(maxsize=64)  # The Builds page has 500 of them.
def _chip(word: str) -> str:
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
def source(suite: Suite | None) -> str:
    return source_of(suite)


@register.filter
def short_id(commit: str) -> str:
    return commit[:SHORT_ID]


@register.simple_tag
def gitea_page(*parts: object) -> str:
    """The address of a page of the repository, or nothing where Gitea is not set up."""
    config = current_config()
    return config.page_url("".join(map(str, parts))) if config else ""


@register.filter
def has_capture(values: Values) -> bool:
    return reproduction.has_capture(values or {})


@register.inclusion_tag("verification/_signoffs.html")
def signoff_list(signoffs: QuerySet[SignOff], name_bugs: bool = False) -> dict[str, object]:
    images = Prefetch("screenshots", Screenshot.objects.defer("data").order_by("pk"))
    rows = signoffs.select_related("bug", "build", "scenario", "run__suite")
    rows = rows.defer("run__details", "run__suite__scenarios").prefetch_related(images).order_by("-pk")
    return {"signoffs": rows, "name_bugs": name_bugs}


@register.simple_tag
def recent_builds() -> list[str]:
    return list(Build.objects.order_by("-position").values_list("name", flat=True)[:20])


@register.simple_tag
def recent_runs(scenario: Scenario) -> QuerySet[Run]:
    latest = scenario.runs.order_by("-pk").values("pk")[:50]  # So that a long history is not sorted.
    return Run.objects.filter(pk__in=latest).select_related("build").defer("details").order_by("-judged")[:5]


@register.simple_tag
def latest_outcomes(bug: Bug) -> list[tuple[Scenario, Outcome | None]]:
    """Each scenario of the bug, with what it said on the latest build that it judged."""
    return bug_branches.latest_outcomes(bug)


@register.simple_tag
def regression_of(bug: Bug) -> Run | None:
    return regressing_run(bug, signoffs_of(bug)) if bug.verification == "regressed" else None


@register.simple_tag
def evidence_for(bug: Bug, has_scenarios: object = True) -> bug_branches.BugEvidence:
    return bug_branches.evidence_for(bug, has_scenarios=has_scenarios is not False)
