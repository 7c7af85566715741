from playwright.sync_api import expect

from tests.support.browser import serious_findings
from tests.support.reviews import CRASH, file_of, send_files


def test_a_build_is_reviewed_by_keyboard_alone(page, sign_in):
    files = {f"same{number}.yaml": (file_of(f"same{number}"), "used=2") for number in range(6)}
    address = send_files(files | {"odd.yaml": (file_of("odd"), "used=9"), "boom.yaml": (file_of("boom", CRASH), CRASH)})
    sign_in("editor")
    page.goto(address.removesuffix("review/"))
    page.get_by_role("link", name="Review the differences").click()
    expect(page.locator("[data-accepted]")).to_have_text("0 of 2 accepted")
    for key in "jajaaka":  # The crash cannot be accepted, and the first of the other two is taken back.
        page.keyboard.press(key)
    expect(page.locator("[data-accepted]")).to_have_text("1 of 2 accepted")
    with page.expect_download() as download:
        page.keyboard.press("p")
    patch = download.value.path().read_text()
    assert "+      used=9" in patch
    assert "same" not in patch
    assert serious_findings(page) == []
