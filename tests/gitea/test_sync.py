"""A pass as a whole: who may start one, and what becomes of it when something fails."""

from datetime import timedelta

import pytest
from django.utils import timezone

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.core.models.outbox import OutboxItem
from scenarios.errors import StaleError
from scenarios.gitea import lease, plan, tracker
from scenarios.gitea.config import require_config
from scenarios.gitea.errors import GiteaError
from scenarios.gitea.issues import opening
from scenarios.gitea.lease import Lease
from scenarios.gitea.models.issues import Issue, Tracker
from scenarios.ops.worker import run_if_due


def test_automatic_sync_only_reads_until_its_dry_run_is_accepted(repository, relay, linked, actor, automatic_pass):
    ours, _ = edit_bug(linked(), {"status": "fixed"}, actor), linked()
    repository.set_state(2, "closed")
    automatic_pass()
    assert (relay.writes, get_bug("bug-2").status, Issue.objects.get(pk=2).state) == ([], "open", "closed")

    seen = plan.digest(plan.dry_run())
    edit_bug(ours, {"severity": "high"}, actor)
    with pytest.raises(StaleError):
        tracker.accept(actor, seen)
    tracker.accept(actor, plan.digest(plan.dry_run()))
    run_if_due(require_config())
    assert (repository.issue(1)["state"], get_bug("bug-2").status) == ("closed", "fixed")


def test_a_dry_run_says_what_would_happen_and_accepts_nothing(relay, linked, cli, actor, automatic_pass):
    edit_bug(linked(severity="low"), {"status": "fixed"}, actor)
    create_bug(actor, title="Not there yet")
    assert cli("gitea_sync", "--dry-run", "--create", "bug-2").out.splitlines() == [
        "bug-2: would open an issue: bug-2: Not there yet",
        "bug-1: would close #1, as the bug is fixed",
        "bug-1: would label #1: add severity/low",
        "3 to do, 0 failed, 0 in conflict.",
    ]
    automatic_pass()
    assert relay.writes == []


def test_a_pass_by_hand_counts_as_accepting(repository, linked, cli, actor):
    bug = linked()
    cli("gitea_sync")
    edit_bug(bug, {"status": "fixed"}, actor)
    run_if_due(require_config())
    assert repository.issue(1)["state"] == "closed"


def test_an_issue_that_a_person_asked_for_needs_no_acceptance(repository, linked, actor, automatic_pass):
    edit_bug(linked(), {"status": "fixed"}, actor)
    opening.request_issue(create_bug(actor, title="A bug"), actor)
    automatic_pass()
    assert [issue["state"] for issue in repository.issues()] == ["open", "open"]


def test_a_failing_entry_backs_off_further_each_time(repository, relay, cli, actor):
    create_bug(actor, title="A bug")
    repository.edit(archived=True)
    waits = []
    for _ in range(3):
        cli("gitea_sync", "--create", "bug-1")
        waits.append(OutboxItem.objects.get().due_at - timezone.now())
    assert timedelta(0) < waits[0] <= timedelta(seconds=5) < waits[1] <= timedelta(seconds=10) < waits[2]
    relay.requests.clear()
    run_if_due(require_config())
    assert relay.requests == []


def test_a_revoked_token_is_named_never_shown_and_loses_nothing(repository, linked, cli, actor, settings, tmp_path):
    server = repository.server
    user = server.new_user("revoked")
    repository.grant(user, "write")
    token = settings.GITEA_TOKEN = server.new_token(user, "write:issue")
    bug = linked()
    assert cli("gitea_sync").code == 0
    server.revoke_tokens(user)
    edit_bug(bug, {"status": "fixed"}, actor)
    result = cli("gitea_sync")
    assert result.code == 1
    assert "Gitea rejects the token: it is mistyped or was revoked" in result.err
    assert token not in result.err + repr(list(Tracker.objects.values()))
    settings.GITEA_TOKEN = server.bot_token
    assert cli("gitea_sync").code == 0
    assert (repository.issue(1)["state"], Tracker.current().error) == ("closed", "")


def test_gitea_stopped_and_started_mid_pass_loses_and_doubles_nothing(repository, relay, linked, cli, actor):
    for _ in range(3):
        edit_bug(linked(), {"status": "fixed"}, actor)
    relay.after("PATCH", "/issues/2", repository.server.stop, answer=False)
    try:
        result = cli("gitea_sync")
    finally:
        repository.server.stop()
        repository.server.start()
    assert result.code == 1
    assert f"Gitea cannot be reached at {relay.url}" in result.err
    assert cli("gitea_sync").code == 0
    assert [issue["state"] for issue in repository.issues()] == ["closed"] * 3
    assert len(relay.writes) == 3


@pytest.mark.parametrize("side", ["gitea", "ours"])
def test_a_reopening_after_an_unrecorded_close_is_not_lost(repository, relay, linked, cli, actor, side):
    bug = edit_bug(linked(), {"status": "fixed"}, actor)
    relay.after("PATCH", "/issues/1", answer=False)
    assert cli("gitea_sync").code == 1
    if side == "gitea":
        repository.set_state(1, "open")
    else:
        edit_bug(bug, {"status": "open"}, actor)
    assert cli("gitea_sync").code == 0
    assert (get_bug("bug-1").status, repository.issue(1)["state"]) == ("open", "open")


def test_no_pass_runs_while_another_process_holds_the_lease(relay, automatic_pass):
    with Lease() as other:
        assert other.take()
        automatic_pass()
        assert relay.requests == []
    automatic_pass()
    assert relay.requests


def test_a_stalled_holder_stops_once_its_lease_has_been_taken(db, monkeypatch):
    monkeypatch.setattr(lease, "_RENEW_AFTER_SECONDS", 0)
    stalled, successor = Lease(), Lease()
    assert stalled.take()
    Tracker.change(held_until=timezone.now() - timedelta(seconds=1))
    assert successor.take()
    with pytest.raises(GiteaError, match="took over"), stalled:
        stalled.keep()
    assert not Lease().take()


def test_without_gitea_the_command_names_the_settings(cli):
    result = cli("gitea_sync")
    assert result.code == 2
    assert "set XCEWEB_GITEA_URL, XCEWEB_GITEA_REPO, XCEWEB_GITEA_TOKEN" in result.err
