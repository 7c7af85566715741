"""Choosing, dropping and pasting files in Chromium."""

from playwright.sync_api import expect

from scenarios.bugs.attachments.models import BugAttachment
from tests.support.browser import serious_findings
from tests.support.populate import png

SEND = """(target, [how, name, size]) => {
  const files = new DataTransfer();
  files.items.add(new File(["x".repeat(size)], name));
  const options = { bubbles: true, cancelable: true, dataTransfer: files, clipboardData: files };
  target.dispatchEvent(how === "drop" ? new DragEvent(how, options) : new ClipboardEvent(how, options));
}"""


def test_files_collect_from_all_three_ways_and_one_that_is_too_large_leaves_the_comment(page, sign_in, bundled):
    sign_in("editor")
    page.goto("/bugs/bug-1800/")
    text = page.get_by_label("Comment", exact=True)
    text.fill("It hangs like this.")
    page.get_by_label("Attachments").set_input_files({"name": "shot.png", "mimeType": "image/png", "buffer": png()})
    for sent in (["drop", "sim.log", 5], ["paste", "a.replay", 3], ["paste", "wrong", 1], ["drop", "core", 21 << 20]):
        text.evaluate(SEND, sent)
    expect(page.get_by_text("core is larger than the limit of 20 MB")).to_be_visible()
    page.get_by_label("Do not attach wrong").click()
    page.get_by_role("button", name="Comment", exact=True).click()

    expect(page.locator("#timeline .comment")).to_have_text("It hangs like this.")
    page.get_by_alt_text("Attachment shot.png").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("Attachment shot.png")).to_have_js_property("naturalWidth", 8)
    stored = [(each.name, bytes(each.data)) for each in BugAttachment.objects.order_by("pk")]
    assert stored == [("shot.png", png()), ("sim.log", b"xxxxx"), ("a.replay", b"xxx")]
    expect(page.locator("[data-attach-list] li")).to_have_count(0)
    assert serious_findings(page) == []

    page.get_by_label("What to do with a.replay").click()
    page.get_by_role("button", name="Add to the files of bug-1800").click()
    expect(page.get_by_text("The program now starts with a.replay")).to_be_visible()
