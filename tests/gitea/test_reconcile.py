"""Statuses and labels, against the real Gitea."""

import pytest

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, values_of
from scenarios.core import outbox
from scenarios.errors import StaleError
from scenarios.gitea import kinds, links


def status(bug):
    return get_bug(bug.public_id).status


@pytest.mark.parametrize("word", ["fixed", "wontfix", "duplicate"])
def test_closing_a_bug_closes_its_issue_and_our_word_stays(repository, linked, cli, actor, word):
    bug = edit_bug(linked(), {"status": word}, actor)
    assert cli("gitea_sync").out == f"bug-1: close #1, as the bug is {word}\n1 done, 0 failed, 0 in conflict.\n"
    assert repository.issue(1)["state"] == "closed"
    assert not outbox.waiting(*kinds.OF_BUGS).exists()
    assert cli("gitea_sync").out == "0 done, 0 failed, 0 in conflict.\n"
    assert status(bug) == get_bug("bug-1").gitea_synced_status == word


def test_reopening_a_bug_reopens_its_issue(repository, linked, cli, actor):
    edit_bug(linked("fixed"), {"status": "in-progress"}, actor)
    cli("gitea_sync")
    assert repository.issue(1)["state"] == "open"


@pytest.mark.parametrize(("label", "word"), [("bug", "fixed"), ("wontfix", "wontfix"), ("Duplicate", "duplicate")])
def test_a_close_in_gitea_gives_a_status_by_its_labels_and_never_verifies(repository, linked, cli, label, word):
    linked()
    cli("gitea_sync")
    repository.add_label(1, label)
    repository.set_state(1, "closed")
    cli("gitea_sync")
    bug = get_bug("bug-1")
    assert (bug.status, bug.verification) == (word, "unverified")
    assert values_of(bug)["status_note"] == "Closed in Gitea (#1)."
    assert bug.events.filter(field="status", new=word, via="gitea").count() == 1


def test_a_reopen_in_gitea_gives_open(repository, linked, cli):
    bug = linked("fixed")
    repository.set_state(1, "open")
    cli("gitea_sync")
    assert status(bug) == "open"


def test_an_unknown_status_never_pushes(relay, linked, cli, actor):
    edit_bug(linked("fixed"), {"status": "blocked"}, actor)
    assert cli("gitea_sync").code == 0
    assert relay.writes == []


def test_a_change_that_was_undone_before_the_pass_is_never_sent(relay, linked, cli, actor):
    bug = edit_bug(linked(), {"status": "fixed"}, actor)
    edit_bug(bug, {"status": "open"}, actor)
    cli("gitea_sync")
    assert relay.writes == []


def test_an_edit_made_while_the_push_is_under_way_goes_out_next(
    repository, relay, linked, cli, actor, transactional_db
):
    bug = edit_bug(linked(), {"status": "fixed"}, actor)
    relay.after("PATCH", "/issues/1", lambda: edit_bug(bug, {"status": "in-progress"}, actor))
    cli("gitea_sync")
    cli("gitea_sync")
    assert (status(bug), repository.issue(1)["state"]) == ("in-progress", "open")


def test_an_edit_made_while_the_issue_is_read_is_not_pulled_over(
    repository, relay, linked, cli, actor, transactional_db
):
    bug = linked()
    cli("gitea_sync")
    repository.set_state(1, "closed")
    relay.after("GET", "/issues/1", lambda: edit_bug(bug, {"status": "wontfix"}, actor))
    cli("gitea_sync")
    assert status(bug) == "wontfix"


@pytest.mark.parametrize(("keep_ours", "outcome"), [(True, ("in-progress", "open")), (False, ("fixed", "closed"))])
def test_when_both_moved_nothing_changes_until_someone_settles_it(
    repository, relay, linked, cli, actor, keep_ours, outcome
):
    bug = edit_bug(linked(), {"status": "in-progress"}, actor)
    repository.set_state(1, "closed")
    result = cli("gitea_sync")
    assert (result.code, relay.writes, status(bug)) == (1, [], "in-progress")
    assert "bug-1: conflict: the bug is in-progress but #1 is closed" in result.out
    with pytest.raises(StaleError):
        links.settle(bug, actor, keep_ours=keep_ours, seen_status="open", seen_state="closed")
    links.settle(bug, actor, keep_ours=keep_ours, seen_status="in-progress", seen_state="closed")
    assert cli("gitea_sync").code == 0
    assert (status(bug), repository.issue(1)["state"]) == outcome


