import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from scenarios.bugs.editing import get_bug, values_of
from scenarios.bugs.models import Bug
from scenarios.git.provenance import Provenance
from scenarios.guards.models import UnitRun, UnitTest
from scenarios.runs.models.runs import Build
from tests.support.history import FAIL, PASS, send_name
from tests.support.unit_tests import evidence, guarded, junit, result_url, send_tests
from tests.support.writes import hidden

pytestmark = pytest.mark.django_db


def marks(response):
    """By what each says, where it leads."""
    found = re.findall(r'class="strip-cell [^"]*"(?: href="([^"]*)"| role="img") title="([^"]*)"', response.text)
    return {title: address for address, title in found}


def test_a_guards_strip_has_each_build_since_its_first_and_leads_to_the_failures_text(client):
    guarded("test_kill")
    send_tests("b0", test_other="passed")
    send_tests("b1", test_kill="failed")
    send_tests("b2", test_other="passed")
    send_tests("b3", test_kill="passed")
    page = client.get("/bugs/bug-7/")
    assert list(marks(page)) == ["b1: failed", "b2: did not run", "b3: passed"]
    assert "failed on b1" in page.text
    assert "test_kill said why" in client.get(marks(page)["b1: failed"]).text


def test_a_strip_is_short_and_the_proof_is_linked_however_old(client):
    guarded("test_kill")
    first = send_tests("b0", test_kill="failed")
    for number in range(1, 23):
        send_tests(f"b{number}", test_kill="passed")
    page = client.get("/bugs/bug-7/")
    assert list(marks(page)) == [f"b{number}: passed" for number in range(3, 23)]
    assert result_url(first, "test_kill") in page.text


def test_a_scenario_has_a_strip_that_leads_to_its_runs(client):
    guarded()
    failed, passed = send_name("b1", FAIL), send_name("b2", PASS)
    expected = {"b1: failed": failed.get_absolute_url(), "b2: passed": passed.get_absolute_url()}
    assert marks(client.get("/bugs/bug-7/")) == expected


def test_the_api_tells_the_same_of_a_bugs_guards(client):
    guarded("test_kill", sections={"Fix": "Added test_other."})
    send_tests("b1", test_kill="failed")
    send_tests("b2", test_kill="passed", test_other="passed")
    recent = [{"build": "b1", "variant": "", "state": "failed"}, {"build": "b2", "variant": "", "state": "passed"}]
    assert client.get("/api/v1/bugs/bug-7/guards").json() == {
        "evidence": "proven",
        "guards": [{"name": "test_kill", "type": "test", "state": "passed", "failed_on": "b1", "recent": recent}],
        "proposals": [{"name": "test_other", "doubt": ""}],
    }


def test_tests_are_edited_on_the_bugs_page_and_a_mistyped_one_is_pointed_out(editor):
    guarded()
    send_tests("b1", test_kill="passed")
    editor.post("/bugs/bug-7/", {"field": "tests", "seen": "", "value": "test_kill\r\ntest_kil\r\n"})
    assert values_of(get_bug("bug-7"))["tests"] == ["test_kill", "test_kil"]
    assert editor.get("/bugs/bug-7/").text.count("No imported result has a test of this name") == 1


@pytest.mark.parametrize("name", ["test_kill", "adds 1, 2 and 3", "test_size[a,b]", "TestQueue/empty", "x" * 400])
def test_opening_a_bug_for_a_failure_sets_the_guard_and_a_second_person_is_told(editor, client_as, name):
    run = send_tests("b1", **{name: "failed"})
    address = result_url(run, UnitTest.objects.get().name) + "bug/"
    assert address in editor.get(f"/builds/{run.build_id}/").text
    assert "said why" in editor.get(address).text

    editor.post(address, {"title": "Slots leak"})
    bug = Bug.objects.get()
    assert (bug.evidence, len(values_of(bug)["tests"])) == ("failing", 1)
    assert address not in editor.get(f"/builds/{run.build_id}/").text
    late = client_as("editor", "second").post(address, {"title": "Typed with care"})
    assert f"guards {bug.public_id} already" in late.text
    assert ("Typed with care" in late.text, Bug.objects.count()) == (True, 1)


