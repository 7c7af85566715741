"""What is done in the real Gitea reaches the inbox."""

from datetime import timedelta

import pytest
from allauth.socialaccount.models import SocialAccount
from django.utils import timezone

from scenarios.bugs import timeline
from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import BugEvent
from scenarios.core.actor import Via
from scenarios.gitea import links
from scenarios.inbox import reading
from tests.support.inbox import ADA, told, user


@pytest.fixture
def login(gitea_server, repository):
    """Ada's, in Gitea. It is not her name here, but she has connected the two."""
    login = gitea_server.new_user("lovelace")
    repository.grant(login, "write")
    key = gitea_server.api("GET", f"/users/{login}")["id"]
    SocialAccount.objects.create(user=user(ADA), provider="gitea", uid=key, extra_data={"login": login})
    return login


def test_a_mention_an_assignment_and_a_closing_are_told_once(repository, login, linked, cli):
    def sync():
        assert cli("gitea_sync").code == 0

    linked()
    sync()
    repository.comment(1, "@ada is someone else here.")
    mention = repository.comment(1, f"@{login}, have a look.")
    sync()
    repository.assign(1, login)
    sync()
    repository.set_state(1, "closed")
    sync()
    sync()
    later = [("Gitea", "assigned to you"), ("Gitea", "open → fixed")]
    assert told(ADA) == [("gitea-admin", "mentioned you"), *later]

    repository.api("DELETE", f"/issues/comments/{mention}")
    sync()
    assert told(ADA) == later


def test_the_old_comments_that_a_new_link_brings_are_no_news(bug):
    comments = [
        BugEvent(
            bug=bug, at=timezone.now() - timedelta(days=days), actor=name, via=Via.GITEA, kind="commented", new="@ada"
        )
        for name, days in (("long-ago", 8), ("lately", 6))
    ]
    timeline.write_with_keys(comments)
    assert told(ADA) == [("lately", "mentioned you")]


def test_one_comment_is_one_entry_however_its_issue_is_linked(repository, login, linked, cli, actor):
    def link_anew():
        for bug in bugs:
            links.unlink_bug(bug, actor)
            links.link_bug(bug, 1, actor)
        assert cli("gitea_sync").code == 0

    bugs = [linked(), create_bug(actor, title="The same again", gitea_issue=1)]
    repository.comment(1, f"@{login}, have a look.")
    assert cli("gitea_sync").code == 0
    assert told(ADA) == [("gitea-admin", "mentioned you")]
    link_anew()
    assert (told(ADA), reading.unread_count(user(ADA))) == ([("gitea-admin", "mentioned you")], 1)
    reading.mark_read(user(ADA), reading.unread_versions(user(ADA)))
    link_anew()
    assert reading.unread_count(user(ADA)) == 0
    assert all(bug.events.filter(kind="commented").count() == 1 for bug in bugs)
