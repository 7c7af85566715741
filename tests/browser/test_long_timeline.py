"""The timeline arrives after its page, and must not carry off what someone is looking at."""

import pytest
from playwright.sync_api import expect

from scenarios.bugs.editing import add_comment, get_bug

pytest_plugins = ["tests.support.records"]


@pytest.fixture(autouse=True, params=[1280, 390])
def long_bug(request, page, sign_in, folder, actor):
    folder.add("bug-1")
    folder.add("bug-2")
    folder.load()
    for number in range(60):
        add_comment(get_bug("bug-1"), f"Seen on node {number}, like bug-2.", actor)
    sign_in("editor")
    page.set_viewport_size({"width": request.param, "height": 500})
    page.goto("/bugs/bug-1/")


def test_the_comment_form_stays_in_view_while_the_timeline_arrives_and_grows(page):
    button = page.get_by_role("button", name="Comment", exact=True)
    page.keyboard.press("c")
    expect(page.locator("#timeline .comment")).to_have_count(60)
    expect(button).to_be_in_viewport()
    page.keyboard.type("Once more.")
    page.keyboard.press("Control+Enter")
    expect(page.locator("#timeline").get_by_text("Once more.")).to_be_in_viewport()
    expect(button).to_be_in_viewport()


def test_back_and_reload_return_to_the_comment_that_was_being_read(page):
    comment = page.locator("#timeline .comment", has_text="node 40,")
    page.get_by_role("heading", name="Timeline").evaluate("heading => heading.scrollIntoView()")
    comment.get_by_role("link").click()
    page.wait_for_url("**/bug-2/")
    page.go_back()
    expect(comment).to_be_in_viewport()
    page.reload()
    expect(comment).to_be_in_viewport()
