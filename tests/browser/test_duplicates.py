import pytest
from playwright.sync_api import expect

from scenarios.bugs.editing import get_bug
from scenarios.bugs.models import Bug
from tests.support.browser import answers_withheld, serious_findings
from tests.support.morning import KINDS, morning

pytest_plugins = ["tests.support.records"]

QUEUE = "/bugs/?q=severity:unknown+-status:duplicate"


@pytest.fixture
def log(page, sign_in, folder):
    for number in (1, 2, 3):
        folder.add(f"bug-{number}", title=f"Job {number} lost its slot", files=[f"src/{number}.c"])
    for number in (4, 5):
        folder.add(f"bug-{number}", title=f"The pager hangs at row {number}", body="It never returns.")
    folder.load()
    sign_in("editor")


def originals():
    return dict(Bug.objects.exclude(duplicate_of="").values_list("number", "duplicate_of"))


def expect_outcome(page, text):
    expect(page.locator(".outcome")).to_contain_text(text)


def test_the_status_duplicate_asks_of_what_and_undo_takes_it_back(log, page):
    page.goto("/bugs/?sort=id")
    page.keyboard.type("jjjs5")
    dialog = page.get_by_role("dialog")
    expect(dialog).to_contain_text("bug-3: duplicate of what?")
    expect(dialog.get_by_role("button").first).to_contain_text("bug-1")
    assert serious_findings(page) == []
    page.keyboard.type("1")
    expect_outcome(page, "Duplicate of: bug-1")
    assert originals() == {3: "bug-1"}
    page.keyboard.type("u")
    expect_outcome(page, "Undone on bug-3")
    assert (originals(), get_bug("bug-3").status) == ({}, "open")


def test_keys_typed_ahead_merge_and_rate_one_kind_after_another(log, page):
    page.goto(QUEUE)
    with answers_withheld():
        page.keyboard.type("gd1v2d1v4")
    expect(page.get_by_text("This queue is clear")).to_be_visible()
    assert originals() == {2: "bug-1", 3: "bug-1", 5: "bug-4"}
    assert (get_bug("bug-1").severity, get_bug("bug-4").severity) == ("high", "low")


def test_the_keys_that_merge_a_queue_leave_unrelated_reports_alone(page, sign_in, folder):
    for number, title in enumerate(["Slots leak", "The pager hangs", "Licences vanish", "Help is cut"], start=1):
        folder.add(f"bug-{number}", title=title)
    folder.load()
    sign_in("editor")
    page.goto(QUEUE)
    page.keyboard.type("gAd1")
    expect_outcome(page, "Nothing to merge")
    assert originals() == {}


def test_a_status_for_a_group_of_duplicates_is_confirmed_from_the_keyboard(log, page):
    page.goto("/bugs/?group=kind")
    page.keyboard.type("jd1")
    expect_outcome(page, "Changed 2 bugs")
    page.goto("/bugs/?q=status:duplicate&group=kind")
    page.keyboard.type("js3")
    expect_outcome(page, "2 of the selected bugs are duplicates of bug-1")
    page.keyboard.press("Enter")
    expect_outcome(page, "Changed bug-1")
    assert (originals(), get_bug("bug-1").status) == ({2: "bug-1", 3: "bug-1"}, "fixed")


def test_an_id_typed_before_the_likely_originals_have_come_is_taken(log, page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jd/5\n")
    expect_outcome(page, "Duplicate of: bug-5")
    assert originals() == {1: "bug-5"}


def test_an_id_typed_while_an_earlier_edit_is_on_its_way_is_taken(log, page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jv1jd/bug-5\njv4")
    expect_outcome(page, "low")
    assert (originals(), get_bug("bug-3").severity) == ({2: "bug-5"}, "low")


def test_a_search_typed_ahead_of_an_answer_is_no_run_of_commands(log, page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jjd1/bug-4")
    expect(page.locator(".bug-title")).to_have_text(["The pager hangs at row 4"])
    assert originals() == {2: "bug-1"}


def test_a_click_in_the_box_may_overtake_the_likely_originals(log, page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jd")
        page.get_by_label("Find the original").click()
        page.keyboard.type("4\n")
    expect_outcome(page, "Duplicate of: bug-4")


def test_escape_before_the_answer_marks_nothing(log, page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jjd")
        page.keyboard.press("Escape")
        page.keyboard.type("v1")
    expect_outcome(page, "Changed bug-2")
    assert (originals(), get_bug("bug-2").severity) == ({}, "critical")


def test_a_bug_page_marks_by_words_and_takes_it_back(log, page):
    page.goto("/bugs/bug-1/")
    page.keyboard.type("d/row 4\n1")
    expect(page.locator(".original")).to_contain_text("The pager hangs at row 4")
    expect(page.locator("#bug-state")).to_contain_text("duplicate")
    assert (originals(), serious_findings(page)) == ({1: "bug-4"}, [])
    page.get_by_role("button", name="Not a duplicate").click()
    expect(page.locator("#bug-state")).to_contain_text("open")
    expect(page.locator(".original")).to_have_count(0)


def test_a_new_bug_shows_likely_duplicates_while_one_types(log, page):
    page.goto("/bugs/new/")
    page.get_by_label("Title").press_sequentially("pager hang")
    expect(page.locator("#likely a")).to_have_attribute("href", "/bugs/bug-4/")
    expect(page.locator("#likely a")).to_be_in_viewport()
    expect(page.get_by_label("Title")).to_be_focused()
    assert serious_findings(page) == []
    page.get_by_role("button", name="Create bug").click()
    page.wait_for_url("**/bug-6/")


def test_every_match_is_merged_across_pages_and_a_row_taken_out_ends_that_selection(page, sign_in, folder):
    folder.log(*(entry for _, entry in morning(60)))
    folder.load()
    sign_in("editor")
    page.goto(QUEUE)
    page.keyboard.type("jA")
    expect(page.locator("#ticked-count")).to_have_text("60 selected")
    page.keyboard.type("x")
    expect(page.locator("#ticked-count")).to_have_text("19 selected")
    page.keyboard.type("gAd1")
    expect_outcome(page, f"Changed {60 - KINDS} bugs")
    assert Bug.objects.filter(duplicate_of="").count() == KINDS
    assert serious_findings(page) == []
