"""Who is told what, through the services that pages, the API and commands call."""

import re
from datetime import timedelta

import pytest
from django.db import transaction
from django.utils import timezone

from scenarios.bugs import bulk
from scenarios.bugs.editing import add_comment, create_bug, edit_bug, mark_seen
from scenarios.bugs.models import Bug
from scenarios.bugs.timeline import as_one_entry
from scenarios.core.actor import Actor, Via
from scenarios.core.models.accounts import User
from scenarios.inbox import reading
from scenarios.inbox.mentions import mentioned_in
from scenarios.inbox.models import InboxEntry
from scenarios.inbox.watching import set_watching
from scenarios.library.snapshots import get_scenario
from scenarios.record_sync import importing
from scenarios.runs.pastes import record_run
from scenarios.runs.signoffs import Statement, sign_off_visually
from tests.support.inbox import ADA, BOB, CLEO, told, user
from tests.support.populate import FAILING, populate
from tests.support.site import ROOT


def sign_off(bug, actor, verdict, build):
    sign_off_visually(bug, build, Statement(verdict, note="Seen by eye"), actor, None)


def import_records(folder, count, front_matter, dry_run=False):
    for number in range(100, 100 + count):
        (folder / f"bug-{number}.md").write_text(f"---\nid: bug-{number}\n{front_matter}\n---\n# Report {number}\n")
    report = importing.import_sources(importing.find_sources([folder]), Actor("cleo", Via.IMPORT), dry_run=dry_run)
    assert report.count("refused") + report.count("conflicting") == 0


@pytest.mark.parametrize("written", ["bob", "Bob", "@bob"])
def test_an_assignee_is_told_however_the_name_is_written(bug, written):
    edit_bug(bug, {"assignee": written}, CLEO)
    assert (told(ADA), told(BOB), told(CLEO)) == ([], [("cleo", "assigned to you")], [])


def test_respelling_the_assignee_is_no_news(bug):
    created = create_bug(ADA, title="Born assigned", assignee="bob")
    edit_bug(created, {"assignee": "@Bob"}, ADA)
    assert told(BOB) == [("ada", "assigned to you")]


def test_nobody_is_told_what_they_did_themselves(bug):
    edit_bug(bug, {"assignee": "ada", "status": "fixed"}, ADA)
    add_comment(bug, "A note to @ada", Actor("Ada", Via.COMMAND))
    mark_seen(bug, Actor("ada", Via.API))
    assert not InboxEntry.objects.exists()


def test_the_filer_the_assignee_and_a_watcher_hear_of_a_new_status_and_an_occurrence(bug):
    dan = Actor("dan", Via.API)
    edit_bug(bug, {"assignee": "bob"}, BOB)
    set_watching(user(CLEO), bug, True)
    edit_bug(bug, {"status": "fixed"}, dan)
    edit_bug(bug, {"severity": "high", "title": "The pager hangs for good"}, dan)
    add_comment(bug, "Nobody is named here", dan)
    mark_seen(bug, dan)
    assert told(ADA) == told(BOB) == told(CLEO) == [("dan", "open → fixed"), ("dan", "seen again")]


def test_lowering_the_count_of_occurrences_is_no_recurrence(bug):
    edit_bug(bug, {"occurrences": 5}, ADA)
    edit_bug(bug, {"occurrences": 2, "last_seen": "2020-01-01"}, BOB)
    assert told(ADA) == []


def test_whoever_signed_off_hears_of_the_regression(bug):
    sign_off(bug, BOB, "verified", "build-1")
    sign_off(bug, CLEO, "failed", "build-2")
    sign_off(bug, CLEO, "failed", "build-3")
    assert told(ADA) == told(BOB) == [("cleo", "regressed")]
    assert told(CLEO) == []


def test_a_run_that_regresses_a_bug_tells_whoever_signed_it_off(bundled):
    signer = Actor("editor", Via.PAGE)
    user(signer)
    populate()
    for build in ("build-3", "build-4"):
        record_run(get_scenario("bug-1800"), FAILING, build, Actor("nightly", Via.API))
    assert told(signer) == [("nightly", "regressed")]


@pytest.mark.parametrize(("via", "news"), [(Via.API, [("editor", "regressed")]), (Via.PAGE, [])])
def test_a_regression_that_ci_finds_with_your_own_token_is_news_to_you(bundled, via, news):
    signer = Actor("editor", via)
    user(signer)
    populate()
    record_run(get_scenario("bug-1800"), FAILING, "build-3", signer)
    assert told(signer) == news


def test_unwatching_lasts_but_lets_assignments_and_mentions_through(bug):
    set_watching(user(ADA), bug, False)
    sign_off(bug, ADA, "verified", "build-1")
    edit_bug(bug, {"assignee": "ada"}, BOB)
    edit_bug(bug, {"status": "fixed"}, BOB)
    add_comment(bug, "@ada, is it?", BOB)
    assert told(ADA) == [("bob", "assigned to you"), ("bob", "mentioned you")]


