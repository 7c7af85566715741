"""One Gitea for the session, under a sub-path, and a new repository for each test."""

import pytest

from scenarios.bugs.editing import create_bug
from scenarios.gitea.config import require_config
from scenarios.gitea.tracker import sync_soon
from scenarios.ops.worker import run_if_due
from tests.support.gitea import find_gitea, running_gitea
from tests.support.gitea_relay import Relay


@pytest.fixture(scope="session")
def gitea_server():
    """Its `bot` is the account that xceweb uses, and `bot_token` has only the write:issue scope.

    Its `code_token` has write:repository too.
    """
    if not find_gitea():
        pytest.skip("gitea is not on PATH, and GITEA_BIN is not set")
    with running_gitea("/git") as server:
        server.bot = server.new_user("bot")
        server.bot_token = server.new_token(server.bot, "write:issue")
        server.code_token = server.new_token(server.bot, "write:issue", "write:repository")
        yield server


@pytest.fixture
def repository(gitea_server, settings, db):
    """A repository that this process is configured for."""
    repository = gitea_server.new_repository()
    repository.grant(gitea_server.bot, "write")
    settings.GITEA_URL, settings.GITEA_REPO = gitea_server.url, repository.full_name
    settings.GITEA_TOKEN = gitea_server.bot_token
    return repository


@pytest.fixture
def relay(repository, settings):
    with Relay(repository.server) as relay:
        settings.GITEA_URL = relay.url
        yield relay


@pytest.fixture
def gitea_site(site, repository, relay):
    """An installation of its own that reaches the repository through the relay."""
    site.install()
    site.env |= {
        "XCEWEB_GITEA_URL": relay.url,
        "XCEWEB_GITEA_REPO": repository.full_name,
        "XCEWEB_GITEA_TOKEN": repository.server.bot_token,
    }
    return site


@pytest.fixture
def linked(repository, actor):
    """linked() is a bug and a new issue that agree, as a record would bring them."""

    def make(status="open", **fields):
        number = repository.open_issue(closed=status == "fixed")
        fields = {"gitea_issue": number, "gitea_synced_status": status, **fields}
        return create_bug(actor, title="mem is unscaled", status=status, **fields)

    return make


@pytest.fixture
def automatic_pass(repository):
    """Run a pass now, as `serve` would."""

    def run():
        sync_soon()
        run_if_due(require_config())

    return run
