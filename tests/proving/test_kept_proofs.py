"""What a kept proof does to its bug."""

from importlib import import_module

import pytest
from django.apps import apps

from scenarios.bugs.editing import edit_bug, get_bug, values_of
from scenarios.bugs.models import Bug, BugRecord
from scenarios.bugs.search.results import Search
from scenarios.core.accounts import create_token
from scenarios.errors import InputError, NotFoundError
from scenarios.guards.proofs import keep_proof
from scenarios.guards.strips import shown_guards
from scenarios.pages.charts.bugs import by_component
from scenarios.proving.proofs import Proof
from scenarios.runs.models.runs import Outcome
from scenarios.runs.signoff_reasons import Objection, objection_to
from tests.support.proving import Team
from tests.support.unit_tests import CI, evidence, guarded, send_tests

pytestmark = pytest.mark.django_db
FIX = {"commit": "b" * 40, "parent": "a" * 40, "found_by": "message"}


def proof(verdict, variant=""):
    guards = [{"kind": "test", "name": "test_kill", "verdict": verdict, "before": ["2 != 0"], "after": ["passed"]}]
    return Proof(bug="bug-7", verdict=verdict, variant=variant, fix=FIX, guards=guards)


def counted_as_guarded():
    assert by_component().whole.pieces[0].count == Bug.objects.filter(Search("is:guarded").condition).count()
    return by_component().whole.pieces[0].count


def objection():
    """Why verifying on the latest run needs a reason."""
    outcome = Outcome.objects.latest("pk")
    return objection_to(outcome.run, outcome)


def test_a_proof_holds_while_its_guard_passes_and_its_bug_is_fixed():
    bug = guarded("test_kill")
    keep_proof(proof("proven"), CI)
    assert evidence() == "none"
    send_tests("rc1", is_upload=True, test_kill="passed")
    assert evidence() == "passing", "results without a checkout may be of an edited test"
    keep_proof(proof("proven"), CI)
    assert evidence() == "proven"
    edit_bug(bug, {"status": "open"}, CI)
    assert evidence() == "passing"
    edit_bug(bug, {"status": "fixed", "fixed_by": "BBBBBBB"}, CI)
    keep_proof(proof("unknown"), CI)
    assert evidence() == "proven"
    send_tests("rc2", test_kill="failed")
    assert evidence() == "failing"


def test_correcting_the_commit_drops_the_proof(client, account):
    guarded("test_kill")
    send_tests("rc1", test_kill="passed")
    keep_proof(proof("proven"), CI)
    headers = {"Authorization": f"Bearer {create_token(account('editor'), 'tests')}"}
    [kept] = client.get("/api/v1/bugs/bug-7/proofs", headers=headers).json()["items"]
    assert Proof.model_validate(kept) == proof("proven")
    answer = client.patch("/api/v1/bugs/bug-7", {"fixed_by": "c0ffee1"}, "application/json", headers=headers).json()
    assert (answer["fixed_by"], evidence()) == ("c0ffee1", "passing")
    assert client.get("/api/v1/proofs", headers=headers).json() == {"items": [], "fixed_by": {"bug-7": "c0ffee1"}}


def test_the_charts_count_a_guard_that_has_run_and_has_not_missed():
    bug = guarded("test_kill")
    assert counted_as_guarded() == 0
    send_tests("rc1", test_kill="skipped")
    assert counted_as_guarded() == 0
    send_tests("rc2", test_kill="passed")
    assert counted_as_guarded() == 1
    keep_proof(proof("missed"), CI)
    assert (counted_as_guarded(), shown_guards(bug, ["test_kill"])[0].has_missed) == (0, True)
    keep_proof(proof("proven", "asan"), CI)
    assert (counted_as_guarded(), evidence()) == (1, "proven")


@pytest.mark.parametrize("change", [{"guards": []}, {"fix": None}, {"verdict": "missed"}])
def test_a_proof_that_contradicts_itself_is_refused(change):
    guarded("test_kill")
    with pytest.raises(InputError):
        keep_proof(Proof.model_validate(proof("proven").model_dump() | change), CI)


def test_a_scenarios_proof_lasts_until_it_expects_something_else(checkout):
    team = Team(checkout)
    team.fix("bug-1", "ask")
    checkout.write("scenarios/input.txt", "data")
    team.guard("bug-1", "ask", files=["input.txt"])
    team.commit("Give it a file")
    assert checkout.run("--store").code == 0
    assert (evidence("bug-1"), objection()) == ("passing", Objection.NEVER_FAILED)
    assert checkout.xceweb("prove", "--store").code == 0
    assert (evidence("bug-1"), objection()) == ("proven", None)

    builds = team.built()
    assert checkout.xceweb("prove", "--store").out.strip() == "Of 1 bug: 1 with a proof already"
    assert team.built() == builds

    checkout.scenario("ask", {"run": "ask", "contains": ["g"]}, bugs=["bug-1"])
    team.commit("Loosen it")
    checkout.run("--store")
    assert evidence("bug-1") == "passing"
    assert checkout.xceweb("prove", "--store").out.startswith("missed bug-1")
    assert objection() is Objection.MISSED


def test_a_server_keeps_the_proof_of_the_commit_that_an_editor_named(checkout, live_server, account, monkeypatch):
    monkeypatch.setenv("XCEWEB_TOKEN", create_token(account("editor"), "tests"))
    team = Team(checkout)
    team.commit("Start", ask="echo wrong")
    fix = team.commit("Tidy", ask="echo right")
    team.guard("bug-1", "ask")
    team.guard("bug-2", "other")
    guarded(public_id="bug-1", fixed_by=fix[:8])

    ran = checkout.xceweb("prove", "--server", live_server.url)
    assert (ran.code, "The proof of bug-2 was not kept" in ran.err) == (2, True), ran.err
    kept = get_bug("bug-1").proofs.get()
    assert (kept.commit, kept.guards.get().before, kept.guards.get().after) == (fix, "> ask\nwrong", "> ask\nright")


def test_the_page_links_the_fix_shows_both_sides_and_lets_an_editor_correct_it(client, account, settings):
    settings.GITEA_URL, settings.GITEA_REPO, settings.GITEA_TOKEN = "https://git.example.org", "xce/sched", "abc"
    url = guarded("test_kill").get_absolute_url()
    send_tests("rc1", test_kill="passed")
    keep_proof(proof("missed"), CI)
    assert "It passes before the fix too." in client.get(url).text
    keep_proof(proof("proven"), CI)
    page = client.get(url).text
    assert f'href="https://git.example.org/xce/sched/commit/{"b" * 40}"' in page
    assert ("Before, aaaaaaa" in page, "2 != 0" in page, "Correct the commit" in page) == (True, True, False)

    client.force_login(account("editor"))
    client.post(url, {"field": "fixed_by", "value": "c0ffee1", "seen": ""})
    page = client.get(url).text
    assert ("/commit/c0ffee1" in page, "2 != 0" in page, evidence()) == (True, False, "passing")


def test_an_upgrade_adopts_a_fixed_by_that_was_kept_as_an_unknown_key():
    BugRecord.objects.filter(bug=guarded()).update(fields=[["title", "It leaks"], ["extra:Fixed-By", "c0ffee1"]])
    import_module("scenarios.migrations.0038_proofs").adopt_fixed_by(apps, None)
    assert values_of(get_bug("bug-7")) == {"title": "It leaks", "fixed_by": "c0ffee1"}


def test_a_proof_of_an_unknown_bug_says_how_to_bring_it():
    with pytest.raises(NotFoundError, match="there is no bug 'bug-7'; import its record"):
        keep_proof(proof("proven"), CI)
