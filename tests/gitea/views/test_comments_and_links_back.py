"""Sending comments and links back, from pages and through the API."""

from django.test import Client

from scenarios.bugs.editing import add_comment, create_bug
from scenarios.core import outbox
from scenarios.core.accounts import create_token
from scenarios.gitea import kinds, links
from scenarios.gitea.issues.comments import add_and_send
from scenarios.gitea.models.issue_comments import IssuePost
from tests.support.html_forms import Form

PAGE = "/bugs/bug-1/?timeline=latest"
LINKS_BACK = "/gitea/settings/links-back/"


def test_the_timeline_says_how_each_comment_stands(repository, linked, editor, cli):
    linked()
    theirs = repository.comment(1, "<script>alert(1)</script>")
    cli("gitea_sync")
    page = Form(editor.get(PAGE), "Comment").send({"comment": "Ours."}, follow=True)
    assert ("&lt;script&gt;" in page.text, f"/issues/1#issuecomment-{theirs}" in page.text) == (True, True)

    page = Form(page, "Send to #1").send(follow=True)
    assert "waiting to go to #1" in page.text
    page = Form(page, "Do not send").send(follow=True)
    Form(page, "Send to #1").send()
    repository.edit(archived=True)
    cli("gitea_sync")
    assert "not sent to #1" in editor.get(PAGE).text
    assert "1 change could not be sent to Gitea" in editor.get("/").text
    repository.edit(archived=False)
    cli("gitea_sync")
    assert "Sent to #1</a>" in editor.get(PAGE).text
    repository.api("DELETE", f"/issues/comments/{IssuePost.objects.get().sent_as}")
    cli("gitea_sync")
    assert "and deleted there" in editor.get(PAGE).text


def test_an_old_page_sends_nothing_to_another_issue_and_keeps_the_text(linked, editor, actor):
    bug = linked()
    old_page = Form(editor.get(PAGE), "Comment and send to #1")
    links.unlink_bug(bug, actor)
    links.link_bug(bug, 77, actor)
    refused = old_page.send({"comment": "Meant for the first."})
    assert (refused.status_code, "Meant for the first.</textarea>" in refused.text) == (409, True)
    assert not bug.events.filter(kind="commented").exists()


def test_a_script_sends_a_comment_and_learns_that_it_arrived(repository, linked, api, cli, actor):
    bug, unlinked = linked(), create_bug(actor, title="No issue")
    new = {"text": "From CI.", "send": True}
    assert api.post(f"/api/v1/bugs/{unlinked.public_id}/comments", new, "application/json").status_code == 409
    key = api.post("/api/v1/bugs/bug-1/comments", new, "application/json").json()["id"]
    address = f"/api/v1/bugs/bug-1/comments/{key}/send"
    assert api.post(address).json() == {"issue": 1, "sent_as": None, "error": ""}
    assert api.post(address.replace("bug-1", "bug-2")).status_code == 404

    withheld = f"/api/v1/bugs/bug-1/comments/{add_comment(bug, 'No.', actor).pk}/send"
    assert (api.post(withheld).status_code, api.delete(withheld).status_code) == (202, 204)
    cli("gitea_sync")
    (posted,) = repository.api("GET", "/issues/1/comments")
    assert (api.post(address).json()["sent_as"], api.delete(address).status_code) == (posted["id"], 409)


def test_an_admin_posts_only_the_links_back_that_were_shown(repository, linked, client_as, account, cli):
    admin = client_as("admin")
    script = Client(headers={"Authorization": f"Bearer {create_token(account('admin'), 'tests')}"})
    linked()
    cli("gitea_sync")
    old_page = Form(admin.get(LINKS_BACK), "Post 1 comment")
    linked()
    cli("gitea_sync")
    assert old_page.send().status_code == 409
    assert [each["bug"] for each in script.get("/api/v1/gitea/links-back").json()["items"]] == ["bug-1", "bug-2"]
    Form(admin.get(LINKS_BACK), "Post 2 comments").send()
    assert script.post("/api/v1/gitea/links-back").json()["count"] == 0
    cli("gitea_sync")
    assert [len(repository.comments(number)) for number in (1, 2)] == [1, 1]


def test_the_panel_stops_asking_while_comments_wait_behind_one_that_failed(linked, editor, cli, actor):
    bug = linked()
    cli("gitea_sync")
    first = add_and_send(bug, "First.", actor)
    add_and_send(bug, "Second.", actor)
    page = editor.get(PAGE).text
    assert ("send 2 comments to #1" in page, 'hx-get="/gitea/bugs/bug-1/"' in page) == (True, True)
    item = outbox.waiting(kinds.POST).filter(key=first.posts.get().pk)
    outbox.postpone_together(item, "Gitea answered 500", failures=10)
    assert 'hx-get="/gitea/bugs/bug-1/"' not in editor.get(PAGE).text
