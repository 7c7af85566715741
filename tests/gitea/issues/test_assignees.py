"""Assignees, between a bug and its issue in the real Gitea."""

import importlib

import pytest
from allauth.socialaccount.models import SocialAccount
from django.apps import apps

from scenarios.bugs.editing import edit_bug, get_bug
from scenarios.core.accounts import change_account
from scenarios.core.models.accounts import Role
from scenarios.gitea.issues.accounts import Accounts


@pytest.fixture(scope="module")
def logins(gitea_server):
    return [gitea_server.new_user(stem) for stem in ("ann", "bob", "outsider")]


@pytest.fixture
def people(logins, repository, account):
    """Three who may be assigned in Gitea. The last has no account here."""
    for login in logins:
        repository.grant(login, "write")
    for login in logins[:2]:
        account("editor", login)
    return logins


@pytest.fixture
def sync(repository, cli):
    """Gives the bug's assignee and the issue's."""

    def run():
        result = cli("gitea_sync")
        assert result.code == 0, result.err
        return get_bug("bug-1").assignee, repository.assignees(1)

    return run


def test_each_side_follows_the_other_and_an_outsider_stays(repository, people, linked, sync, actor):
    ann, bob, outsider = people
    linked(assignee=ann)
    assert sync() == (ann, [ann])
    repository.assign(1, bob, outsider)
    assert sync() == (bob, [bob, outsider])
    edit_bug(get_bug("bug-1"), {"assignee": f"@{ann.upper()}"}, actor)
    assert sync()[1] == [ann, outsider]
    repository.assign(1, outsider)
    assert sync() == ("", [outsider])


def test_changes_on_both_sides_at_once_lose_nobody(repository, people, linked, sync, actor):
    ann, bob, _ = people
    bug = linked()
    sync()
    edit_bug(bug, {"assignee": ann}, actor)
    repository.assign(1, bob)
    assert sync() == (ann, [ann, bob])
    assert sync() == (ann, [ann, bob])


def test_someone_whom_gitea_does_not_know_is_noted_once_and_unassigns_nobody_else(
    repository, people, linked, sync, actor, account
):
    outsider = people[2]
    account("editor", "only-here")
    bug = linked(assignee="The scheduler team")
    repository.assign(1, outsider)
    assert sync() == ("The scheduler team", [outsider])
    edit_bug(bug, {"assignee": "only-here"}, actor)
    sync()
    assert sync() == ("only-here", [outsider])
    assert bug.events.filter(kind__startswith="found no account", new="only-here").count() == 1


def test_a_connection_counts_for_more_than_a_name(account):
    SocialAccount.objects.create(user=account("editor", "ann"), provider="gitea", uid="7", extra_data={"login": "bob"})
    account("editor", "bob")
    accounts = Accounts()
    assert (accounts.name_here(7, "bob"), accounts.login_of("ann"), accounts.named_by("bob")) == ("ann", "bob", "")
    assert (accounts.name_here(8, "ann"), accounts.author(8, "ann")) == ("", "ann (Gitea)")


def test_an_upgrade_writes_nothing_to_gitea_and_later_changes_follow(repository, relay, people, linked, sync, actor):
    ann, bob, _ = people
    bug = linked()
    sync()
    # As release 1.0.0 left them: each side has an assignee, and neither has heard of the other's.
    edit_bug(bug, {"assignee": ann}, actor)
    repository.assign(1, bob)
    importlib.import_module("scenarios.migrations.0019_links_from_before_assignees").settle_old_links(apps, None)
    assert (sync(), relay.writes) == ((ann, [bob]), [])
    repository.assign(1)
    sync()
    repository.assign(1, bob)
    assert sync() == (bob, [bob])


@pytest.mark.parametrize("failures", [1, 2, 3])
def test_a_passing_500_is_tried_again_and_blames_nobody(repository, relay, people, linked, sync, actor, cli, failures):
    ann, bob, _ = people
    bug = linked(assignee=ann)
    sync()
    edit_bug(get_bug("bug-1"), {"assignee": bob}, actor)
    relay.fail("PATCH", failures)
    cli("gitea_sync")
    assert repository.assignees(1) != []
    assert sync() == (bob, [bob])
    assert not bug.events.filter(kind__startswith="found no account").exists()


def test_someone_who_was_switched_off_leaves_the_issue_with_the_bug(repository, people, linked, sync, actor, account):
    ann, bob, _ = people
    linked(assignee=bob)
    sync()
    change_account(account("editor", bob), Role.EDITOR, active=False)
    assert sync() == (bob, [bob])
    edit_bug(get_bug("bug-1"), {"assignee": ann}, actor)
    assert sync() == (ann, [ann])
