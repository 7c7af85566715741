from playwright.sync_api import expect

from scenarios.bugs.editing import create_bug
from tests.support.browser import serious_findings
from tests.support.captures import GOOD, UNSCALED, ZERO_TYPE, image, judged, sign, worker

RECORD = """---
id: "bug-1800"
status: "fixed"
severity: "low"
---

# bug-1800: Consumable sizes are not scaled

## Description
mem is printed as bare bytes.

## Verification
Looked at on the test cluster.

## References
- None
"""


def paste(page, text, build):
    page.get_by_label("What the build printed").fill(text)
    page.get_by_label("Build", exact=True).fill(build)
    assert serious_findings(page) == []
    page.get_by_role("button", name="Judge the capture").click()
    page.wait_for_load_state()


def test_a_fixed_bug_goes_through_a_failing_and_a_passing_paste_to_an_exported_record(
    page, sign_in, bundled, cli, tmp_path
):
    record = tmp_path / "bug-1800.md"
    record.write_text(RECORD)
    assert cli("import_bugs", tmp_path).code == 0
    sign_in("editor")
    page.goto("/")
    page.get_by_role("region", name="Needs a sign-off").get_by_role("link", name="bug-1800").click()
    page.locator("#verification").get_by_role("link", name="Verify a build").click()
    expect(page.locator("[data-copy-text]")).to_have_text('info worker all quit echo "exit=$?"')

    paste(page, UNSCALED + "    resource swp: value=2048.00 used=512.00\n", "4.1")
    expect(page.get_by_role("heading", name="Failed")).to_be_visible()
    for key, note in (("j", "mem is unscaled"), ("j", "swp is unscaled"), ("k", "mem is unscaled")):
        page.keyboard.press(key)
        expect(page.locator("[data-difference]:focus")).to_contain_text(f"{note}: this is bug-1800")
    assert serious_findings(page) == []
    page.get_by_role("radio", name="Verified").check()
    page.get_by_role("button", name="Sign off").click()
    expect(page.get_by_role("alert")).to_contain_text("needs a reason")

    page.get_by_role("link", name="Verify another").click()
    paste(page, GOOD, "4.2")
    expect(page.get_by_role("heading", name="Passed")).to_be_visible()
    page.get_by_label("Note").fill("Both figures are scaled.")
    page.get_by_label("Screenshots").set_input_files({"name": "repl.png", "mimeType": "image/png", "buffer": image()})
    page.get_by_role("button", name="Sign off").click()
    page.get_by_alt_text("Screenshot repl.png").scroll_into_view_if_needed()
    expect(page.get_by_alt_text("Screenshot repl.png")).to_have_js_property("naturalWidth", 320)
    assert serious_findings(page) == []

    assert cli("export_bugs", tmp_path).code == 0
    section = record.read_text().partition("## Verification\n")[2].partition("## References")[0]
    assert section.startswith("Looked at on the test cluster.\n")
    assert "**verified** on build 4.2 by editor" in section
    assert "Both figures are scaled." in section
    assert 'status: "fixed"' in record.read_text()


def test_one_paste_gives_a_bug_its_before_and_after(page, sign_in, actor):
    bug = create_bug(actor, title="The type of a worker is lost")
    sign_in("editor")
    page.goto(bug.get_absolute_url())
    page.get_by_role("link", name="Add a scenario").click()
    page.locator("textarea[name=text]").fill(worker(ZERO_TYPE, "resource cpus: value=16.000000"))
    page.get_by_role("button", name="Preview the scenario").click()
    page.get_by_label("type of pc13v", exact=True).fill("X86_64")
    assert serious_findings(page) == []
    page.get_by_role("button", name="Save and link").first.click()
    expect(page.locator(".diff .changed .before")).to_contain_text(ZERO_TYPE)
    expect(page.locator(".diff .changed .after")).to_contain_text("resource type: value=X86_64")


def test_a_regression_is_found_from_the_home_page_the_matrix_and_the_report(page, bundled):
    sign(judged(GOOD, "4.2"))
    judged(UNSCALED, "4.3")
    page.goto("/")
    expect(page.get_by_role("region", name="Bugs that came back")).to_contain_text("bug-1800")
    page.get_by_role("link", name="Builds", exact=True).click()
    expect(page.locator(".began")).to_contain_text("began to fail")
    assert serious_findings(page) == []
    page.get_by_role("link", name="4.3").click()
    expect(page.locator(".report").first).to_contain_text("mem is unscaled")
    assert serious_findings(page) == []
    page.goto("/")
    page.get_by_role("link", name="Diagnose").click()
    page.get_by_label("What the build printed").fill(UNSCALED)
    page.get_by_role("button", name="Diagnose").click()
    expect(page.get_by_role("heading", name="This build has bug-1800.")).to_be_visible()
    assert serious_findings(page) == []
