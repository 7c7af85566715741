"""Reading the real Gitea: many issues, and issues or repositories that are not what they were."""

import base64
from datetime import timedelta

from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.models import Bug
from scenarios.gitea import bug_changes, links, tracker
from scenarios.gitea.models.issues import Issue, IssueLink, Tracker


def test_every_page_of_issues_is_read(repository, cli, actor):
    repository.insert_issues((f"Issue {n}", "") for n in range(1, 121))
    create_bug(actor, title="On the last page", gitea_issue=1, gitea_synced_status="open")
    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert list(Issue.objects.order_by("pk").values_list("title", flat=True)) == [f"Issue {n}" for n in range(1, 121)]
    assert get_bug("bug-1").status == "fixed"


def test_a_quiet_pass_over_2000_linked_issues_makes_four_requests_and_no_write(repository, relay, cli):
    repository.insert_issues((f"Issue {n}", "") for n in range(2000))
    agreed = {"status": "open", "gitea_synced_status": "open"}
    bugs = [Bug(key=f"bug-{n}", public_id=f"bug-{n}", gitea_issue=n, **agreed) for n in range(1, 2001)]
    bug_changes.note_changes(Bug.objects.bulk_create(bugs))
    assert cli("gitea_sync").code == 0
    assert IssueLink.objects.filter(drives=True, issue__state="open").count() == 2000
    assert relay.writes == []
    relay.requests.clear()
    with CaptureQueriesContext(connection) as queries:
        assert cli("gitea_sync").code == 0
    assert (len(relay.requests), relay.writes) == (4, [])
    written = {query["sql"].split('"')[1] for query in queries if query["sql"].startswith(("INS", "UPD", "DEL"))}
    assert written == {"scenarios_tracker"}


def test_a_change_is_noticed_though_our_clock_and_the_proxys_are_ahead(repository, relay, cli, monkeypatch):
    repository.insert_issues([("From yesterday", "")])
    tomorrow = timezone.now() + timedelta(days=1)
    monkeypatch.setattr(timezone, "now", lambda: tomorrow)
    relay.extra_headers["Date"] = tomorrow.strftime("%a, %d %b %Y %H:%M:%S GMT")
    cli("gitea_sync")
    repository.set_state(1, "closed")
    cli("gitea_sync")
    assert Issue.objects.get().state == "closed"


def test_a_deleted_issue_is_noticed_even_when_another_takes_its_place_in_the_count(
    repository, relay, linked, cli, actor
):
    bug, _ = linked(), linked()
    cli("gitea_sync")
    repository.api("DELETE", "/issues/1")
    repository.open_issue()
    assert "bug-1: #1 was deleted in Gitea" in cli("gitea_sync").err
    edit_bug(bug, {"status": "fixed"}, actor)
    relay.requests.clear()
    assert cli("gitea_sync").code == 0
    assert (len(relay.requests), get_bug("bug-1").status, get_bug("bug-1").gitea_issue) == (4, "fixed", 1)


def test_the_deletion_of_the_only_issue_is_noticed(repository, linked, cli):
    linked()
    cli("gitea_sync")
    repository.api("DELETE", "/issues/1")
    assert "#1 was deleted in Gitea" in cli("gitea_sync").err


def test_a_pull_requests_number_is_named_as_such_and_never_written_to(repository, relay, cli, actor):
    content = base64.b64encode(b"text").decode()
    repository.api("POST", "/contents/one", json={"content": content})
    repository.api("POST", "/contents/two", json={"content": content, "new_branch": "change"})
    number = repository.api("POST", "/pulls", json={"title": "A change", "head": "change", "base": "main"})["number"]
    create_bug(actor, title="A bug", status="fixed", gitea_issue=number, gitea_synced_status="open")
    assert "bug-1: #1 is a pull request, not an issue" in cli("gitea_sync").err
    assert relay.writes == []


