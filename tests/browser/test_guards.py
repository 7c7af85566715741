from playwright.sync_api import expect

from scenarios.guards.proofs import keep_proof
from scenarios.proving.proofs import Proof
from tests.support.browser import serious_findings
from tests.support.releases import guarded_bug
from tests.support.unit_tests import CI, guarded, junit, send_tests


def test_proposals_become_guards_whose_failure_is_a_click_away(page, sign_in):
    guarded(sections={"Fix": "Added test_kill. Only bug-9 (test_other) still fails."})
    send_tests("b1", test_kill="failed", test_other="failed")
    send_tests("b2", test_kill="passed", test_other="failed")
    sign_in("editor")
    page.goto("/bugs/bug-7/")
    page.get_by_role("button", name="Add as guards").click()
    expect(page.locator("#fix-answer")).to_contain_text("its guards pass")
    assert serious_findings(page) == []

    page.get_by_role("link", name="Edit tests").click()
    page.get_by_role("textbox", name="Tests").fill("test_kill\ntest_other")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#fix-answer")).to_contain_text("a guard fails")
    page.get_by_role("link", name="b2: failed").click()
    expect(page.locator("pre")).to_have_text("test_other said why")


def test_an_uploaded_failure_gets_a_bug(page, sign_in):
    sign_in("editor")
    page.goto("/builds/")
    page.get_by_role("link", name="Upload test results").click()
    report = {"name": "log.xml", "mimeType": "text/xml", "buffer": junit({"test_kill": "failed"}).encode()}
    page.get_by_label("Reports").set_input_files(report)
    page.get_by_role("button", name="Import").click()
    expect(page.get_by_role("alert")).to_contain_text("which build")
    page.get_by_label("Build", exact=True).fill("rc1")  # The file is still there.
    page.get_by_role("button", name="Import").click()
    expect(page.locator("h1")).to_have_text("Unit tests of rc1")
    assert serious_findings(page) == []
    page.get_by_role("link", name="Open a bug").click()
    page.get_by_role("button", name="Open the bug").click()
    expect(page.locator("#guards .guard")).to_contain_text("test_kill")


def test_a_share_of_all_fixed_bugs_stays_on_one_line(page):
    guarded_bug("test_kill")
    send_tests("b1", test_kill="passed")
    page.goto("/")
    share = page.locator(".shares strong").first
    expect(share).to_have_text("100%")
    assert share.bounding_box()["height"] < 26


def test_a_proof_shows_both_sides_until_an_editor_corrects_the_commit(page, sign_in):
    guarded("test_kill", "test_sort")
    send_tests("b1", test_kill="passed", test_sort="passed")
    fix = {"commit": "b" * 40, "parent": "a" * 40, "subject": "Free a killed job's slots", "found_by": "message"}
    sides = {"before": ["test_kill: failed", "queue.c:12: 2 != 0"], "after": ["test_kill: passed"]}
    guards = [
        {"kind": "test", "name": "test_kill", "verdict": "proven", **sides},
        {"kind": "test", "name": "test_sort", "verdict": "missed"},
    ]
    keep_proof(Proof(bug="bug-7", verdict="proven", fix=fix, guards=guards), CI)
    sign_in("editor")
    page.goto("/bugs/bug-7/")
    expect(page.locator("#fix-proof .diff")).to_contain_text("2 != 0")
    expect(page.locator("#guards .guard").last).to_contain_text("missed")
    assert serious_findings(page) == []

    page.get_by_role("link", name="Edit fixed by").click()
    page.get_by_role("combobox", name="Fixed by").fill("c0ffee1")
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#fix-proof")).to_contain_text("Fixed by c0ffee1")
    expect(page.locator("#fix-proof .diff")).to_have_count(0)
    expect(page.locator("#fix-answer")).not_to_contain_text("proven")
