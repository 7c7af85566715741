from dataclasses import replace
from itertools import permutations

import pytest

from scenarios.bugs.models import BugEvent
from scenarios.cluster import Worker
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import CommitFacts, Provenance
from scenarios.library.following import follow
from scenarios.library.models.scenarios import Scenario, ScenarioLink
from scenarios.library.saving import amend, save_scenario, set_archived
from scenarios.library.snapshots import get_scenario, load_document
from scenarios.readers.scenario_file import read_scenario
from scenarios.runs.history.places import learn_commits
from scenarios.runs.running.sent_versions import versions_for

pytestmark = pytest.mark.django_db
CI, PERSON = Actor("ci", Via.API), Actor("ann", Via.PAGE)


def text(cpus=1, title="T", expect="one", slug="s"):
    return read_scenario(f"""
format: 2
slug: {slug}
title: {title}
bugs: [bug-1800]
resources: [{{name: cpus, valtype: numeric}}]
workers: [{{name: same, values: {{cpus: 8}}}}, {{name: n, values: {{cpus: {cpus}}}}}]
steps:
  - {{run: first, expect: {expect}}}
  - {{run: second, expect: two}}
""")


def sha(number):
    return f"{number:040x}"


def send(number, *documents, branch="main", shallow=False, **sent):
    """Commit N follows commit N - 1. The clocks run backwards, except in a shallow clone, which has nothing else."""
    commits = {sha(n): CommitFacts((sha(n - 1),) if n > 1 else (), 1000 - n) for n in range(1, number + 1)}
    if shallow:
        commits = {sha(number): CommitFacts((sha(number - 1),), 1000 + number)}
    found = versions_for(documents, Provenance(commit=sha(number), branch=branch, commits=commits, **sent), CI)
    learn_commits(commits, CI)
    return found


def current(slug="s"):
    return load_document(get_scenario(slug).current_version())


def edit(**changes):
    amend(get_scenario("s"), lambda document: replace(document, **changes), PERSON, "Edited")


@pytest.mark.parametrize("shallow", [False, True])
def test_the_latest_commit_gives_the_current_version_in_any_order_of_arrival(shallow):
    cpus_at = {2: 1, 4: 2, 6: 1}
    for attempt, order in enumerate(permutations(cpus_at)):
        slug = f"s{attempt}"
        for number in order * 2:
            (version,), _ = send(number, text(cpus_at[number], slug=slug), shallow=shallow)
            assert load_document(version) == text(cpus_at[number], slug=slug)
        assert current(slug) == text(1, slug=slug)


@pytest.mark.parametrize("sent", [{"branch": "topic"}, {"pr": 4}, {"is_trial": True}, {"branch": ""}])
def test_a_text_from_outside_the_main_line_is_stored_once_and_moves_nothing(sent):
    send(1, text())
    other = replace(text(2), bugs=("bug-7",))
    (first,), _ = send(2, other, **sent)
    (again,), _ = send(3, other, **sent)
    assert first == again
    assert load_document(first) == other
    assert current() == text()
    assert list(ScenarioLink.objects.values_list("bug", flat=True)) == ["bug-1800"]


def test_a_merged_branchs_version_becomes_current_and_the_others_keep_their_workers():
    send(1, text())
    (merged,), _ = send(2, text(2), branch="a")
    send(3, text(3), branch="b")
    assert send(4, text(2))[0] == [merged]
    edit(title="Later")
    stored = [load_document(version) for version in get_scenario("s").versions.order_by("number")]
    assert stored == [text(), text(2), text(3), text(2, "Later")]


def test_a_branchs_cluster_that_is_written_ahead_stays_apart_from_the_current_one():
    send(1, text())
    workers = [*text().cluster.workers, *(Worker(f"node{number}") for number in range(400))]
    large = replace(text(), cluster=replace(text().cluster, workers=workers))
    (version,), _ = send(2, large, branch="topic")
    edit(title="Later")
    assert (load_document(version), current()) == (large, text(title="Later"))


def test_a_scenario_that_is_new_on_a_branch_touches_no_bug_until_the_main_line_has_it(bundled):
    events = BugEvent.objects.count()
    (proposed,), _ = send(1, text(), branch="topic")
    assert not get_scenario("s").bugs.exists()
    assert BugEvent.objects.count() == events
    assert send(2, text())[0] == [proposed]
    assert [bug.key for bug in get_scenario("s").bugs.all()] == ["bug-1800"]


def test_an_edit_in_the_browser_is_merged_with_the_main_lines_changes():
    send(1, text())
    edit(title="Mine")
    assert "has newer edits" in send(2, text())[1][0]
    (version,), _ = send(3, text(2))
    assert load_document(version) == text(2)
    assert current() == text(2, "Mine")
    send(4, text(3))
    assert current() == text(3, "Mine")


def test_a_file_that_has_caught_up_with_one_edit_does_not_clash_with_the_next():
    send(1, text())
    edit(title="First")
    edit(title="Second")
    send(2, text(title="First"))
    assert current().title == "Second"
    assert not get_scenario("s").has_conflict


@pytest.mark.parametrize(("side", "title"), [("file", "Theirs"), ("xceweb", "Mine")])
def test_a_conflict_waits_for_a_choice_that_keeps_all_else_of_both(editor, side, title):
    send(1, text())
    edit(title="Mine", description="Why")
    _, notes = send(2, text(2, "Theirs"))
    assert "the key 'title'" in notes[0]
    assert current() == replace(text(title="Mine"), description="Why")
    assert "Compare and choose" in editor.get("/scenarios/s/").text
    assert "have both changed" in editor.get("/scenarios/s/history/").text

    editor.post("/scenarios/s/settle/", {"side": side, "seen": 2, "sent": 3})
    send(3, text(2, "Theirs"))
    assert current() == replace(text(2, title), description="Why")
    assert not get_scenario("s").has_conflict


def test_an_open_form_finds_its_step_past_a_version_from_a_branch():
    (seen,), _ = send(1, text())
    send(2, replace(text(), steps=()), branch="topic")
    edit(title="Mine")
    assert follow(seen, get_scenario("s").current_version(), lambda each: load_document(each).steps, 1) == 1


def test_an_archived_scenario_is_named_and_the_suite_is_kept():
    set_archived(save_scenario(text(), CI).scenario, True)
    versions, notes = send(1, text(), text(slug="other"))
    assert [version.scenario.slug for version in versions] == ["s", "other"]
    assert "s is archived" in notes[0]


def test_an_unchanged_suite_takes_no_query_for_each_scenario(django_assert_max_num_queries):
    documents = [text(slug=f"s{number}") for number in range(20)]
    send(1, *documents)
    provenance = Provenance(commit=sha(2), branch="main", commits={sha(2): CommitFacts((sha(1),))})
    with django_assert_max_num_queries(10):
        versions_for(documents, provenance, CI)
    assert set(Scenario.objects.values_list("sent_commit", flat=True)) == {sha(2)}
