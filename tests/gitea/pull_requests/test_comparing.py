import hashlib
from itertools import permutations

import pytest
from django.db import connection, transaction
from django.template.loader import render_to_string
from django.test.utils import CaptureQueriesContext

from scenarios.git.provenance import CommitFacts
from scenarios.gitea.pull_requests.comparing import compare
from scenarios.runs.history.withdrawing import withdraw_run
from scenarios.runs.running.keeping import Roster
from tests.support.gitea_suites import CI, CRASH, keep

pytestmark = pytest.mark.django_db

# m1 - m2 - m3 - merged        r1 and f1 fork from m1, and p1 from m2. s1 is stacked on p1.
PARENTS = {
    "m1": [],
    "m2": ["m1"],
    "m3": ["m2"],
    "p1": ["m2"],
    "s1": ["p1"],
    "r1": ["m1"],
    "f1": ["r1"],
    "merged": ["m3", "p1"],
}


def sha(name):
    return hashlib.sha1(name.encode()).hexdigest()


def history(name):
    commits = {sha(name): CommitFacts(tuple(map(sha, PARENTS[name])), list(PARENTS).index(name) + 1)}
    for parent in PARENTS[name]:
        commits |= history(parent)
    return commits


def on_main(name, said, **options):
    return keep(sha(name), said, **{"branch": "main", "commits": history(name), **options})


def on_pull(said, name="p1", **options):
    return keep(sha(name), said, **{"branch": "topic", "pr": 7, "base": "main", "commits": history(name), **options})


def slugs(entries):
    return [entry.slug for entry in entries]


def test_a_pull_request_is_compared_with_its_merge_base_and_not_with_the_tip():
    on_main("m2", {"breaks": "ok", "mends": "bad", "stays": "bad", "fine": "ok"})
    on_main("m3", {"breaks": "bad", "mends": "ok", "stays": "ok", "fine": "ok"})
    comparison = compare(on_pull({"breaks": "bad", "mends": "ok", "stays": "bad", "fine": "ok"}).suite)
    assert [(heading, slugs(entries)) for heading, entries in comparison.groups] == [
        ("Newly failing", ["breaks"]),
        ("Newly fixed", ["mends"]),
        ("Already failing on main", ["stays"]),
    ]
    assert comparison.summary == "1 newly failing, 1 newly fixed, 1 already failing on main, 2 passed"
    assert comparison.state == "failure"


def test_what_fails_on_the_base_fails_the_main_line_but_no_pull_request():
    on_main("m2", {"a": "bad"})
    assert compare(on_pull({"a": "bad"}).suite).state == "success"
    later = compare(on_main("m3", {"a": "bad"}).suite)
    assert (later.state, later.summary) == ("failure", "1 failed before too")


def test_a_scenario_that_fails_anyway_hides_no_new_crash_and_a_crash_is_told_once():
    on_main("m2", {"a": "bad", "b": "ok"})
    comparison = compare(on_pull({"a": CRASH, "b": CRASH}).suite)
    assert slugs(comparison.failing) == ["a", "b"]
    assert [slugs(entries) for _, entries in comparison.crashes] == [["a", "b"]]


def test_the_order_of_arrival_does_not_change_the_base():
    arrivals = [
        lambda: on_main("m1", {"a": "ok"}),
        lambda: on_main("m2", {"a": "bad"}),
        lambda: on_main("merged", {"a": "ok"}),
        lambda: on_pull({"a": "bad"}),
    ]
    for order in list(permutations(arrivals))[::3]:
        with transaction.atomic():
            kept = {arrive: arrive() for arrive in order}
            comparison = compare(kept[arrivals[-1]].suite)
            assert (comparison.base.build.commit, comparison.state) == (sha("m2"), "success")
            transaction.set_rollback(True)


def test_the_base_is_the_nearest_build_that_ran_the_variant():
    on_main("m1", {"a": "ok"}, variant="asan")
    on_main("m2", {"a": "bad"})
    comparison = compare(on_pull({"a": "bad"}, variant="asan").suite)
    assert (comparison.base.build.commit, comparison.is_base_older, comparison.state) == (sha("m1"), True, "failure")


def test_one_pasted_run_hides_no_whole_suite():
    on_main("m1", {"a": "bad", "b": "ok"})
    on_main("m2", {"b": "ok"}, roster=False)
    assert compare(on_pull({"a": "bad", "b": "ok"}).suite).base.build.commit == sha("m1")