def test_a_number_that_the_repository_reaches_only_later_is_not_synced(repository, relay, cli, actor):
    create_bug(actor, title="From elsewhere", status="fixed", gitea_issue=1, gitea_synced_status="open")
    assert "bug-1: #1 is not in the repository" in cli("gitea_sync").err
    repository.open_issue("Something unrelated")
    assert cli("gitea_sync").code == 0
    assert relay.writes == []


def test_a_renamed_repository_is_followed_for_reads_and_writes(repository, relay, linked, cli, actor):
    edit_bug(linked(), {"status": "fixed"}, actor)
    create_bug(actor, title="Not there yet")
    old_name = repository.full_name
    repository.edit(name=repository.server.unique("renamed"))
    result = cli("gitea_sync", "--create", "bug-2")
    assert (result.code, [issue["state"] for issue in repository.issues()]) == (0, ["open", "closed"])
    assert f"{old_name} was renamed or moved to {repository.full_name}" in result.err
    relay.requests.clear()
    cli("gitea_sync")
    assert len(relay.requests) == 5


def test_the_sync_stops_when_another_repository_takes_the_name(repository, relay, linked, cli, actor, automatic_pass):
    server, bug, _ = repository.server, linked(), linked()
    cli("gitea_sync")
    name = repository.full_name.partition("/")[2]
    repository.edit(name=server.unique("renamed"))
    newcomer = server.new_repository(name)
    newcomer.grant(server.bot, "write")
    edit_bug(bug, {"status": "fixed"}, actor)
    assert "it has none of the 2 issues that it had" in cli("gitea_sync").err
    newcomer.open_issue("Someone else's")
    result = cli("gitea_sync")
    assert (result.code, relay.writes) == (1, [])
    assert f"its id changed from {repository.id} to {newcomer.id}" in result.err

    tracker.adopt_repository()
    automatic_pass()
    assert (Tracker.current().accepted_at, Tracker.current().error) == (None, "")
    assert "bug-1: conflict" in cli("gitea_sync").out
    assert relay.writes == []


def test_another_address_needs_its_dry_run_accepted_anew(
    repository, relay, linked, cli, actor, settings, automatic_pass
):
    bug = linked()
    cli("gitea_sync")
    settings.GITEA_URL = repository.server.url
    edit_bug(bug, {"status": "fixed"}, actor)
    automatic_pass()
    assert repository.issue(1)["state"] == "open"


def test_a_bundled_example_leaves_issue_269_alone_until_a_person_links_it(repository, relay, bundled, cli, actor):
    repository.insert_issues((f"Issue {n}", "") for n in range(269))
    bug = edit_bug(get_bug("bug-1800"), {"severity": "high", "status": "open"}, actor)
    cli("gitea_sync")
    assert bug.gitea_issue == 269
    assert (relay.writes, [request for request in relay.requests if "/269" in request]) == ([], [])
    links.link_bug(bug, 269, actor)
    cli("gitea_sync")
    assert repository.labels(269) == ["severity/high"]


def test_an_example_that_is_given_another_number_counts_as_a_new_link(repository, bundled, cli, actor):
    edit_bug(get_bug("bug-1800"), {"gitea_issue": repository.open_issue()}, actor)
    assert "bug-1800: conflict: the bug is fixed but #1 is open" in cli("gitea_sync").out


def test_the_real_record_that_replaces_an_example_is_synced(repository, bundled, cli, tmp_path):
    repository.insert_issues((f"Issue {n}", "") for n in range(269))
    front = 'id: "bug-1800"\nstatus: "fixed"\ngitea_issue: 269\ngitea_synced_status: "fixed"'
    (tmp_path / "bug-1800.md").write_text(f"---\n{front}\n---\n\n# bug-1800: The real one\n")
    cli("import_bugs", tmp_path)
    assert "bug-1800: change the bug from fixed to open, as #269 is open" in cli("gitea_sync").out
