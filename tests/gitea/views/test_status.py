import re

import pytest
from django.db import connection
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from scenarios.bugs.editing import create_bug, edit_bug
from scenarios.gitea.models.issues import Tracker
from scenarios.gitea.views.panels import attention

PAGES = ["/gitea/", "/gitea/conflicts/", "/gitea/issues/", "/gitea/settings/", "/bugs/", "/bugs/bug-1/"]


def test_without_gitea_an_issue_number_is_plain_text(editor, actor):
    create_bug(actor, title="A bug", gitea_issue=269)
    for path in ("/bugs/", "/bugs/bug-1/"):
        page = editor.get(path).text
        assert ">#269</span>" in page
        assert "/issues/269" not in page
    assert "No Gitea is connected" in editor.get("/gitea/").text


def test_a_half_set_up_gitea_says_what_is_missing(editor, settings):
    settings.GITEA_URL = "http://127.0.0.1"
    assert "set XCEWEB_GITEA_REPO, XCEWEB_GITEA_TOKEN" in editor.get("/gitea/").text


def test_the_page_says_when_no_process_is_syncing(automatic_pass, editor):
    assert "No process is syncing" in editor.get("/gitea/").text
    automatic_pass()
    assert "No process is syncing" not in editor.get("/gitea/").text


def test_no_page_asks_gitea_or_shows_the_token(relay, linked, automatic_pass, client_as, settings):
    linked()
    automatic_pass()
    relay.requests.clear()
    admin = client_as("admin")
    for path in PAGES:
        answer = admin.get(path)
        assert answer.status_code == 200
        assert settings.GITEA_TOKEN not in answer.text
    assert relay.requests == []


def test_a_row_shows_its_issues_title_state_and_last_reading(linked, automatic_pass, editor):
    linked()
    automatic_pass()
    row = editor.get("/bugs/").text
    assert "#1 open" in row
    assert "An issue (read " in row


@pytest.mark.parametrize("accepted", [False, True])
def test_query_counts_do_not_grow_with_the_links(linked, automatic_pass, client_as, cli, actor, accepted):
    admin = client_as("admin")

    def counts(more):
        bugs = [linked() for _ in range(2 * more)]
        cli("gitea_sync") if accepted else automatic_pass()
        for bug in bugs:
            edit_bug(bug, {"status": "fixed"}, actor)
        found = []
        for path in PAGES[:-1]:
            with CaptureQueriesContext(connection) as queries:
                admin.get(path)
            found.append(len(queries))
        return found

    assert counts(1) == counts(3)


def test_only_an_admin_accepts_and_only_the_dry_run_that_was_shown(linked, automatic_pass, client_as, actor):
    edit_bug(linked(), {"status": "fixed"}, actor)
    automatic_pass()
    admin = client_as("admin")
    shown = admin.get("/gitea/")
    assert "Would close #1, as the bug is fixed" in shown.text
    form = {"digest": shown.context["digest"]}
    assert client_as("editor").post("/gitea/accept/", form).status_code == 403
    assert "The dry run changed" in admin.post("/gitea/accept/", {"digest": "older"}, follow=True).text
    assert Tracker.current().accepted_at is None
    admin.post("/gitea/accept/", form)
    assert Tracker.current().accepted_by == "admin"
    admin.post("/gitea/pause/")
    assert Tracker.current().accepted_at is None


def test_the_notices_for_the_home_page_point_to_a_conflict_and_to_a_failing_sync(linked, cli, rf, settings):
    def notices():
        return render_to_string("gitea/_attention.html", {"gitea_attention": attention()}, request=rf.get("/")).strip()

    assert notices() == ""
    linked(gitea_synced_status="", status="wontfix")
    cli("gitea_sync")
    assert "1 Gitea link waits" in notices()
    settings.GITEA_TOKEN = "0" * 40
    cli("gitea_sync")
    assert "Gitea rejects the token" in notices()


def test_the_outbox_shows_what_failed_and_why(repository, linked, cli, editor, actor):
    edit_bug(linked(), {"status": "fixed"}, actor)
    repository.grant(repository.server.bot, "read")
    cli("gitea_sync")
    for path in ("/gitea/", "/bugs/bug-1/"):
        assert "has no write access" in editor.get(path).text
    assert "failed 1 time" in editor.get("/gitea/").text


@pytest.mark.parametrize("path", ["/gitea/", "/gitea/conflicts/", "/gitea/issues/?q=pager"])
def test_sync_now_stays_on_its_tab_and_says_what_it_did(automatic_pass, editor, path):
    automatic_pass()
    form = dict(re.findall('name="(tab|query)" value="(.*?)"', editor.get(path).text))
    answer = editor.post("/gitea/sync/", form, follow=True)
    assert answer.redirect_chain == [(path, 302)] and "The sync is queued." in answer.text


def test_a_change_that_a_pause_holds_back_counts_as_waiting(linked, cli, client_as, actor):
    admin, bug = client_as("admin"), linked()
    cli("gitea_sync")
    admin.post("/gitea/pause/")
    edit_bug(bug, {"status": "fixed"}, actor)
    assert "<strong>1</strong>waiting" in admin.get("/gitea/").text


def test_the_connection_test_fails_while_another_repository_has_the_name(repository, linked, cli, client_as, settings):
    linked()
    cli("gitea_sync")
    other = repository.server.new_repository()
    other.grant(repository.server.bot, "write")
    other.open_issue()
    settings.GITEA_REPO = other.full_name
    assert re.search(r"failed</span>\s*The sync has stopped", client_as("admin").post("/gitea/settings/").text)
