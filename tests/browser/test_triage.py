import pytest
from playwright.sync_api import expect

from scenarios.models.bugs import Bug
from scenarios.services.bugs import edit_bug, get_bug, sections_of
from tests.support.browser import serious_findings
from tests.support.records import record

pytest_plugins = ["tests.support.records"]

expect.set_options(timeout=20_000)


@pytest.fixture(autouse=True)
def log(page, sign_in, folder):
    for number in range(1, 6):
        folder.add(f"bug-{number}", title=f"Slots are counted {number} times", tags=["slots"])
    folder.load()
    sign_in("editor")


def severities():
    return list(Bug.objects.order_by("number").values_list("severity", flat=True))


def test_a_queue_is_cleared_from_the_keyboard_and_only_that_is_exported(page, folder):
    page.goto("/bugs/?q=severity:unknown&sort=id")
    page.keyboard.type("jv2")
    expect(page.locator(".bug-title").first).to_have_text("Slots are counted 2 times")
    expect(page.locator(".bug-title").first).to_be_focused()
    page.keyboard.type("xjxv4")
    expect(page.locator(".outcome")).to_contain_text("Changed 2 bugs")
    assert severities() == ["high", "low", "low", "unknown", "unknown"]
    page.keyboard.press("u")
    expect(page.locator(".outcome")).to_contain_text("Undone on 2 bugs")
    assert [public_id for public_id, result in folder.export().items() if result == "written"] == ["bug-1"]
    assert folder.text("bug-1.md") == record("bug-1", "Slots are counted 1 times", severity="high", tags=["slots"])


def test_keys_pressed_faster_than_the_server_answers_all_count(page):
    page.goto("/bugs/?sort=id")
    page.keyboard.type("jv1jv2jv3jv4")
    expect(page.locator(".outcome")).to_contain_text("low")
    assert severities() == ["critical", "high", "medium", "low", "unknown"]


def test_an_answer_that_arrives_under_an_open_dialog_does_not_move_the_cursor(page):
    page.goto("/bugs/?sort=id")
    held = []
    page.route("**/bugs/?sort=id", lambda route: held.append(route), times=1)
    with page.expect_request("**/bugs/?sort=id"):
        page.keyboard.type("jv1")
    page.keyboard.type("jjv")
    held[0].continue_()
    expect(page.locator(".outcome")).to_contain_text("critical")
    page.keyboard.type("3jv4")
    expect(page.locator(".outcome")).to_contain_text("low")
    assert severities() == ["critical", "unknown", "medium", "low", "unknown"]


def test_searching_lives_in_the_address_and_back_works(page):
    page.goto("/bugs/")
    page.keyboard.type("/bug-3")
    expect(page.locator(".bug-rows > li")).to_have_count(1)
    page.locator(".facets").get_by_role("link", name="slots").click()
    expect(page.locator("[name=q]").first).to_have_value("bug-3 tag:slots")
    page.go_back()
    expect(page.locator("[name=q]").first).to_have_value("bug-3")
    page.wait_for_load_state()
    page.keyboard.type("?")
    expect(page.get_by_role("dialog")).to_contain_text("Set the severity")
    assert serious_findings(page) == []


def test_a_field_is_edited_in_place_while_another_form_keeps_its_text(page, actor):
    page.goto("/bugs/bug-1/")
    page.get_by_label("Edit fix").click()
    page.get_by_role("textbox", name="Fix").fill("Count once.")
    page.get_by_label("Edit tags").click()
    page.get_by_role("combobox", name="Tags").fill("slots, pager")
    assert serious_findings(page) == []
    page.keyboard.press("Enter")
    expect(page.get_by_label("Edit tags")).to_be_focused()
    expect(page.locator("#timeline")).to_contain_text("+pager")
    page.keyboard.type("s3")
    expect(page.locator("#bug-state")).to_contain_text("fixed")

    edit_bug(get_bug("bug-1"), {"section:Fix": "Someone was quicker."}, actor)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone else changed the Fix")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Edit fix")).to_be_visible()
    assert sections_of(get_bug("bug-1"))["Fix"] == "Count once."

    page.keyboard.type("cSame as bug-2")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#timeline .comment a")).to_have_attribute("href", "/bugs/bug-2/")
    expect(page.locator(".neighbours li")).to_have_count(4)


def test_chosen_files_are_previewed_at_once_and_imported_on_request(page, folder):
    folder.add("bug-9")
    page.goto("/bugs/-/import/")
    page.get_by_label("Files").set_input_files(folder.path / "bug-9.md")
    expect(page.locator("#report")).to_contain_text("1 created")
    assert (Bug.objects.count(), serious_findings(page)) == (5, [])
    page.get_by_role("button", name="Import these files").click()
    page.get_by_role("link", name="bug-9").click()
    expect(page.locator("#timeline")).to_contain_text("editor imported bug-9.md")