def test_an_account_that_is_switched_off_is_told_nothing(bug):
    User.objects.filter(username="ada").update(is_active=False)
    edit_bug(bug, {"assignee": "ada", "status": "fixed"}, BOB)
    add_comment(bug, "@ada", BOB)
    assert not InboxEntry.objects.exists()


def test_a_fixed_bug_recurs_through_its_duplicates(bug):
    old = create_bug(BOB, title="An old report", last_seen="2020-01-01")
    edit_bug(bug, {"status": "fixed"}, ADA)
    edit_bug(old, {"duplicate_of": bug.public_id}, BOB)
    assert told(ADA) == []
    new = create_bug(BOB, title="A new report", duplicate_of=bug.public_id)
    mark_seen(new, CLEO)
    assert told(ADA) == [("bob", "seen again"), ("cleo", "seen again")]


@pytest.mark.parametrize(
    ("comment", "names"),
    [
        ("@ada", {"ada"}),
        ("Thanks, @Ada. And (@bob)!", {"ada", "bob"}),
        ("**@ada**, _@bob_", {"ada", "bob"}),
        ("@ada.l knows, or @ada-", {"ada.l", "ada"}),
        ("@c_d@example.org", {"c_d@example.org"}),
        ("- a list\r\n- for @zoë", {"zoë"}),
        ("@adam, ada, me@ada, https://example.org/@ada", set()),
        ("`@ada`\n\n```\n@bob\n```\n\n    @ada", set()),
    ],
)
def test_a_mention_is_a_whole_name_outside_code(comment, names):
    assert mentioned_in(comment, {"ada", "bob", "ada.l", "c_d@example.org", "zoë"}) == names


def test_a_bulk_edit_is_one_entry_and_so_is_its_undoing(bug, monkeypatch):
    monkeypatch.setattr("scenarios.core.models.bulk.BATCH", 2)
    keys = [bug.pk, *(create_bug(ADA, title=f"Report {number}").pk for number in range(6))]
    result = bulk.edit_many(keys, "status", "wontfix", BOB)
    bulk.undo(result.batch, BOB)
    assert told(ADA) == [("bob", "7 changed status")] * 2


def test_an_import_is_one_entry_however_many_transactions_it_takes(bug, tmp_path, monkeypatch):
    monkeypatch.setattr(importing, "BATCH", 3)
    import_records(tmp_path, 7, "status: open\nassignee: bob", dry_run=True)
    assert told(BOB) == []
    import_records(tmp_path, 7, "status: open\nassignee: bob")
    import_records(tmp_path, 7, "status: open\nassignee: bob")
    import_records(tmp_path, 4, "status: fixed\nassignee: bob\noccurrences: 3")
    assert told(BOB) == [("cleo", "7 assigned to you"), ("cleo", "4 seen again, 4 changed status")]
    edit_bug(Bug.objects.get(public_id="bug-100"), {"status": "open"}, BOB)
    assert told(CLEO) == []  # To import is not to file.


def test_an_entry_that_grew_after_it_was_shown_stays_unread(bug):
    other = create_bug(ADA, title="Another")
    with as_one_entry():
        edit_bug(bug, {"status": "fixed"}, BOB)
        shown = reading.unread_versions(user(ADA))
        edit_bug(other, {"status": "fixed"}, BOB)
    assert reading.mark_read(user(ADA), shown) == 0
    assert reading.mark_read(user(BOB), reading.unread_versions(user(ADA))) == 0
    assert reading.mark_read(user(ADA), reading.unread_versions(user(ADA))) == 1


def test_a_change_that_is_rolled_back_tells_nobody(bug):
    with as_one_entry():
        with transaction.atomic():
            edit_bug(bug, {"status": "fixed"}, BOB)
            transaction.set_rollback(True)
        edit_bug(bug, {"assignee": "cleo"}, BOB)
        edit_bug(bug, {"status": "wontfix"}, BOB)
    assert told(ADA) == [("bob", "open → wontfix")]
    assert told(CLEO) == [("bob", "assigned to you, open → wontfix")]


def test_only_entries_that_were_read_are_dropped_with_age(bug):
    edit_bug(bug, {"status": "fixed"}, BOB)
    reading.mark_read(user(ADA), reading.unread_versions(user(ADA)))
    mark_seen(bug, BOB)
    reading.drop_old_entries()
    assert len(told(ADA)) == 2
    InboxEntry.objects.update(at=timezone.now() - timedelta(days=91))
    reading.drop_old_entries()
    assert told(ADA) == [("bob", "seen again")]


def test_nothing_but_the_timeline_module_writes_events():
    """One that is written in another way would reach no inbox."""
    writes = re.compile(
        r"(BugEvent\.objects|\.events)\.(bulk_)?create\(|create_with_keys\(BugEvent|insert_new\(.*events"
    )
    sources = (ROOT / "scenarios").rglob("*.py")
    assert [path.name for path in sources if writes.search(path.read_text())] == ["timeline.py"]
