"""The one answer and the one next step at the top of a bug's page."""

import html
import re
from dataclasses import replace

import pytest
from django.db import connection
from django.test.utils import CaptureQueriesContext
from django.utils.html import strip_tags

from scenarios.bugs.editing import add_comment, edit_bug, get_bug, mark_seen
from scenarios.bugs.fix_state import fix_state
from scenarios.bugs.models import Bug
from scenarios.client.proofs import PullProofs
from scenarios.core.actor import Actor, Via
from scenarios.git.provenance import Provenance
from scenarios.guards.pull_proofs import keep_pull_proofs
from scenarios.library.saving import save_scenario
from scenarios.proving.proofs import Proof, ProofVerdict
from tests.support.captures import GOOD, UNSCALED, judged
from tests.support.history import FAIL, LEAK, PASS, send, send_name, sign
from tests.support.html_forms import Form
from tests.support.releases import Commits, sha
from tests.support.unit_tests import CI, guarded, send_tests

pytestmark = pytest.mark.django_db
PAGE = "/bugs/bug-7/"


def words(markup):
    return " ".join(html.unescape(strip_tags(markup)).split()).replace(" .", ".").replace(" ,", ",")


def panel(client):
    """The sentence, and the label of each prominent button on the whole page."""
    page = client.get(PAGE).text
    sentence = re.search(r'<p class="answer">(.*?)</p>', page, re.DOTALL)[1]
    buttons = re.findall(r'class="btn primary"[^>]*>(.*?)</(?:a|button)>', page, re.DOTALL)
    return words(sentence), [words(button) for button in buttons]


@pytest.mark.parametrize(
    ("verification", "evidence", "state"),
    [
        ("regressed", "proven", "regressed"),
        ("verified", "failing", "failing"),
        ("failed", "proven", "failed"),
        ("stale", "proven", "stale"),
        ("verified", "none", "verified"),
        ("unverified", "proven", "proven"),
        ("unverified", "incomplete", "incomplete"),
        ("unverified", "none", "unverified"),
    ],
)
def test_bad_news_outweighs_good(verification, evidence, state):
    assert fix_state(Bug(verification=verification, evidence=evidence)) == state


def test_the_answer_and_the_next_step_follow_a_bug_from_its_report_to_its_return(editor):
    guarded(status="open")
    assert panel(editor) == ("Not yet.", ["Add a scenario"])
    send_name("b1", FAIL)
    assert panel(editor) == ("Not fixed: a guard fails on b1.", ["See the failure"])
    passing = send_name("b2", PASS)
    assert panel(editor) == ("It may be fixed: its guards pass.", ["Review and sign off"])
    assert f'href="/runs/{passing.pk}/#sign-off"' in editor.get(PAGE).text
    sign(passing)
    assert panel(editor) == ("Fixed and signed off.", ["Mark it as fixed"])
    Form(editor.get(PAGE), "Mark it as fixed").send()
    assert (get_bug("bug-7").status, panel(editor)[1]) == ("fixed", [])
    send_name("b3", FAIL)
    assert panel(editor) == ("Back since b3.", ["Reopen"])
    send_name("b4", PASS)
    assert panel(editor) == ("It came back on b3, and passes again since b4.", ["Sign off as verified"])


def test_a_reader_is_offered_only_what_changes_nothing(client_as):
    reader = client_as("reader")
    guarded()
    assert panel(reader) == ("Marked as fixed, but no build has shown it.", [])
    send_name("b1", FAIL)
    assert panel(reader) == ("Marked as fixed, but a guard fails on b1.", ["See the failure"])
    send_name("b2", PASS)
    assert panel(reader) == ("Fixed and proven; nobody has signed it off.", [])


def test_a_failing_unit_test_outweighs_a_sign_off_on_the_page_and_in_the_list(editor):
    guarded("test_kill")
    sign(send_name("b1", PASS))
    send_tests("b2", test_kill="failed")
    assert panel(editor) == ("Marked as fixed, but a guard fails on b2.", ["See the failure"])
    row = words(re.search(r'id="row-.*?</li>', editor.get("/bugs/").text, re.DOTALL)[0])
    assert ("failing" in row, "verified" in row) == (True, False)


def test_a_sign_off_on_a_trial_waits_for_main_and_is_not_asked_for_again(editor):
    guarded()
    save_scenario(LEAK, Actor("editor", Via.PAGE))
    sign(send(Provenance(commit="a" * 40, is_trial=True), PASS))
    assert panel(editor) == ("Signed off; that counts once CI has passed it on main.", ["Bring its scenario to git"])


def test_each_guard_has_one_row(editor):
    guarded("test_kill")
    send_name("b1", PASS)
    assert re.findall(r'class="mono test-name"[^>]*>(.*?)<', editor.get(PAGE).text) == ["leak", "test_kill"]


