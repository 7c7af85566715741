"""Proposing a scenario to git."""

from django.http import HttpRequest
from ninja import Field, Router, Schema

from scenarios.core.api import PROBLEMS, actor_of
from scenarios.gitea.config import current_config
from scenarios.gitea.proposing.pull_requests import propose
from scenarios.library.api.editing import SeenVersion, version_of
from scenarios.library.models.pull_requests import ScenarioPull
from scenarios.library.scenario_sync.not_in_git import not_in_git
from scenarios.library.snapshots import get_scenario

router = Router()
_PATH = "/scenarios/{slug}/pull-request"


class ScenarioPullOut(Schema):
    waits_for_git: bool = Field(description="The current version is not on the main line, so CI does not run it.")
    number: int | None = Field(default=None, description="Of the latest pull request, if there has been one.")
    url: str | None = None
    state: ScenarioPull.State | None = None
    version: int | None = Field(default=None, description="The version of the scenario that the pull request has.")


@router.get(_PATH, response={200: ScenarioPullOut, **PROBLEMS}, url_name="scenario_pull")
def read_scenario_pull(request: HttpRequest, slug: str) -> ScenarioPullOut:
    """Read a scenario's pull request, as of the sync's last pass."""
    scenario, config = get_scenario(slug), current_config()
    answer = ScenarioPullOut(waits_for_git=not_in_git().filter(pk=scenario.pk).exists())
    if pull := ScenarioPull.objects.filter(scenario=scenario).first():
        answer.number, answer.state, answer.version = pull.number, ScenarioPull.State(pull.state), pull.version
        answer.url = config.pull_url(pull.number) if config else None
    return answer


@router.post(_PATH, response={200: ScenarioPullOut, **PROBLEMS}, url_name="scenario_pull")
def propose_scenario(request: HttpRequest, slug: str, seen: SeenVersion = None) -> ScenarioPullOut:
    """Open a pull request with the scenario and its files, or update the one that is open."""
    propose(version_of(slug, seen), actor_of(request))
    return read_scenario_pull(request, slug)