def test_a_new_link_that_disagrees_is_a_conflict_and_gets_no_label(repository, relay, cli, actor):
    bug = create_bug(actor, title="A bug", status="fixed", severity="high")
    links.link_bug(bug, repository.open_issue(), actor)
    assert "bug-1: conflict" in cli("gitea_sync").out
    assert relay.writes == []


def test_one_bug_drives_an_issue_until_another_is_told_to(repository, linked, cli, actor):
    first = linked()
    second = create_bug(actor, title="The same", status="fixed", gitea_issue=1, gitea_synced_status="open")
    assert cli("gitea_sync").code == 0
    assert repository.issue(1)["state"] == "open"
    edit_bug(second, {"status": "open"}, actor)
    links.drive_issue(second, actor)
    cli("gitea_sync")
    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert (status(first), status(second)) == ("open", "fixed")


def test_a_record_only_seeds_the_base_and_export_writes_it_back(repository, cli, tmp_path):
    number = repository.open_issue(closed=True)
    record = tmp_path / "bug-7.md"
    record.write_text(
        f"---\nid: bug-7\nstatus: open\ngitea_issue: {number}\ngitea_synced_status: open\n---\n\n# bug-7: Old\n"
    )
    cli("import_bugs", tmp_path)
    cli("gitea_sync")
    cli("export_bugs", tmp_path)
    exported = record.read_text().replace('"', "")
    assert "\nstatus: fixed\n" in exported
    assert "\ngitea_synced_status: fixed\n" in exported
    # Taken as the base, this would close the issue again instead of pulling its reopening.
    record.write_text(exported.replace("synced_status: fixed", "synced_status: open"))
    repository.set_state(number, "open")
    cli("import_bugs", tmp_path)
    cli("gitea_sync")
    assert (get_bug("bug-7").status, repository.issue(number)["state"]) == ("open", "open")


def test_severity_goes_out_as_a_scoped_label_and_the_rest_is_left_alone(repository, linked, cli, actor):
    bug = linked(severity="high")
    repository.add_label(1, "team/core")
    repository.api("PATCH", "/issues/1", json={"title": "Their title", "body": "Their text"})
    cli("gitea_sync")
    assert repository.labels(1) == ["severity/high", "team/core"]
    edit_bug(bug, {"severity": "low", "title": "Our new title"}, actor)
    cli("gitea_sync")
    assert repository.labels(1) == ["severity/low", "team/core"]
    edit_bug(bug, {"severity": "unknown"}, actor)
    cli("gitea_sync")
    assert repository.labels(1) == ["team/core"]
    assert (repository.issue(1)["title"], repository.issue(1)["body"]) == ("Their title", "Their text")
    assert [label["exclusive"] for label in repository.api("GET", "/labels")] == [True, True, False]


def test_a_label_on_a_later_page_is_used_and_not_made_again(repository, relay, linked, cli):
    for index in range(50):
        repository.new_label(f"area-{index}")
    repository.new_label("severity/high")
    linked(severity="high")
    cli("gitea_sync")
    assert repository.labels(1) == ["severity/high"]
    assert len(relay.writes) == 1


def test_a_severity_label_changed_in_gitea_is_not_put_back(repository, linked, cli, actor):
    bug = linked(severity="high")
    cli("gitea_sync")
    repository.api("PUT", "/issues/1/labels", json={"labels": [repository.new_label("severity/low")]})
    edit_bug(bug, {"status": "fixed"}, actor)
    cli("gitea_sync")
    assert repository.labels(1) == ["severity/low"]


def test_a_refused_close_waits_with_its_cause_and_holds_up_nothing_else(repository, linked, cli, actor):
    bugs = [linked(severity="high"), linked()]
    owner, name = repository.full_name.split("/")
    repository.api("POST", "/issues/1/dependencies", json={"index": 2, "owner": owner, "repo": name})
    for bug in bugs:
        edit_bug(bug, {"status": "fixed"}, actor)
    result = cli("gitea_sync")
    assert result.code == 1
    assert "open dependencies" in result.err
    assert (repository.labels(1), repository.issue(2)["state"]) == (["severity/high"], "closed")
    assert cli("gitea_sync").code == 0
    assert repository.issue(1)["state"] == "closed"