def test_a_pull_request_for_a_release_or_for_another_one_is_compared_with_that(settings):
    settings.BRANCHES = ["release/*"]
    on_main("m2", {"a": "ok"})
    backport = on_pull({"a": "bad"}, "f1", pr=8, base="release/1").suite
    stacked = on_pull({"a": "bad"}, "s1", branch="more", pr=9, base="topic").suite
    on_main("r1", {"a": "bad"}, branch="release/1")
    on_pull({"a": "bad"})
    assert compare(backport).summary == "1 already failing on release/1"
    assert compare(stacked).summary == "1 already failing on topic"


def test_without_a_base_every_failure_counts_and_it_says_why():
    on_main("m2", {"a": "bad"})
    comparison = compare(on_pull({"a": "bad"}, commits={}).suite)
    assert (comparison.state, comparison.summary) == ("failure", "1 failing; no base to compare with")
    assert "shallow" in comparison.why_no_base


def test_edited_added_and_removed_scenarios_are_named_but_a_new_title_is_not():
    on_main("m2", {"edited": "ok", "retitled": "ok", "gone": "ok"})
    comparison = compare(on_pull({"edited": ("new", "new"), "retitled": ("ok", "ok", "Other"), "new": "ok"}).suite)
    notes = {entry.slug: entry.note for entry in comparison.edited}
    assert notes == {"edited": "changed", "new": "added", "gone": "removed"}


def test_a_suite_is_pending_until_all_of_it_has_come():
    suite = on_pull({"a": "ok"}, roster=False).suite
    assert compare(suite).state == "pending"
    on_pull({"a": "ok"}, roster=Roster(["a", "b"], 1, 3))
    comparison = compare(suite)
    assert (comparison.state, comparison.missing, comparison.missing_shards) == ("pending", ["b"], ["2 of 3", "3 of 3"])
    on_pull({"b": "ok"}, roster=Roster(["a", "b"], 2, 3))
    assert compare(suite).state == "pending"
    on_pull({}, roster=Roster(["a", "b"], 3, 3))
    assert compare(suite).state == "success"


def test_a_flaky_scenario_is_listed_and_a_withdrawn_run_counts_no_more():
    [(failed, _)] = on_pull({"a": "bad"}).runs
    kept = on_pull({"a": "ok"})
    assert (compare(kept.suite).state, slugs(compare(kept.suite).flaky)) == ("warning", ["a"])
    withdraw_run(failed, "The disk was full", CI)
    assert compare(kept.suite).state == "success"
    withdraw_run(kept.runs[0][0], "The wrong binary", CI)
    assert (compare(kept.suite).state, compare(kept.suite).missing) == ("pending", ["a"])


def test_withdrawing_all_of_the_base_finds_the_one_before():
    on_main("m1", {"a": "ok"})
    [(run, _)] = on_main("m2", {"a": "bad"}).runs
    suite = on_pull({"a": "bad"}).suite
    withdraw_run(run, "The disk was full", CI)
    assert compare(suite).base.build.commit == sha("m1")


def test_showing_a_comparison_reads_no_commits_and_keeps_output_as_text():
    on_main("m2", {"a": "ok"})
    suite = on_pull({"a": "bad"}, variant="<b>").suite
    with CaptureQueriesContext(connection) as queries:
        page = render_to_string("gitea/_comparison.html", {"comparison": compare(suite)})
    assert not [query for query in queries if "scenarios_commit" in query["sql"]]
    assert "&lt;b&gt;" in page
    assert "no earlier build of it has run this variant" in page


def test_a_build_s_page_shows_its_comparison(editor):
    on_main("m2", {"a": "ok"})
    kept = on_pull({"a": "bad"})
    page = editor.get(kept.build.get_absolute_url()).text
    assert f'id="suite-{kept.suite.pk}"' in page
    assert "Newly failing" in page


def test_a_tracked_branch_s_build_finds_its_parent_when_that_arrives_late():
    suite = on_main("m3", {"a": "bad"}).suite
    on_main("m1", {"a": "ok"})
    assert compare(suite).summary == "1 newly failing"
    on_main("m2", {"a": "bad"})
    assert compare(suite).summary == "1 failed before too"
