"""Which results are official, and that a trial changes nothing."""

from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext

from scenarios.bugs.editing import get_bug
from scenarios.client.suites import Part, SentRun
from scenarios.cluster import Step
from scenarios.git.provenance import Provenance, Source
from scenarios.library.models.scenarios import Scenario
from scenarios.library.saving import save_scenario
from scenarios.library.snapshots import load_document
from scenarios.readers.rules import USUAL_RULES
from scenarios.runs.overview.bug_branches import verification_overview
from scenarios.runs.running.receiving import receive_part
from tests.support.history import CI, FAIL, LEAK, PASS, send_name, sign, transcript, verification
from tests.support.releases import EDITOR, Commits, guarded_bug, sha


@pytest.fixture
def commits(db):
    guarded_bug()
    return Commits()


def receive(origin, printed, *documents, **how):
    runs = [SentRun(document, transcript(printed), **how) for document in documents or [LEAK]]
    return receive_part(Part(origin, USUAL_RULES, runs), CI)


@pytest.mark.parametrize(
    ("sent", "is_official_before_ci", "is_official_after"),
    [
        ({"source": Source.CI}, True, True),
        ({"source": Source.CI, "is_dirty": True}, False, False),
        ({"source": Source.CI, "is_trial": True}, False, False),
        ({"source": Source.STATED}, True, True),
        ({"source": Source.PUSHED}, True, False),
        ({"source": Source.LOCAL}, False, False),
    ],
    ids=str,
)
def test_only_an_official_failure_regresses_a_bug(commits, sent, is_official_before_ci, is_official_after):
    sign(commits.play("a", PASS))
    assert receive(commits.origin("b", **sent), PASS).is_trial is not is_official_before_ci
    commits.play("c", PASS, {"source": Source.CI})
    received = receive(commits.origin("d", **sent), FAIL)
    assert verification() == ("regressed" if is_official_after else "verified")
    assert any("This is a trial" in note for note in received.notes) is not is_official_after


def test_running_a_stored_scenario_says_nothing_of_its_file(commits):
    commits.play("a", PASS)
    edited = replace(LEAK, steps=(*LEAK.steps, Step("info jobs")))
    save_scenario(edited, EDITOR)
    receive(commits.origin("a"), PASS, edited, is_stored=True)
    commits.play("a", PASS)
    assert load_document(Scenario.objects.get().current_version()).steps == edited.steps

    made = replace(LEAK, slug="made-here")
    save_scenario(made, EDITOR)
    receive(commits.origin("a"), PASS, made, is_stored=True)
    assert Scenario.objects.get(slug="made-here").sent_number == 0


def test_results_of_an_unknown_commit_with_no_branch_say_that_they_count_for_no_bug(commits):
    assert "changes no bug" in receive(Provenance(commit=sha("x")), PASS).notes[0]


def test_a_second_scenario_does_not_move_the_commit_since_which_a_bug_is_fixed(commits):
    commits.play("broken", FAIL)
    commits.play("fix", PASS)
    receive(commits.origin("later"), PASS, LEAK, replace(LEAK, slug="second"))
    [on_main] = verification_overview(get_bug("bug-7")).branches
    assert (on_main.is_fixed, on_main.since.build.name) == (True, "fix")


def test_a_bug_that_a_paste_regresses_has_one_state_which_names_the_build(commits, client):
    sign(commits.play("a", PASS))
    send_name("nightly-7", FAIL)
    overview = verification_overview(get_bug("bug-7"))
    assert (overview.regression.build.name, overview.branches) == ("nightly-7", [])
    assert "nightly-7" in client.get("/builds/").text
    commits.play("b", PASS)
    assert verification_overview(get_bug("bug-7")).regression.mended.build.name == "b"


def test_many_failures_at_once_are_written_in_batches(commits):
    documents = [replace(LEAK, slug=f"s{number}", bugs=(f"b-{number}",)) for number in range(40)]
    for document in documents:
        guarded_bug(public_id=document.bugs[0])
    receive(commits.origin("a"), PASS, *documents)
    with CaptureQueriesContext(connection) as queries:
        receive(commits.origin("b"), FAIL, *documents, path="s.yaml", source="text")
    assert (get_bug("b-39").evidence, len(queries) < 120) == ("failing", True), len(queries)