def test_a_new_bugs_guard_is_told_from_a_namesake_in_another_program(editor):
    send_tests("b1", group="other", test_init="passed")
    run = send_tests("b1", test_init="failed")
    editor.post(f"/builds/{run.build_id}/tests/{UnitTest.objects.get(group='queue').pk}/bug/", {"title": "Init"})
    assert values_of(Bug.objects.get())["tests"] == ["queue::test_init"]


def test_a_test_is_given_to_a_bug_that_there_is(editor):
    guarded()
    address = result_url(send_tests("b1", test_kill="failed"), "test_kill") + "guard/"
    assert "There is no bug" in editor.post(address, {"bug": "bug-8"}, follow=True).text
    editor.post(address, {"bug": " BUG-7 "})
    assert evidence() == "failing"


def test_accepting_all_from_a_page_left_open_adds_nothing_that_it_did_not_show(editor):
    guarded(sections={"Fix": "Added test_kill and test_late."})
    send_tests("b1", test_kill="passed")
    left_open = editor.get("/bugs/-/proposals/")
    send_tests("b2", test_kill="passed", test_late="passed")
    page = editor.post("/bugs/-/proposals/", {"shown": hidden(left_open, "shown")}, follow=True)
    assert ("have changed" in page.text, evidence()) == (True, "none")
    editor.post("/bugs/-/proposals/", {"shown": hidden(page, "shown")})
    assert values_of(get_bug("bug-7"))["tests"] == ["test_kill", "test_late"]


def test_a_builds_tests_come_worst_first_and_are_found_by_state_and_name(client):
    run = send_tests("b1", test_a="passed", test_b="skipped", test_c="error", test_d="failed")

    def listed(query):
        return re.findall(r">test_(\w)</a>", client.get(f"/builds/{run.build_id}/tests/?{query}").text)

    assert listed("") == listed("state=other") == ["d", "c", "b", "a"]
    assert (listed("state=skipped"), listed("q=TEST_C"), listed("q=none")) == (["b"], ["c"], [])


def test_the_builds_page_counts_each_builds_tests_for_the_variant_shown(client):
    send_tests("b1", test_a="failed", test_b="passed")
    send_tests("b2", test_a="passed", test_b="passed")
    send_tests(Provenance("b2", variant="asan"), test_a="error")

    def counts(query):
        return re.findall(r'state=\w+">\s*(\d+ \w+)', client.get(f"/builds/?show=named{query}").text)

    assert (counts(""), counts("&variant=asan")) == (["2 passed", "1 failed", "1 passed"], ["1 error"])


def upload(client, *reports, **fields):
    files = [SimpleUploadedFile(f"{at}.xml", report.encode()) for at, report in enumerate(reports)]
    return client.post("/builds/tests/upload/", {"reports": files, **fields}, follow=True)


def test_several_files_are_uploaded_as_one_import(editor):
    page = upload(editor, junit({"test_a": "passed"}), junit({"test_b": "failed"}), build="rc1", variant="ASan")
    assert "Imported 2 tests: 1 failed, 1 passed." in page.text
    assert (UnitRun.objects.get().source, UnitRun.objects.get().suite.variant) == ("0.xml, 1.xml", "asan")


@pytest.mark.parametrize(
    ("reports", "fields", "cause"),
    [
        ([], {"build": "rc1"}, "here is no file"),
        ([junit({"a": "passed"}), "<testsuite><testc"], {"build": "rc1"}, "cut short"),
        ([junit({"a": "passed"})], {}, "which build"),
        ([junit({"a": "passed"})], {"commit": "main"}, "full id"),
    ],
)
def test_a_refused_upload_names_its_cause_and_stores_nothing(editor, reports, fields, cause):
    page = upload(editor, *reports, **fields)
    assert (page.status_code, cause in page.text) == (400, True)
    assert (Build.objects.count(), UnitTest.objects.count()) == (0, 0)
