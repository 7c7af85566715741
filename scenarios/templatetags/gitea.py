"""Issues on other pages. All of it comes from the database."""

from collections.abc import Sequence
from typing import Any

from django import template
from django.conf import settings
from django.template import Context

from scenarios.gitea.config import Config, current_config
from scenarios.gitea.decision import Move, status_for
from scenarios.models import Bug, Scenario
from scenarios.models.gitea import Issue, IssueLink, OutboxEntry, Tracker
from scenarios.models.history import MAIN
from scenarios.services import gitea_plan
from scenarios.services.history.graph import name_of

register = template.Library()


@register.simple_tag(takes_context=True)
def gitea_site(context: Context) -> dict[str, Any] | None:
    """The settings and how the sync stands, or None without Gitea. One query a page, however many rows ask."""
    known = vars(context["request"])
    if "gitea_site" not in known:
        config = current_config()
        known["gitea_site"] = {"config": config, "tracker": Tracker.current()} if config else None
    return known["gitea_site"]  # type: ignore[no-any-return]


@register.simple_tag
def bug_sync(bug: Bug, tracker: Tracker) -> dict[str, Any]:
    link = gitea_plan.links().filter(bug=bug).first()
    entry = OutboxEntry.objects.filter(bug=bug).order_by("kind").first()
    request = entry if entry and entry.kind == OutboxEntry.Kind.CREATE and not link else None
    steps = gitea_plan.plan_for(link).steps if link and entry else []
    unread = link is not None and link.issue.state == Issue.State.UNREAD
    drivers = Bug.objects.filter(issue_link__drives=True)
    error = entry.error if entry else ""
    return {
        "link": link,
        "driver": drivers.filter(issue_link__issue=link.issue).first() if link and not link.drives else None,
        "request": request,
        "steps": steps,
        "error": error,
        "under_way": bool(request or unread or (steps and tracker.accepted_at)) and not (error or tracker.error),
    }


@register.simple_tag
def scenario_issues(scenario: Scenario) -> dict[str, Any]:
    return {
        "own": Issue.objects.filter(scenario_links__scenario=scenario).order_by("pk"),
        "bugs": scenario.bugs.exclude(gitea_issue=None).select_related("issue_link__issue").order_by("pk"),
    }


@register.simple_tag
def links_to_settle() -> int:
    return len(gitea_plan.to_settle())


@register.simple_tag
def gitea_sign_in() -> bool:
    return bool(settings.SOCIALACCOUNT_PROVIDERS)


@register.filter
def issue_url(config: Config, issue: Issue) -> str:
    return config.issue_url(issue.number)


@register.simple_tag
def with_file_urls(files: Sequence[tuple[str, str]]) -> list[tuple[str, str, str]]:
    """Each path and note of a record, with the file's address on the main line, if it can have one."""
    config = current_config()
    if config is None or not files:
        return [(path, note, "") for path, note in files]
    branch = name_of(MAIN)
    return [(path, note, config.file_url(path, branch)) for path, note in files]


@register.filter
def in_conflict(link: IssueLink) -> bool:
    return gitea_plan.move_for(link) == Move.CONFLICT


@register.filter
def status_meant(issue: Issue) -> str:
    return status_for(issue.state, issue.labels)
