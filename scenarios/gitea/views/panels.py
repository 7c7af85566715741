"""What other pages show of Gitea. All of it comes from the database."""

from collections.abc import Sequence
from typing import Any

from django.http import HttpRequest
from django.utils.functional import SimpleLazyObject

from scenarios.bugs.models import Bug
from scenarios.core.branches import MAIN
from scenarios.gitea import plan
from scenarios.gitea.config import current_config
from scenarios.gitea.issues.panel import panel_of
from scenarios.gitea.models.issues import Issue, Tracker
from scenarios.gitea.tracker import count_failures
from scenarios.library.models.scenarios import Scenario
from scenarios.runs.history.graph import name_of


def site_context(request: HttpRequest) -> dict[str, Any]:
    """Return the context for every page, in which `gitea` has the settings and how the sync stands, or is None without
    Gitea.

    The tracker costs one query on a page that shows it, however many rows ask, and none on any other.
    """
    config = current_config()
    if config is None:
        return {"gitea": None}
    return {"gitea": {"config": config, "tracker": SimpleLazyObject(Tracker.current)}}


def bug_context(request: HttpRequest, bug: Bug) -> dict[str, Any]:
    """Return the context for `gitea/_bug_panel.html`."""
    context = site_context(request)
    if context["gitea"]:
        context["sync"] = bug_sync(bug, context["gitea"]["tracker"])
        if link := context["sync"]["link"]:
            bug.issue_link = link  # For the rest of the page.
    return context


def bug_sync(bug: Bug, tracker: Tracker) -> dict[str, Any]:
    return vars(panel_of(bug, tracker))


def scenario_issues(scenario: Scenario) -> dict[str, Any]:
    """Return the context for `gitea/_scenario_panel.html`."""
    return {
        "own": Issue.objects.filter(scenario_links__scenario=scenario).order_by("pk"),
        "bugs": scenario.bugs.exclude(gitea_issue=None).select_related("issue_link__issue").order_by("pk"),
    }


def attention() -> dict[str, int]:
    """Return the context for `gitea/_attention.html`."""
    if current_config() is None:
        return {}
    return {"to_settle": links_to_settle(), "failed": count_failures()}


def links_to_settle() -> int:
    return len(plan.to_settle())


def with_file_urls(files: Sequence[tuple[str, str]]) -> list[tuple[str, str, str]]:
    """List each path and note of a record, with the file's address on the main line, if it can have one."""
    config = current_config()
    if config is None or not files:
        return [(path, note, "") for path, note in files]
    branch = name_of(MAIN)
    return [(path, note, config.file_url(path, branch)) for path, note in files]
