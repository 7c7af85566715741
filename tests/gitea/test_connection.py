import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from scenarios.errors import InputError
from scenarios.gitea.config import require_config
from scenarios.gitea.connection import check_connection
from tests.support.site import free_port


def fault():
    failed = [finding for finding in check_connection(require_config()) if finding.outcome == "failed"]
    return "".join(f"{finding.name}: {finding.message}" for finding in failed)


@pytest.fixture
def impostor(repository, settings):
    """impostor(status, headers, body) is a loopback server that answers so, at the configured address."""

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            status, headers, body = server.answer
            self.send_response_only(status)
            for header in headers.items():
                self.send_header(*header)
            self.end_headers()
            self.wfile.write(body.encode())

    def answer_with(*answer):
        server.answer = answer
        settings.GITEA_URL = f"http://127.0.0.1:{server.server_port}"

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        yield answer_with
        server.shutdown()


def test_a_good_connection_passes_and_leaves_nothing_behind(repository):
    assert [finding.outcome for finding in check_connection(require_config())] == ["passed"] * 5
    assert (repository.issues(), repository.api("GET", "/labels")) == ([], [])


@pytest.mark.parametrize(
    ("scopes", "said"),
    [
        ([], "That, or read:repository, would also find a push's pull request"),
        (["read:repository"], "It also has read:repository. With write:repository, commits would get statuses"),
        (["write:repository"], "It also has write:repository"),
    ],
)
def test_the_connection_test_says_what_more_scope_would_add(repository, settings, scopes, said):
    settings.GITEA_TOKEN = repository.server.new_token(repository.server.bot, "write:issue", *scopes)
    [scope] = [finding for finding in check_connection(require_config()) if finding.name == "Scope"]
    assert scope.outcome == "passed"
    assert said in scope.message


def test_an_address_where_nothing_listens_is_named(repository, settings):
    settings.GITEA_URL = f"http://127.0.0.1:{free_port()}"
    assert fault().startswith(f"Address: Gitea cannot be reached at {settings.GITEA_URL}")


def test_a_forgotten_sub_path_is_named(repository, settings):
    settings.GITEA_URL = settings.GITEA_URL.removesuffix("/git")
    assert "with its sub-path" in fault()


def test_a_wrong_token_is_named(repository, settings):
    settings.GITEA_TOKEN = "0" * 40
    assert fault().startswith("Token: Gitea rejects the token")


@pytest.mark.parametrize("scope", ["read:issue", "write:repository"])
def test_a_missing_scope_is_named(repository, settings, scope):
    settings.GITEA_TOKEN = repository.server.new_token(repository.server.bot, scope)
    assert fault().startswith("Scope: The token lacks the write:issue scope")


def test_missing_write_access_is_named(repository):
    repository.grant(repository.server.bot, "read")
    assert fault().startswith("Write access: The token's account has no write access")


def test_a_mistyped_repository_is_named(repository, settings):
    settings.GITEA_REPO += "x"
    assert fault().startswith(f"Repository: Gitea shows no repository {settings.GITEA_REPO}")


@pytest.mark.parametrize(
    ("change", "message"), [({"archived": True}, "is archived"), ({"has_issues": False}, "Issues are turned off")]
)
def test_a_repository_that_takes_no_issues_is_named(repository, change, message):
    repository.edit(**change)
    assert message in fault()


def test_a_redirect_never_takes_the_token_elsewhere(relay, impostor):
    impostor(302, {"Location": f"{relay.url}/api/v1/version"}, "")
    assert f"redirects to {relay.url}, and the token is sent only to the configured address" in fault()
    assert relay.requests == []


def test_a_proxy_in_the_environment_never_gets_the_token(repository, relay, settings, monkeypatch):
    monkeypatch.setenv("http_proxy", f"http://127.0.0.1:{relay.server_port}")
    monkeypatch.setenv("no_proxy", "")
    settings.GITEA_URL = repository.server.url
    assert (fault(), relay.requests) == ("", [])


def test_a_server_that_quotes_the_token_does_not_get_it_shown(impostor, settings):
    impostor(500, {}, f'{{"message": "no token {settings.GITEA_TOKEN}"}}')
    assert fault().endswith("Gitea answered 500: no token [token]")


def test_some_other_site_at_the_address_is_named(impostor):
    impostor(200, {}, "<html>Sign in</html>")
    assert "is not Gitea's API" in fault()


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("URL", "127.0.0.1:3000"),
        ("URL", "http://bot:secret@127.0.0.1"),
        ("REPO", "scheduler"),
        ("REPO", "xce/.."),
        ("TOKEN", "token secret"),
    ],
)
def test_a_malformed_setting_is_named_but_not_quoted(settings, name, value):
    settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN = "http://127.0.0.1", "xce/scheduler", "t"
    setattr(settings, f"GITEA_{name}", value)
    with pytest.raises(InputError, match=f"XCEWEB_GITEA_{name}") as refusal:
        require_config()
    assert value not in str(refusal.value)


def test_nothing_passes_when_every_answer_is_an_error(impostor):
    impostor(500, {}, "")
    assert [finding.outcome for finding in check_connection(require_config())] == ["failed", *["untested"] * 4]


def test_a_barred_account_is_named(repository, settings):
    server = repository.server
    barred = server.new_user("barred")
    repository.grant(barred, "write")
    settings.GITEA_TOKEN = server.new_token(barred, "write:issue")
    server.api("PATCH", f"/admin/users/{barred}", json={"login_name": barred, "prohibit_login": True})
    assert fault().startswith("Token: Gitea has barred the token's account")
