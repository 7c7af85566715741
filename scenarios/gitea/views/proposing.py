"""Propose to git, and the notice on a scenario's pages that offers it."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_POST

from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, actor_of
from scenarios.errors import InputError, RefusedError
from scenarios.gitea.config import current_config
from scenarios.gitea.proposing import pull_requests
from scenarios.library.models.pull_requests import ScenarioPull
from scenarios.library.models.scenarios import Scenario
from scenarios.library.scenario_sync.not_in_git import not_in_git
from scenarios.library.snapshots import get_scenario, get_version


def git_notice(scenario: Scenario) -> dict[str, Any] | None:
    """Return what `gitea/_propose.html` shows, or None if git has the scenario, or no CI is known to read git."""
    config = current_config()
    if not not_in_git().filter(pk=scenario.pk).exists():
        return None
    if config is None:
        return {"pull": None} if Scenario.objects.exclude(sent_commit="").exists() else None
    pull = ScenarioPull.objects.filter(scenario=scenario).exclude(state=ScenarioPull.State.MERGED).first()
    return {
        "pull": pull,
        "url": pull and config.pull_url(pull.number),
        "can_propose": not (pull and pull.state == ScenarioPull.State.OPEN and pull.version == scenario.version_number),
    }


@editor_view
@require_POST
def propose(request: Request, slug: str) -> HttpResponse:
    scenario = get_scenario(slug)
    try:
        pull = pull_requests.propose(get_version(scenario, request.POST.get("seen")), actor_of(request))
    except (InputError, RefusedError) as error:
        messages.error(request, f"{error.sentence.removesuffix('.')}.")
    else:
        messages.success(request, f"Pull request #{pull.number} has version {pull.version}.")
    return redirect(scenario)