def test_a_before_and_after_is_computed_only_until_a_build_has_shown_the_bug(editor, bundled):
    def sources():
        pages = "/bugs/bug-1800/", "/scenarios/bug-1800/compare/"
        return [re.findall("Real output|Computed from the record", editor.get(page).text) for page in pages]

    judged(GOOD, "4.1")
    assert sources() == [["Computed from the record"]] * 2
    judged(UNSCALED, "4.2")
    assert sources() == [["Real output"]] * 2


def is_green(client):
    return 'class="fix-answer ok"' in client.get(PAGE).text


def test_a_new_occurrence_or_a_reopening_outweighs_a_sign_off(editor):
    guarded()
    sign(send_name("b1", PASS))
    assert is_green(editor)
    mark_seen(get_bug("bug-7"), CI)
    assert panel(editor) == ("Marked as fixed, but it has been seen again since.", ["Reopen"])
    assert not is_green(editor)
    Form(editor.get(PAGE), "Reopen").send()
    assert panel(editor) == ("Not yet: it was reopened after its sign-off.", ["Add a scenario"])
    assert not is_green(editor)
    sign(send_name("b2", PASS))
    assert panel(editor) == ("Fixed and signed off.", ["Mark it as fixed"])


def test_a_guard_that_only_ever_passed_makes_nothing_green(editor):
    guarded()
    send_name("b1", PASS)
    assert not is_green(editor)


def listed_as(client):
    row = re.search(r'<span class="chips">(.*?)</li>', client.get("/bugs/?q=id:bug-7").text, re.DOTALL)[1]
    return set(words(row.replace("<", " <")).split()) & {"verified", "proven", "passing", "incomplete"}


def test_a_list_is_no_greener_than_the_panel(editor):
    guarded()
    sign(send_name("b1", PASS))
    assert listed_as(editor) == {"verified"}
    mark_seen(get_bug("bug-7"), CI)
    assert listed_as(editor) == {"passing"}
    Form(editor.get(PAGE), "Reopen").send()
    assert listed_as(editor) == {"passing"}
    assert "bug-7" not in editor.get("/bugs/?q=needs:sign-off").text
    edit_bug(get_bug("bug-7"), {"status": "fixed", "tests": ["test_that_never_ran"]}, CI)
    assert listed_as(editor) == {"incomplete"}


def test_the_answer_names_the_guard_that_is_in_doubt(editor):
    guarded("test_kill")
    assert panel(editor) == ("Marked as fixed, but no build has shown it.", ["Upload test results"])
    passing = send_name("b1", PASS)
    assert panel(editor)[0] == "Not known: the test test_kill has not run."
    sign(passing)
    send_tests("b1", test_kill="skipped")
    assert (panel(editor)[0], is_green(editor)) == ("Fixed and signed off, but the test test_kill is skipped.", False)


def test_a_duplicate_leads_to_its_original_if_it_has_one(editor):
    guarded(status="duplicate")
    assert panel(editor) == ("Not known: it is a duplicate, and its original is not here.", [])
    guarded(public_id="bug-8")
    edit_bug(get_bug("bug-7"), {"duplicate_of": "bug-8"}, CI)
    assert panel(editor) == ("It is a duplicate, so bug-8 has the answer.", [])
    assert "It has no guard" not in editor.get(PAGE).text


def test_a_guard_that_has_only_ever_passed_is_no_good_news(editor):
    guarded(status="open")
    Commits().play("a", PASS)
    sentence = "Not known: its guards pass, but none is known to catch the bug. They may expect it."
    assert (panel(editor), is_green(editor)) == ((sentence, ["Check what it expects"]), False)
    assert "Fixed on main" not in editor.get(PAGE).text
    edit_bug(get_bug("bug-7"), {"status": "fixed"}, CI)
    assert (panel(editor)[1], is_green(editor)) == (["Review and sign off"], False)


def test_an_open_bug_may_be_fixed_once_a_guard_that_failed_passes(editor):
    guarded(status="open")
    commits = Commits()
    commits.play("a", FAIL)
    commits.play("b", PASS)
    assert panel(editor) == ("It may be fixed: its guards pass.", ["Review and sign off"])
    assert "Fixed on main" in editor.get(PAGE).text
    edit_bug(get_bug("bug-7"), {"status": "fixed"}, CI)
    assert "xceweb prove" not in editor.get(PAGE).text


def test_a_scenario_that_ci_cannot_run_is_to_be_brought_to_git(editor):
    guarded()
    Commits().play("a", PASS)
    save_scenario(replace(LEAK, slug="twice"), Actor("editor", Via.PAGE))
    sentence = "Not known: the scenario twice is not in git, so CI does not run it."
    assert panel(editor) == (sentence, ["Bring its scenario to git"])


