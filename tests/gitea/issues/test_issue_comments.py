"""Comments, from the real Gitea and to it."""

import pytest

from scenarios.bugs.editing import add_comment, create_bug
from scenarios.bugs.models import BugEvent
from scenarios.errors import RefusedError
from scenarios.gitea import links
from scenarios.gitea.config import require_config
from scenarios.gitea.issues import comments
from scenarios.gitea.tracker import pause
from scenarios.inbox.models import InboxEntry
from scenarios.ops.worker import run_if_due


def said(bug):
    return list(bug.events.filter(kind="commented").order_by("at", "pk").values_list("actor", "via", "new"))


@pytest.fixture
def sync(cli):
    def run():
        result = cli("gitea_sync")
        assert result.code == 0, result.err
        return result.out

    return run


def test_a_comment_comes_once_and_follows_its_edit_and_deletion(repository, linked, sync):
    bug = linked()
    key = repository.comment(1, "Seen on pc13v.\r\n\r\n![log](/attachments/abc)")
    sync()
    sync()
    whole = f"Seen on pc13v.\n\n[log]({repository.server.url}/attachments/abc)"
    assert said(bug) == [("gitea-admin", "gitea", whole)]

    repository.api("PATCH", f"/issues/comments/{key}", json={"body": "Seen on pc14v."})
    sync()
    assert said(bug) == [("gitea-admin", "gitea", "Seen on pc14v.")]

    # The repository then has as many comments as it had.
    repository.api("DELETE", f"/issues/comments/{key}")
    repository.comment(1, "Never mind.")
    sync()
    assert said(bug) == [("gitea-admin", "gitea", "Never mind.")]


def test_a_later_link_brings_earlier_comments_and_an_unlink_takes_only_those_away(repository, linked, sync, actor):
    first, other = linked(), create_bug(actor, title="The same again")
    repository.comment(1, "From before.")
    sync()
    add_comment(other, "Ours.", actor)
    links.link_bug(other, 1, actor)
    sync()
    assert said(other) == [("gitea-admin", "gitea", "From before."), ("editor", "page", "Ours.")]
    links.unlink_bug(other, actor)
    sync()
    assert (said(other), len(said(first))) == ([("editor", "page", "Ours.")], 1)


def test_a_comment_goes_only_when_sent_and_then_once_without_an_echo_or_a_ping(repository, linked, sync, actor):
    bug, bystander = linked(), repository.open_issue()
    add_comment(bug, "Between ourselves.", actor)
    comment = add_comment(bug, f"@gitea-admin see #{bystander} and <name>", actor)
    comments.send_comment(comment)
    comments.send_comment(comment)
    assert "bug-1: send editor's comment to #1" in sync()
    comments.send_comment(comment)
    sync()
    (posted,) = repository.comments(1)
    assert "`editor` wrote on" in posted
    assert posted.endswith("`@gitea-admin` see `#2` and `<name>`")
    assert not repository.api("GET", f"/issues/{bystander}/timeline")
    assert [via for _, via, _ in said(bug)] == ["page", "page"]
    with pytest.raises(RefusedError, match="already been sent"):
        comments.cancel_sending(comment)


def test_a_comment_whose_answer_was_lost_is_neither_sent_again_nor_shown_twice(repository, relay, linked, cli, actor):
    bug = linked()
    comments.add_and_send(bug, "Once.", actor)
    relay.after("POST", "/comments", answer=False)
    assert cli("gitea_sync").code == 1
    assert cli("gitea_sync").code == 0
    assert (len(repository.comments(1)), said(bug)) == (1, [("editor", "page", "Once.")])


def test_comments_wait_out_a_pause_and_keep_their_order(repository, linked, sync, automatic_pass, actor, cli):
    bug = linked()
    sync()
    pause()
    sent = [comments.add_and_send(bug, text, actor) for text in ("First.", "On second thoughts.", "Third.")]
    comments.cancel_sending(sent[1])
    automatic_pass()
    assert cli("gitea_sync", "--dry-run").out.count("bug-1: would send editor's comment to #1") == 2
    assert repository.comments(1) == []
    sync()
    assert [body.splitlines()[-1] for body in repository.comments(1)] == ["First.", "Third."]


def test_a_comment_that_fails_is_not_overtaken_by_a_later_one(repository, linked, sync, cli, actor):
    bug = linked()
    sync()
    repository.edit(archived=True)
    comments.add_and_send(bug, "The question.", actor)
    assert "is archived" in cli("gitea_sync").err
    repository.edit(archived=False)
    comments.add_and_send(bug, "The answer.", actor)
    run_if_due(require_config())
    sync()
    assert [body.splitlines()[-1] for body in repository.comments(1)] == ["The question.", "The answer."]


def test_a_comment_for_a_deleted_issue_says_why_it_stays(repository, linked, sync, cli, actor):
    bug = linked()
    sync()
    comments.add_and_send(bug, "Too late.", actor)
    repository.api("DELETE", "/issues/1")
    assert "#1 was deleted in Gitea, so it takes no comments" in cli("gitea_sync").err
    with pytest.raises(RefusedError, match="takes no comments"):
        comments.add_and_send(bug, "Later still.", actor)
    assert said(bug) == [("editor", "page", "Too late.")]


def test_more_comments_than_a_page_all_come_and_an_idle_pass_writes_nothing(repository, relay, linked, sync):
    bug = linked()
    repository.insert_comments(1, [f"Number {number}" for number in range(120)])
    sync()
    assert [text for _, _, text in said(bug)] == [f"Number {number}" for number in range(120)]
    events = BugEvent.objects.count()
    relay.requests.clear()
    sync()
    assert (len(relay.requests), relay.writes, BugEvent.objects.count()) == (4, [], events)


def test_a_mention_in_gitea_reaches_the_inbox_and_leaves_it_with_its_comment(repository, linked, sync, account):
    linked()
    ann = account("editor", "ann")
    key = repository.comment(1, "@ann, is this yours?")
    sync()
    assert [entry.actor for entry in InboxEntry.objects.filter(user=ann)] == ["gitea-admin"]
    repository.api("DELETE", f"/issues/comments/{key}")
    sync()
    assert not InboxEntry.objects.exists()
