import pytest
from playwright.sync_api import expect

from scenarios.bugs.editing import create_bug, edit_bug, get_bug, sections_of
from scenarios.bugs.models import Bug
from tests.support.browser import answers_withheld, focus_is_above, serious_findings
from tests.support.records import record

pytest_plugins = ["tests.support.records"]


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
    with answers_withheld():
        page.keyboard.type("jv1jv2jv3jv4")
    expect(page.locator(".outcome")).to_contain_text("low")
    assert severities() == ["critical", "high", "medium", "low", "unknown"]


def test_a_picker_that_was_asked_for_before_the_answer_opens_on_the_right_bug(page):
    page.goto("/bugs/?sort=id")
    with answers_withheld():
        page.keyboard.type("jv1jjv")
        expect(page.locator(".outcome")).to_have_count(0)
    expect(page.get_by_role("dialog")).to_contain_text("Set severity of bug-3")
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
    page.get_by_label("Edit fix", exact=True).click()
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
    expect(page.get_by_label("Edit fix", exact=True)).to_be_visible()
    assert sections_of(get_bug("bug-1"))["Fix"] == "Count once."

    page.keyboard.type("cSame as bug-2")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#timeline .comment a")).to_have_attribute("href", "/bugs/bug-2/")
    page.get_by_role("heading", name="Similar bugs").scroll_into_view_if_needed()
    expect(page.locator(".neighbours li")).to_have_count(1)  # The other four are of one kind.


def test_chosen_files_are_previewed_at_once_and_imported_on_request(page, folder):
    folder.add("bug-9")
    page.goto("/bugs/-/import/")
    page.get_by_label("Files").set_input_files(folder.path / "bug-9.md")
    expect(page.locator("#report")).to_contain_text("1 created")
    assert (Bug.objects.count(), serious_findings(page)) == (5, [])
    page.get_by_role("button", name="Import these files").click()
    page.get_by_role("link", name="bug-9").click()
    page.get_by_role("heading", name="Timeline").scroll_into_view_if_needed()
    expect(page.locator("#timeline")).to_contain_text("editor imported bug-9.md")


def title(page, number):
    return page.get_by_role("link", name=f"Slots are counted {number} times")


def test_undo_puts_the_cursor_on_the_restored_bug_which_picker_and_toast_name(page):
    page.goto("/bugs/?q=severity:unknown&sort=id")
    page.keyboard.type("jjv2")
    expect(page.locator(".outcome")).to_contain_text("Changed bug-2.")
    page.keyboard.type("u")
    expect(page.locator(".outcome")).to_contain_text("Undone on bug-2.")
    expect(title(page, 2)).to_be_focused()
    page.keyboard.type("v")
    expect(page.get_by_role("dialog")).to_contain_text("Set severity of bug-2")
    page.keyboard.press("Escape")
    page.keyboard.type("xjxs")
    expect(page.get_by_role("dialog")).to_contain_text("Set status of 2 bugs")


def test_a_correction_typed_before_the_server_answers_reaches_the_same_bug(page):
    page.goto("/bugs/?q=severity:unknown&sort=id")
    with answers_withheld():
        page.keyboard.type("jjv2uv1")
        assert severities() == ["unknown"] * 5
    expect(page.locator(".outcome")).to_contain_text("critical")
    assert severities() == ["unknown", "critical", "unknown", "unknown", "unknown"]


def test_back_from_a_bug_shows_the_list_as_it_is_now_and_keeps_the_place(page):
    page.goto("/bugs/?q=severity:unknown&sort=id")
    page.keyboard.type("jjjjxkk")
    page.keyboard.press("Enter")
    page.wait_for_url("**/bug-2/")
    page.keyboard.type("v2")
    expect(page.locator("#bug-state")).to_contain_text("high")
    page.go_back()
    expect(title(page, 3)).to_be_focused()
    expect(title(page, 2)).to_have_count(0)
    expect(page.locator("[name=bug]:checked")).to_have_attribute("aria-label", "Select bug-4")


def test_the_bulk_bar_is_worked_from_the_keyboard_and_gives_the_cursor_back(page):
    page.goto("/bugs/?sort=id")
    page.keyboard.type("jjjb")
    page.keyboard.press("Tab")
    page.keyboard.type("fxed\n")
    expect(page.get_by_role("alert")).to_contain_text("did you mean 'fixed'?")
    expect(page.get_by_label("Value")).to_be_focused()
    page.get_by_label("Value").fill("fixed")
    page.get_by_role("button", name="Apply").click()
    expect(page.locator(".outcome")).to_contain_text("Changed bug-3.")
    expect(title(page, 3)).to_be_focused()
    for keys in ("xjx", "b"):
        page.keyboard.type(keys)
        expect(page.locator(".bulk-bar")).to_be_visible()
        page.keyboard.press("Escape")
        expect(page.locator(".bulk-bar")).to_be_hidden()
        expect(title(page, 4)).to_be_focused()


def test_on_a_phone_the_toast_leaves_the_bulk_bar_free(page):
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/bugs/?sort=id")
    page.keyboard.type("jv1")
    expect(page.locator(".outcome")).to_be_visible()
    page.keyboard.type("x")
    toast, bar = (page.locator(name).bounding_box() for name in (".outcome", ".bulk-bar"))
    assert toast["y"] + toast["height"] <= bar["y"]


def test_escape_asks_before_it_drops_typed_text(page):
    page.goto("/bugs/bug-1/")
    page.get_by_label("Edit fix", exact=True).click()
    text = page.get_by_role("textbox", name="Fix")
    text.fill("Count once.")
    page.once("dialog", lambda dialog: dialog.dismiss())
    page.keyboard.press("Escape")
    expect(text).to_have_value("Count once.")
    page.once("dialog", lambda dialog: dialog.accept())
    page.keyboard.press("Escape")
    expect(text).to_have_count(0)
    assert sections_of(get_bug("bug-1"))["Fix"] == "None yet."


def test_control_enter_creates_a_new_bug(page):
    page.goto("/bugs/new/")
    page.get_by_label("Title").fill("The pager hangs")
    page.get_by_label("Description").press("Control+Enter")
    page.wait_for_url("**/bug-6/")
    assert get_bug("bug-6").title == "The pager hangs"


def test_what_gets_the_focus_is_never_behind_the_bulk_bar(page, actor):
    for number in range(20):
        create_bug(actor, title=f"Fault {number}")
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/bugs/")
    page.locator("[name=bug]").first.check()
    for _ in range(24):
        page.keyboard.press("Tab")
        assert focus_is_above(page, ".bulk-bar")