def test_a_scenario_that_ran_only_in_a_trial_is_not_said_never_to_have_run(editor):
    guarded()
    send_name("b1", PASS)
    save_scenario(twice := replace(LEAK, slug="twice"), CI)
    send(Provenance(commit="a" * 40, is_trial=True), PASS, twice)
    assert panel(editor)[0] == "Not known: the scenario twice has not run on main."


def test_an_open_bug_names_the_pull_request_with_its_proven_fix_until_that_has_landed(editor):
    def is_named():
        return "proven a fix in pull request #3" in words(editor.get(PAGE).text)

    guarded(status="open")
    commits = Commits()
    commits.play("a", FAIL)
    commits.play("fix", PASS, {"branch": "topic", "pr": 3})
    assert not is_named()
    proof = Proof(bug="bug-7", verdict=ProofVerdict.PROVEN, reason="leak fails before the fix")
    keep_pull_proofs(PullProofs(commit=sha("fix"), proofs=[proof]))
    assert is_named()
    commits.play("merged", PASS)
    commits.play("broken", FAIL)
    assert not is_named()


def test_a_bug_that_came_back_and_passes_again_needs_a_sign_off_and_no_fix(editor):
    def needs():
        return [need for need in ("fix", "sign-off") if "bug-7" in editor.get(f"/bugs/?q=needs:{need}").text]

    guarded()
    sign(send_name("b1", PASS))
    send_name("b2", FAIL)
    assert needs() == ["fix"]
    send_name("b3", PASS)
    assert needs() == ["sign-off"]


def reopened(*tests):
    guarded(*tests)
    send_tests("b0", test_kill="failed")
    send_name("b0", FAIL)
    send_tests("b1", test_kill="passed")
    sign(send_name("b1", PASS))
    edit_bug(get_bug("bug-7"), {"status": "open"}, CI)


def test_a_reopened_bug_goes_on_to_a_sign_off_once_a_new_scenario_has_caught_it(editor):
    reopened()
    assert panel(editor) == ("Not yet: it was reopened after its sign-off.", ["Add a scenario"])
    twice = replace(LEAK, slug="twice")
    send_name("b1", FAIL, document=twice, expect_fail=True)
    assert panel(editor) == ("Not known: the scenario twice has not run on main.", ["Verify a build"])
    passing = send_name("b2", PASS, document=twice)
    assert panel(editor) == ("It may be fixed: its guards pass.", ["Review and sign off"])
    assert f'href="/runs/{passing.pk}/#sign-off"' in editor.get(PAGE).text
    sign(passing)
    assert panel(editor) == ("Fixed and signed off.", ["Mark it as fixed"])
    assert "Its status is still open." in editor.get(PAGE).text


def test_a_reopened_bug_needs_no_new_guard_once_its_unit_test_has_caught_it_again(editor):
    reopened("test_kill")
    send_tests("b2", test_kill="failed")
    assert panel(editor) == ("Not fixed: a guard fails on b2.", ["See the failure"])
    send_tests("b3", test_kill="passed")
    passing = send_name("b3", PASS)
    assert panel(editor) == ("It may be fixed: its guards pass.", ["Review and sign off"])
    assert f'href="/runs/{passing.pk}/#sign-off"' in editor.get(PAGE).text


def test_the_button_leads_to_the_scenario_that_the_answer_names(editor):
    guarded()
    Commits().play("a", PASS)
    save_scenario(replace(LEAK, title="Edited here"), Actor("editor", Via.PAGE))
    save_scenario(replace(LEAK, slug="twice"), Actor("editor", Via.PAGE))
    assert "the scenario twice is not in git" in panel(editor)[0]
    with CaptureQueriesContext(connection) as queries:
        assert 'href="/scenarios/twice/#propose"' in editor.get(PAGE).text
    assert sum("scenarios_scenariopull" in query["sql"] for query in queries) == 1


def test_the_page_reads_its_issues_link_once(editor, settings):
    settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN = "https://git.example.org", "xce/sched", "abc"
    add_comment(guarded(gitea_issue=12), "Seen on node01", CI)
    sign(send_name("b1", PASS))
    send_name("b2", FAIL)
    with CaptureQueriesContext(connection) as queries:
        assert "Reopening it reopens #12 too." in editor.get(f"{PAGE}?timeline=all").text
    assert sum('FROM "scenarios_issuelink"' in query["sql"] for query in queries) == 1


def test_a_capture_that_rules_out_a_known_bug_is_not_said_to_expect_it(editor, bundled):
    edit_bug(get_bug("bug-1800"), {"status": "open"}, CI)
    judged(GOOD, "4.1")
    assert "It may be fixed: its guards pass." in editor.get("/bugs/bug-1800/").text
