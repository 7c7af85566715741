from importlib import import_module

import pytest
from django.db import connection
from hypothesis import given
from hypothesis import strategies as st

from scenarios.bugs.editing import create_bug, edit_bug, get_bug
from scenarios.bugs.index import mend_index, rebuild_index
from scenarios.bugs.models import Bug, BugTerm, TagCount
from scenarios.bugs.search import index, neighbours
from scenarios.bugs.search.filters import FILTERS
from scenarios.bugs.search.query import Term, parse
from scenarios.bugs.search.queues import queues
from scenarios.bugs.search.results import SORTS, Search
from tests.support.records import link_scenario

pytest_plugins = ["tests.support.records"]


@pytest.fixture(autouse=True)
def log(folder):
    folder.add(
        "bug-9",
        title="Follows bug-1590, see 1590",
        body="Café pager in 1590.",
        tags=["auto-detected"],
        severity="high",
        assignee="Second Editor",
        related=["bug-1590", "bug-77"],
        gitea_issue=4,
    )
    folder.add(
        "bug-10",
        title="Pager hangs",
        body="队列名称显示为乱码",
        timestamp="2026-03-01",
        component="CLI",
        files=["src/pager.c"],
        status_updated="2026-03-01",
        last_seen="2026-03-02T08:00:00Z",
        tags=["repl"],
    )
    folder.add(
        "bug-1590",
        title="Strings print as zero",
        body="Wrong in repl_info_worker_one() <name>.",
        status="fixed",
        legacy=True,
        files=["src/repl_info.c (two, places)"],
        tags=["REPL", "not-yet-fixed"],
    )
    folder.load()
    link_scenario("strings", get_bug("bug-1590"))


def found(query, sort=""):
    return [bug.number for bug in Search(query, sort).page(0, 10)]


@pytest.mark.parametrize(
    ("query", "numbers"),
    [
        ("1590", [1590, 9]), ("BUG-1590", [1590, 9]), ("pager", [10, 9]), ("repl_info_worker_one", [1590]),
        ("repl_info.c", [1590]), ("stri", [1590]), ('"stri"', []), ('"print as zero"', [1590]), ('"zero print"', []),
        ("乱码", [10]), ("码乱", []), ("cafe", [9]),
        ("pager -hangs", [9]), ("-pager", [1590]), ("pager severity:high", [9]),
        ("status:Done", [1590]), ("status:open status:fixed", [10, 1590, 9]), ("-status:open,wontfix", [1590]),
        ("severity:unknown", [10, 1590]), ("component:cli", [10]), ('assignee:"second editor"', [9]),
        ("tag:repl", [10, 1590]), ("tag:repl tag:not-yet-fixed", [1590]), ("-tag:auto-detected", [10, 1590]),
        ("file:repl_info.c", [1590]), ("file:%", []), ("legacy:yes", [1590]), ("since:2026-03", [10]),
        ("seen:2026-03-02", [10]), ("has:scenario", [1590]), ("has:gitea", [9]), ("related:bug-77", [9]),
        ("verification:stale", []),
    ],
)  # fmt: skip
def test_a_query_finds_these_bugs_in_this_order(query, numbers):
    assert (found(query), Search(query).hints) == (numbers, [])


@pytest.mark.parametrize(
    ("query", "hint"),
    [
        ("stauts:open", "did you mean 'status'?"),
        ("since:soon", "is not a date"),
        ("has:x", "use one of"),
        ("tag:", "needs a value"),
    ],
)
def test_what_is_not_understood_gets_a_hint(query, hint):
    assert hint in Search(query).hints[0]


def test_ids_sort_by_number_and_severities_by_weight():
    assert found("", "id") == [9, 10, 1590]
    assert found("", "severity")[0] == 9


def test_facets_count_the_matches():
    facets = Search("tag:repl").facets()
    assert (facets.total, facets.counts["status"]) == (2, {"open": 1, "fixed": 1})
    assert facets.counts["tag"] == {"repl": 2, "not-yet-fixed": 1}


