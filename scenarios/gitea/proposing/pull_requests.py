"""Opening or updating a scenario's pull request while someone waits, and noticing when it is merged."""

from django.conf import settings

from scenarios.cluster import Document
from scenarios.core.actor import Actor
from scenarios.core.addresses import absolute_url
from scenarios.errors import RefusedError, StaleError
from scenarios.gitea import texts
from scenarios.gitea.client import PAGE_SIZE, Client
from scenarios.gitea.config import require_config
from scenarios.gitea.errors import Cause, GiteaError, if_allowed
from scenarios.gitea.poll import require_same_repository
from scenarios.gitea.proposing.client import CodeClient, Tree
from scenarios.gitea.proposing.files import Changes, ScenarioFolders
from scenarios.library.models.pull_requests import ScenarioPull
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.scenario_sync import taking
from scenarios.library.scenario_sync.digests import fill_digests
from scenarios.library.scenario_sync.merging import Side, merge_documents
from scenarios.library.snapshots import load_document
from scenarios.library.stored_steps import with_contents

State = ScenarioPull.State


def propose(version: ScenarioVersion, actor: Actor) -> ScenarioPull:
    """Put the version into its scenario's open pull request, or into a new one. Repeating it adds nothing."""
    actor.require_person("propose a scenario")
    scenario = version.scenario
    if scenario.archived:
        raise RefusedError("this scenario is archived; bring it back first")
    if version.number != scenario.version_number:
        raise StaleError(f"the scenario has changed meanwhile; look at version {scenario.version_number} first")
    try:
        with CodeClient(require_config()) as client:
            return _propose(client, version, actor)
    except GiteaError as error:
        if error.cause != Cause.SCOPE:
            raise
        raise RefusedError("proposing needs a Gitea token with the write:repository scope; ask an admin") from None


def _propose(client: CodeClient, version: ScenarioVersion, actor: Actor) -> ScenarioPull:
    scenario = version.scenario
    repository_id, default_branch = client.id_and_default_branch()
    require_same_repository(repository_id)
    main = settings.MAIN_BRANCH or default_branch
    earlier = ScenarioPull.objects.filter(scenario=scenario).first()
    if earlier:
        _read_state(client, earlier)
    branch = _branch_for(scenario, earlier)

    tree, onto = client.tree_of(branch), branch
    if tree is None:
        tree, onto = client.tree_of(main), main
    if tree is None:
        raise RefusedError(f"the repository has no branch {main} to propose it to")
    changes = _changes(client, tree, version, earlier)
    if changes:
        client.commit(tree, changes, texts.commit_message(scenario.slug, actor.name), onto=onto, branch=branch)
    elif onto == main:
        raise RefusedError(f"the branch {main} already has it as it is here, so there is nothing to propose")

    if earlier and earlier.state == State.OPEN:
        number = earlier.number
    else:
        url = absolute_url(scenario.get_absolute_url())
        title, body = texts.scenario_pull(scenario.slug, version.title, version.bug_ids, actor.name, url)
        number = client.open_pull(branch, main, title, body).number
    fields = {"number": number, "branch": branch, "version": version.number, "state": State.OPEN}
    return ScenarioPull.objects.update_or_create(scenario=scenario, defaults=fields)[0]


def _branch_for(scenario: Scenario, earlier: ScenarioPull | None) -> str:
    """Name the branch. An attempt that follows a crash gets the same name, and so carries on where that one ended."""
    if earlier is None:
        return f"xceweb/{scenario.slug}"
    if earlier.state == State.OPEN:
        return earlier.branch
    return f"xceweb/{scenario.slug}.{earlier.number}"


def _changes(client: CodeClient, tree: Tree, version: ScenarioVersion, earlier: ScenarioPull | None) -> Changes:
    """Work out the files to write. What has changed in git meanwhile, as by a reviewer, is kept."""
    scenario, folders = version.scenario, ScenarioFolders(client, tree)
    ours = with_contents(load_document(version))
    file = folders.find(scenario.slug)
    if file is None:
        return folders.changes_to_add(ours)
    base = _common_version(scenario, file.document, earlier)
    merged = merge_documents(load_document(base) if base else Document(scenario.slug), file.document, ours, Side.XCEWEB)
    if merged.conflicts:
        raise RefusedError(
            f"the file {file.path} was changed both in git and here ({'; '.join(merged.conflicts)}). "
            "Make the two agree on that, then propose it again"
        )
    return folders.changes_to_update(file, merged.document)


def _common_version(scenario: Scenario, in_git: Document, earlier: ScenarioPull | None) -> ScenarioVersion | None:
    """Return the latest version that git is known to have had."""
    fill_digests([scenario])
    known = [taking.last_taken(scenario), *taking.holders_of(scenario, in_git)]
    if earlier and earlier.state != State.CLOSED:
        known.append(scenario.versions.get(number=earlier.version))
    taken = [version for version in known if version and version.taken_at]
    return max(taken, key=lambda version: version.taken_at, default=None)


def follow_pulls(client: Client) -> None:
    """Note which pull requests were merged or closed. It takes one request, and none while none is open."""
    pulls = list(ScenarioPull.objects.filter(state=State.OPEN))
    if not pulls:
        return
    with if_allowed():
        still_open = {pull.number for pull in client.open_pulls(PAGE_SIZE)}
        for pull in pulls:
            if pull.number not in still_open:
                _read_state(client, pull)


def _read_state(client: Client, pull: ScenarioPull) -> None:
    remote = client.pull(pull.number)
    pull.state = remote.state if remote else State.CLOSED
    ScenarioPull.objects.filter(pk=pull.pk, number=pull.number).exclude(state=pull.state).update(state=pull.state)
