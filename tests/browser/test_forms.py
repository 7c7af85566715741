"""Forms in a real browser: on a slow line, when the sign-in has ended, and beside another editor."""

import pytest
from django.contrib.sessions.models import Session
from playwright.sync_api import expect

from scenarios.bugs.attachments.models import BugAttachment
from scenarios.bugs.editing import edit_bug, get_bug, sections_of, values_of
from scenarios.bugs.models import Bug
from scenarios.core.models.accounts import ApiToken, User
from scenarios.library.editing import save_details
from scenarios.library.snapshots import get_scenario
from tests.support.browser import answers_withheld, serious_findings
from tests.support.clusters import SAMPLE
from tests.support.populate import png
from tests.support.site import PASSWORD

pytest_plugins = ["tests.support.records"]
QUEUE = "/bugs/?q=severity:unknown&sort=id"


@pytest.fixture
def open_page(browser, live_server, transactional_db, folder):
    """A signed-in page on five bugs. Unlike `page`, it may meet a 403 or a dead line."""
    for number in range(1, 6):
        folder.add(f"bug-{number}", title=f"Slots are counted {number} times")
    folder.load()
    User.objects.create_user("ada", password=PASSWORD, role="editor")
    contexts, errors = [], []

    def open_at(path, **options):
        contexts.append(browser.new_context(base_url=live_server.url, **options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: errors.append(str(error)))
        page.goto("/accounts/login/")
        sign_in(page)
        page.goto(path)
        return page

    yield open_at
    for context in contexts:
        context.close()
    assert errors == []


def sign_in(page):
    page.get_by_label("Username").fill("ada")
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_role("button", name="Sign in", exact=True).click()
    expect(page.locator(".top-account summary")).to_have_text("ada")


def add_latency(page, milliseconds=250):
    session = page.context.new_cdp_session(page)
    session.send("Network.enable")
    conditions = {"offline": False, "latency": milliseconds, "downloadThroughput": -1, "uploadThroughput": -1}
    session.send("Network.emulateNetworkConditions", conditions)


def click_twice(page, name):
    """Two clicks 150 ms apart on a slow line, so that the second sends the form again and drops the first answer."""
    add_latency(page, 600)
    button = page.get_by_role("button", name=name, exact=True)
    button.evaluate("button => { button.click(); setTimeout(() => button.click(), 150) }")


def severities():
    return list(Bug.objects.order_by("number").values_list("severity", flat=True))


def answer_dialogs(page, accept):
    """Returns the list that the kind of each dialog is added to."""
    asked = []

    def answer(dialog):
        asked.append(dialog.type)
        dialog.accept() if accept else dialog.dismiss()

    page.on("dialog", answer)
    return asked


def test_two_clicks_file_one_bug_and_make_one_token_which_a_reload_shows_again(open_page):
    page = open_page("/bugs/new/")
    asked = answer_dialogs(page, accept=True)
    page.get_by_label("Title").fill("The pager hangs")
    click_twice(page, "Create bug")
    expect(page).to_have_url("/bugs/bug-6/")
    assert (Bug.objects.count(), asked) == (6, [])

    page.goto("/accounts/")
    page.get_by_label("Token name").fill("CI")
    click_twice(page, "Create token")
    token = page.locator("[data-copy-text]").text_content()
    page.reload()
    assert (page.locator("[data-copy-text]").text_content(), ApiToken.objects.count()) == (token, 1)


def test_two_clicks_on_apply_keep_its_undo_and_two_on_undo_say_that_it_is_undone(open_page):
    page = open_page(QUEUE)
    page.keyboard.type("jxjx")
    page.get_by_label("Value").fill("fixed")
    click_twice(page, "Apply")
    expect(page.locator(".outcome")).to_contain_text("Changed 2 bugs")
    click_twice(page, "Undo")
    expect(page.locator(".outcome")).to_contain_text("Undone on 2 bugs")


def test_seen_again_counts_a_double_click_once_and_a_later_click_too(open_page):
    page = open_page("/bugs/bug-1/")
    key = page.locator("form:has([name=seen-again]) [name=form_key]")
    first_key = key.input_value()
    click_twice(page, "Seen again")
    expect(key).not_to_have_value(first_key)
    assert values_of(get_bug("bug-1"))["occurrences"] == 2
    page.get_by_role("button", name="Seen again").click()
    expect(page.locator("#timeline")).to_contain_text("from 2 to 3")


def test_a_double_clicks_second_half_does_not_hit_what_the_first_brought(open_page, folder):
    folder.add("bug-9")
    page = open_page("/bugs/-/import/")
    page.get_by_label("Files").set_input_files(folder.path / "bug-9.md")
    page.get_by_role("button", name="Import these files").click()
    page.get_by_role("link", name="Go to the bugs").hover()
    page.evaluate("addEventListener('click', () => (window.wasClicked = true))")
    page.mouse.down(click_count=2)
    page.mouse.up(click_count=2)
    assert page.evaluate("[location.pathname, window.wasClicked]") == ["/bugs/-/import/", None]
    asked = answer_dialogs(page, accept=True)
    page.get_by_role("link", name="Go to the bugs").click()
    expect(page).to_have_url("/bugs/")
    assert asked == []


def test_keys_typed_ahead_on_a_slow_line_reach_one_bug_each(open_page):
    page = open_page(QUEUE)
    add_latency(page)
    page.keyboard.type("jv1v2v3")
    page.keyboard.press("Enter")
    page.wait_for_url("**/bug-4/")
    assert severities() == ["critical", "high", "medium", "unknown", "unknown"]


def test_a_correction_typed_ahead_on_a_bugs_page_is_no_conflict_with_oneself(open_page):
    page = open_page("/bugs/bug-1/")
    with answers_withheld():
        page.keyboard.type("v1v4")
    expect(page.locator("#bug-state")).to_contain_text("low")


def test_a_failed_key_keeps_the_selection_and_drops_the_keys_behind_it(open_page):
    page = open_page(QUEUE)
    page.context.set_offline(True)
    page.keyboard.type("jxjxv1")
    expect(page.locator("#toasts")).to_contain_text("The server did not answer")
    expect(page.locator("[name=bug]:checked")).to_have_count(2)
    page.context.set_offline(False)

    Session.objects.all().delete()
    with answers_withheld():
        page.keyboard.type("v1jx")
    expect(page.locator("#toasts")).to_contain_text("You are signed out")
    expect(page.locator("[name=bug]:checked")).to_have_count(2)


def test_undo_is_still_there_after_back(open_page):
    page = open_page(QUEUE)
    page.keyboard.type("jv1")
    page.keyboard.press("Enter")
    page.wait_for_url("**/bug-2/")
    page.go_back()
    page.get_by_role("button", name="Undo").click()
    expect(page.locator(".outcome")).to_contain_text("Undone on bug-1")
    page.reload()
    expect(page.get_by_role("button", name="Undo")).to_have_count(0)


@pytest.mark.parametrize("script", [True, False], ids=["with JavaScript", "without"])
def test_a_new_bug_comes_through_an_ended_sign_in(open_page, script):
    page = open_page("/bugs/new/", java_script_enabled=script)
    page.get_by_label("Title").fill("The pager hangs")
    page.get_by_label("Description").fill("One.\n\nTwo.")
    Session.objects.all().delete()
    page.get_by_role("button", name="Create bug").click()
    expect(page.get_by_text("Your form is kept")).to_be_visible()
    sign_in(page)
    expect(page.get_by_text("The pager hangs")).to_be_visible()
    if script:
        assert serious_findings(page) == []
    page.get_by_role("button", name="Send it now").click()
    page.wait_for_url("**/bug-6/")
    assert sections_of(get_bug("bug-6"))["Description"] == "One.\n\nTwo."


def test_signing_in_from_another_tab_lets_the_open_forms_be_sent(open_page):
    page = open_page("/bugs/bug-1/")
    new_bug = page.context.new_page()
    new_bug.goto("/bugs/new/")
    new_bug.get_by_label("Title").fill("The pager hangs")
    page.get_by_label("Edit fix").click()
    page.get_by_role("textbox", name="Fix").fill("Count once.")
    Session.objects.all().delete()
    page.get_by_role("button", name="Save").click()
    expect(page.locator("#toasts")).to_contain_text("Sign in from another tab")

    tab = page.context.new_page()
    tab.goto("/accounts/login/")
    sign_in(tab)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("textbox", name="Fix")).to_have_count(0)
    expect(page.locator("#toasts")).to_be_empty()
    assert sections_of(get_bug("bug-1"))["Fix"] == "Count once."
    new_bug.get_by_role("button", name="Create bug").click()
    new_bug.wait_for_url("**/bug-6/")


