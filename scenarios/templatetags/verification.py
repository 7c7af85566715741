"""Verdicts and evidence in templates."""

import shlex
from functools import lru_cache

from django import template
from django.http import QueryDict

from scenarios.cluster import Document, Match
from scenarios.formatters.commands import View, find_command
from scenarios.git.provenance import SHORT_ID
from scenarios.gitea.config import current_config
from scenarios.readers.capture.ending import ECHO_EXIT, ECHO_EXIT_IN_FISH
from scenarios.readers.capture.parts import LEAVING
from scenarios.readers.session import commands_of
from scenarios.records import reproduction
from scenarios.records.fields import Values
from scenarios.runs.models.runs import Run, Suite
from scenarios.runs.overview.origins import source_of
from scenarios.runs.views.steps.page import link_to_step
from scenarios.templatetags._inline import inline
from scenarios.templatetags.site import icon
from scenarios.verification.completeness import beyond_a_paste
from scenarios.verification.kinds.view import view_of
from scenarios.verification.results import Result, Verdict

register = template.Library()

# The tone and the icon of each word.
_LOOKS = {
    "passed": ("ok", "check"),
    "success": ("ok", "check"),
    "pending": ("warn", "clock"),
    "failure": ("bad", "cross"),
    "passing": ("ok", "check"),
    "verified": ("ok", "check"),
    "proven": ("ok", "check"),
    "absent": ("ok", "check"),
    "failed": ("bad", "cross"),
    "failing": ("bad", "cross"),
    "regressed": ("bad", "cross"),
    "present": ("bad", "cross"),
    "crashed": ("bad", "cross"),
    "error": ("bad", "alert"),
    "not verified": ("warn", "alert"),
    "incomplete": ("warn", "alert"),
    "gone": ("warn", "alert"),
    "stale": ("warn", "clock"),
    "known open": ("warn", "clock"),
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
    """Draw a verdict's icon alone."""
    return icon(_LOOKS.get(word, ("", "circle"))[1])


@lru_cache(maxsize=64)  # The Builds page has 500 of them.
def _chip(word: str) -> str:
    tone, name = _LOOKS.get(word, ("", "circle"))
    return inline("verdict_chip", tone=tone, icon_name=name, word=word)


@register.inclusion_tag("runs/_commands.html")
def commands_of_scenario(document: Document) -> dict[str, object]:
    commands = [(check.units, view_of(check)) for check in document.checks]
    commands += [(step.units, find_command(step.run)) for step in document.steps if step.match]
    views = [(units, command.view) for units, command in commands if command]
    typed = commands_of(document)
    if not typed or typed[-1] not in LEAVING:
        typed.append("quit")
    takes_any_cluster = not document.steps and all(check.match is Match.FORMAT for check in document.checks)
    return {
        "types_anything": bool(commands_of(document)) or document.is_crash_test,
        "slug": document.slug,
        "beyond_a_paste": beyond_a_paste(document),
        "repeat": document.repeat,
        "can_be_run": not document.is_still,
        "args": shlex.join(document.args),
        "files": [each.name for each in document.files],
        "needs_cluster": bool(document.cluster.definitions) and not takes_any_cluster,
        "commands": "".join(f"{command}\n" for command in [*typed, ECHO_EXIT]),
        "echo_in_fish": ECHO_EXIT_IN_FISH,
        "needs_log": any(view is View.TRACE for _, view in views),
        "modes": sorted({units for units, view in views if view is not View.TRACE}),
    }


@register.filter
def run_label(run: Run | Result) -> str:
    """Label a run by its verdict. A run that passes only because its failure is known open is not shown as a pass."""
    if run.known_open and run.verdict == Verdict.PASSED:
        return "known open"
    return run.verdict


@register.filter
def source(suite: Suite | None) -> str:
    return source_of(suite)


@register.filter
def step_link(number: int | None) -> str:
    """Write what follows a run's address to lead to one of its steps."""
    return link_to_step(number, QueryDict()) if number else ""


@register.filter
def short_id(commit: str) -> str:
    return commit[:SHORT_ID]


@register.simple_tag
def gitea_page(*parts: object) -> str:
    """The address of a page of the repository, or nothing where Gitea is not set up."""
    config = current_config()
    if config is None:
        return ""
    return config.page_url("".join(map(str, parts)))


@register.filter
def has_capture(values: Values) -> bool:
    return reproduction.has_capture(values or {})