@pytest.mark.parametrize(("query", "hit"), [("info_work", "info_worker"), ("乱码", "乱码")])
def test_a_snippet_marks_what_matched(query, hit):
    search = Search(query)
    [snippet] = search.snippets(search.page(0, 10)).values()
    assert [text for text, matched in snippet if matched] == [hit]


def test_the_index_follows_an_edit_and_can_be_rebuilt(actor):
    edit_bug(get_bug("bug-10"), {"title": "Viewer stalls", "files": []}, actor)
    assert (found("hangs"), found("stalls")) == ([], [10])
    index.clear()
    BugTerm.objects.all().delete()
    rebuild_index()
    assert found("stalls tag:repl") == [10]


def test_queues_count_legacy_bugs_apart_and_show_them_last():
    assert {
        each.queue.name: (each.recent, each.legacy, [bug.number for bug in each.bugs]) for each in queues() if each.bugs
    } == {
        "Needs a severity": (1, 1, [10, 1590]),
        "Needs a sign-off": (0, 1, [1590]),
        "Seen again": (1, 0, [10]),
        "Needs a correction": (0, 1, [1590]),
    }


def test_related_goes_both_ways_and_similar_leaves_those_out():
    bug = get_bug("bug-1590")
    assert [(each.public_id, bool(each.bug)) for each in neighbours.related(bug, ["bug-2"])] == [
        ("bug-2", False),
        ("bug-9", True),
    ]
    assert [(each.public_id, each.reasons) for each in neighbours.similar(bug, [])] == [("bug-10", ["repl"])]


def test_similar_names_a_file_once_though_two_paths_end_in_it(actor, editor):
    files = ["src/quota.c", "lib/quota.c"]
    first, _ = (create_bug(actor, title=title, files=files) for title in ("Zebra", "Yak"))
    assert [each.reasons for each in neighbours.similar(first, [])] == [["quota.c"]]
    assert editor.get(f"{first.get_absolute_url()}similar/").text.count("quota.c") == 1


SYNTAX = [*(f"{key}:" for key in FILTERS), *"\"'-*():,^&|!\\% \0", "NEAR", "OR", "9" * 30, "pager", "9999-", "²", "1e5"]


@given(st.lists(st.sampled_from(SYNTAX) | st.text(max_size=3), max_size=12).map("".join), st.sampled_from(list(SORTS)))
def test_no_query_fails_and_the_facets_agree_with_the_list(query, sort):
    search = Search(query, sort)
    bugs = search.page(0, 10)
    search.snippets(bugs)
    assert len(bugs) == search.facets().total <= Bug.objects.count()


@given(st.text(st.sampled_from('ab ,:"/-'), min_size=1))
def test_a_link_to_any_value_searches_for_just_that(value):
    [term] = parse(str(Term.filter("tag", value)))
    assert (term.key, term.values) == ("tag", [value])


def test_the_stored_counts_of_tags_follow_edits_and_an_upgrade(actor):
    def counted():
        return Search("").facets().counts["tag"]

    before = counted()
    bugs = [create_bug(actor, title="Tagged", tags=["Fresh", "brief"]) for _ in range(2)]
    for bug in bugs:
        edit_bug(bug, {"tags": "fresh"}, actor)
    assert dict(counted()) == {**before, "fresh": 2}
    TagCount.objects.all().delete()
    mend_index()
    assert dict(counted()) == {**before, "fresh": 2}


def test_the_end_of_a_long_record_is_searched(actor):
    bug = create_bug(actor, title="A long log")
    edit_bug(bug, {"section:Description": "the worker is idle\n" * 50_000 + "zebra crossing"}, actor)
    assert found("zebra") == found('"idle zebra crossing"') == [bug.number]

    # An upgrade has it indexed anew, and leaves the short ones alone.
    upgrade = import_module("scenarios.migrations.0044_reindex_long_records")
    upgrade.forget_long_records(None, connection.schema_editor())
    assert (mend_index(), found("zebra")) == (1, [bug.number])


def test_a_record_with_more_distinct_words_than_a_tsvector_holds_is_stored_and_found(actor):
    bug = create_bug(actor, title="A dump")
    edit_bug(bug, {"section:Description": "zebra " + " ".join(f"{number:x}" for number in range(250_000))}, actor)
    assert found("zebra") == [bug.number]