def test_escape_after_a_refused_save_and_a_link_both_ask_before_they_drop_text(open_page, actor):
    page = open_page("/bugs/bug-1/")
    asked = answer_dialogs(page, accept=False)
    page.get_by_label("Edit fix").click()
    text = page.get_by_role("textbox", name="Fix")
    text.fill("Count once.")
    page.get_by_role("link", name="Scenarios").first.click(no_wait_after=True)
    edit_bug(get_bug("bug-1"), {"section:Fix": "Someone was quicker."}, actor)
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_role("alert")).to_contain_text("Someone else changed the Fix")
    text.press("Escape")
    expect(text).to_have_value("Count once.")
    assert asked == ["beforeunload", "confirm"]

    page.get_by_role("button", name="Save").click()
    expect(text).to_have_count(0)
    page.get_by_role("link", name="Scenarios").first.click()
    page.wait_for_url("**/scenarios/")
    assert len(asked) == 2


def test_a_refused_sign_off_keeps_its_screenshot(open_page):
    page = open_page("/signoffs/new/?bug=bug-1")
    page.get_by_label("Build", exact=True).fill(" ")
    page.get_by_role("radio").first.check()
    page.get_by_label("Note").fill("Looks right.")
    page.get_by_label("Screenshots").set_input_files({"name": "shot.png", "mimeType": "image/png", "buffer": png()})
    page.get_by_role("button", name="Sign off").click()
    expect(page.get_by_label("Keep shot.png")).to_be_checked()
    page.get_by_label("Build", exact=True).fill("b1")
    click_twice(page, "Sign off")
    expect(page).to_have_url("/bugs/bug-1/")
    assert [bytes(each.data) for each in BugAttachment.objects.all()] == [png()]


