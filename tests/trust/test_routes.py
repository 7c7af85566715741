"""Every route, as every kind of visitor. A new route fails here until it is given its place in the table."""

import re

import pytest
from django.test import Client
from django.urls import get_resolver

from scenarios.core.accounts import create_token
from tests.support.populate import populate

ROLES = ["anonymous", "reader", "editor", "admin"]
# (who may read, who may write): route names. "visitor" is anonymous where reading is open, and otherwise reader.
TABLE = {
    ("anonymous", "anonymous"): "healthz account_login account_logout account_signup account_inactive join api-root",
    ("visitor", "visitor"): "diagnose",
    ("visitor", "editor"): """
        home openapi-json openapi-view scenario-list scenario workers worker resources resource trace compare
        build-review gate gate-markdown gate-proven
        build-tests unit_result proposals
        cluster-map side-by-side
        runners job
        scenario-history scenario-download bug-list bug-zip bug-csv bug-conflicts bug bug-similar bug-download verify
        steps run run-capture run-junit attachment screenshot builds build gitea gitea-conflicts gitea-bug""",
    ("reader", "reader"): """
        account_change_password account_set_password account token-revoke bug-searches held-form
        gitea-disconnect inbox inbox-entry inbox-mail bug-watch bug-assignees""",
    ("editor", "editor"): """
        scenario-settle gate-waive gate-withdraw gate-retire
        unit-bug unit-guard tests-upload tests-withdraw tests-reinstate bug-guards
        bug-likely bug-originals attachment-copy attachment-remove
        job-new job-cancel console-type console-end console-again console-save
        scenario-new scenario-upload scenario-restore scenario-archive scenario-clone edit-details edit-worker
        edit-step edit-running run-bug run-withdraw run-reinstate
        edit-resource edit-pool edit-check bug-new bug-import capture-new run-again run-baseline signoff-new gitea-sync
        gitea-issues gitea-make-bug gitea-bug-link gitea-bug-unlink gitea-bug-drive gitea-bug-settle gitea-bug-open
        gitea-bug-cancel gitea-scenario-link gitea-scenario-unlink gitea-scenario-propose
        gitea-comment-send gitea-comment-cancel bug-reopen""",
    ("admin", "admin"): """
        people person invitation-withdraw gitea-accept gitea-pause gitea-adopt gitea-settings
        gitea-reopening gitea-links-back""",
}
RULES = {name: rule for rule, names in TABLE.items() for name in names.split()}
# The API's operations that take an admin's token, also to read.
ADMIN_PATHS = {"/api/v1/gitea/reopening", "/api/v1/gitea/links-back"}


def routes(patterns, prefix="/"):
    for pattern in patterns:
        if hasattr(pattern, "url_patterns"):
            yield from routes(pattern.url_patterns, prefix + str(pattern.pattern))
        else:
            yield prefix + str(pattern.pattern), pattern


def filled(route):
    return re.sub(r"<[^>]+>", lambda part: "1" if "int:" in part[0] else "bug-1800", route)


ALL = dict(routes(get_resolver().url_patterns))
EXEMPT = {route for route, pattern in ALL.items() if getattr(pattern.callback, "csrf_exempt", False)}
PAGES = {filled(route): pattern.name for route, pattern in ALL.items() if route not in EXEMPT}


@pytest.fixture(autouse=True)
def something_to_reach(bundled):
    populate()


def is_refused(response):
    return response.status_code in (401, 403) or "/accounts/login/" in response.get("Location", "")


def test_every_page_is_in_the_table_and_only_the_api_and_webhook_are_outside_csrf():
    assert set(PAGES.values()) == set(RULES)
    assert {route for route in EXEMPT if not route.startswith("/api/v1/")} == {"/gitea/webhook"}


@pytest.mark.parametrize("public", [True, False], ids=["open reading", "closed reading"])
@pytest.mark.parametrize("role", ROLES)
def test_each_page_admits_exactly_the_roles_in_the_table(client_as, account, settings, role, public):
    settings.PUBLIC_READ = public
    account("admin", "another-admin")
    wrong = []
    for path, name in PAGES.items():
        for method, least in zip(("get", "post"), RULES[name], strict=True):
            least = least.replace("visitor", "anonymous" if public else "reader")
            response = getattr(Client() if role == "anonymous" else client_as(role), method)(path)
            if is_refused(response) != (ROLES.index(role) < ROLES.index(least)):
                wrong.append((method, path, response.status_code))
    assert wrong == []


@pytest.mark.parametrize("public", [True, False], ids=["open reading", "closed reading"])
@pytest.mark.parametrize("role", ROLES)
def test_each_api_operation_reads_like_a_page_and_writes_with_an_editors_token(client, account, settings, role, public):
    paths = client.get("/api/v1/openapi.json").json()["paths"]
    assert len(paths) == len(EXEMPT) - 1
    settings.PUBLIC_READ = public
    headers = {} if role == "anonymous" else {"Authorization": f"Bearer {create_token(account(role), 'tests')}"}
    for path, methods in paths.items():
        for method in methods:
            allowed = (public or role != "anonymous") if method == "get" else role in ("editor", "admin")
            if path == "/api/v1/gitea/issues":  # The repository may be private.
                allowed = role in ("editor", "admin")
            if path in ADMIN_PATHS:
                allowed = role == "admin"
            if re.search(r"/(inbox|searches|watch|assignees)\b", path):  # A person's own: any account will do.
                allowed = role != "anonymous"
            response = client.generic(method.upper(), re.sub(r"{\w+}", "1", path), headers=headers)
            assert is_refused(response) != allowed, (method, path)


def test_a_cookie_cannot_write_through_the_api(client_as):
    assert client_as("admin").patch("/api/v1/bugs/bug-1800", {"title": "Forged"}, "application/json").status_code == 401


def test_every_page_refuses_a_write_without_the_csrf_token(client_as):
    client = client_as("admin", enforce_csrf_checks=True)
    assert [path for path in PAGES if client.post(path).status_code != 403] == []


def test_every_page_has_a_policy_without_inline_script(client_as):
    client = client_as("admin")
    for path in PAGES:
        response = client.get(path)
        policy = response["Content-Security-Policy"]
        assert re.search("default-src '(self|none)'", policy)
        assert "script-src" not in policy
        if response.get("Content-Type", "").startswith("text/html"):
            assert not re.search(
                r'<script(?![^>]*(src=|application/json))|<[^>]* (on\w+|style|hx-on[^=]*)="', response.text
            ), path
