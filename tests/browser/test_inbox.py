import pytest
from playwright.sync_api import expect

from scenarios.bugs.editing import add_comment, create_bug, edit_bug
from tests.support.browser import serious_findings
from tests.support.inbox import ADA, BOB, told


@pytest.fixture
def bug(page, sign_in):
    sign_in("editor", "ada")
    return create_bug(BOB, title="The pager hangs")


def test_entries_are_marked_in_place_and_opening_one_reads_it(page, bug):
    for text in ("@ada first", "@ada second", "@ada third"):
        add_comment(bug, text, BOB)
    page.goto("/inbox/?show=unread")
    count = page.locator("#inbox-link .count")
    page.get_by_role("button", name="Mark read").first.press("Enter")
    expect(count).to_have_text("2 unread")
    expect(page.get_by_role("button", name="Mark read").first).to_be_focused()

    page.goto("/inbox/")
    assert serious_findings(page) == []
    page.locator(".is-unread .entry-title").first.click()
    expect(page.locator("h1")).to_have_text("The pager hangs")
    expect(count).to_have_text("1 unread")

    page.go_back()
    expect(page.locator(".is-unread")).to_have_count(1)
    add_comment(bug, "@ada late", BOB)
    page.get_by_role("button", name="Mark all read").click()
    expect(page.locator(".is-unread blockquote")).to_have_text(["@ada late"])


def test_watch_follows_the_assignee_and_the_bulk_bar_offers_the_accounts(page, bug):
    page.goto("/bugs/")
    page.keyboard.type("jx")
    page.get_by_label("Bulk edit").select_option("assignee")
    expect(page.locator("#words-assignee option")).to_have_attribute("value", "ada")

    page.goto(bug.get_absolute_url() + "?edit=assignee")
    page.locator("#part-assignee [name=value]").fill("ada")
    page.keyboard.press("Enter")
    expect(page.locator("#bug-watch")).to_contain_text("because it is assigned to you")
    page.get_by_role("button", name="Unwatch").click()
    expect(page.get_by_role("button", name="Watch", exact=True)).to_be_focused()
    edit_bug(bug, {"status": "fixed"}, BOB)
    assert told(ADA) == []