@pytest.mark.parametrize("script", [True, False], ids=["with JavaScript", "without"])
def test_back_does_not_pass_the_conflict_check_by(open_page, stored, actor, script):
    scenario = stored(SAMPLE + "description: First.\n")
    page = open_page("/scenarios/sample/edit/", java_script_enabled=script)
    answer_dialogs(page, accept=True)
    page.get_by_label("Description").fill("First. Mine.")
    page.get_by_role("link", name="Cancel").click()
    page.wait_for_url("**/sample/")
    save_details(scenario.current_version(), "", "First.\n\nTheirs.", ["bug-1800"], actor)
    page.context.new_cdp_session(page).send("Network.clearBrowserCache")
    page.go_back()
    expect(page.get_by_text("has saved version 2 since")).to_be_visible()
    expect(page.get_by_label("Description")).to_have_value("First. Mine.")
    page.get_by_role("button", name="Save").click()
    expect(page.get_by_label("Description")).to_have_value("First. Mine.\n\nTheirs.")
    page.get_by_role("button", name="Save").click()
    page.wait_for_url("**/sample/")
    assert get_scenario("sample").current_version().description == "First. Mine.\n\nTheirs."


def test_two_editors_who_remove_and_change_checks_each_get_their_own(open_page, stored):
    stored(SAMPLE + "  - command: trace pc9v\n  - command: trace all\n")
    remover, changer = open_page("/scenarios/sample/"), open_page("/scenarios/sample/")
    changer.get_by_label("Edit the check trace pc9v").click()
    changer.get_by_label("Command").fill("trace pc13v")
    remover.get_by_label("Edit the check info worker pc13v").click()
    click_twice(remover, "Remove this check")
    expect(remover.get_by_text("Saved as version 2")).to_be_visible()
    changer.get_by_role("button", name="Save").click()
    expect(changer.get_by_text("Saved as version 3")).to_be_visible()
    assert [each["command"] for each in get_scenario("sample").current_version().checks] == ["trace pc13v", "trace all"]
