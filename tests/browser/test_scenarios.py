import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import focus_is_above, serious_findings
from tests.support.populate import populate

WORKER = "/scenarios/bug-1800/workers/pc13v/"


def test_the_switches_swap_in_place_keep_focus_and_come_undone_with_back(page, bundled):
    page.goto(WORKER)
    page.evaluate("window.notReloaded = true")
    view = page.locator("#view")
    page.get_by_role("link", name="human").press("Enter")
    expect(view).not_to_contain_text("33182072832")
    expect(page.get_by_role("link", name="human")).to_be_focused()
    page.get_by_role("link", name="Terminal").click()
    expect(view).to_contain_text("resource mem: value=19.26 GB used=80.00 TB")
    page.get_by_label("Revision").select_option("before-1800")
    expect(view).to_contain_text("resource mem: value=20684476416.00 used=87960930222080.00")
    expect(page).to_have_url(f"{WORKER}?units=human&form=terminal&revision=before-1800")
    assert page.evaluate("window.notReloaded")
    page.go_back()
    expect(view).to_contain_text("resource mem: value=19.26 GB used=80.00 TB")
    expect(page.get_by_label("Revision")).to_have_value("expected")
    expect(page.get_by_role("navigation", name="Main")).to_be_visible()


def test_a_deep_link_opens_on_its_state_and_the_text_can_be_copied(page, bundled):
    page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    page.goto("/scenarios/bug-1593/resources/cpus/?revision=before-1593&form=terminal")
    page.get_by_role("button", name="Copy").click()
    expect(page.get_by_role("button", name="Copied")).to_be_visible()
    assert (
        page.evaluate("navigator.clipboard.readText()")
        == "resource cpus: total=56.00 available=56.00\n  valtype=numeric"
    )


def test_the_grid_searches_as_one_types_sorts_and_takes_columns(page, bundled):
    page.goto("/scenarios/bug-1800/workers/")
    names = page.locator("tbody th")
    page.get_by_role("link", name="tmp", exact=True).click()
    expect(names).to_have_text(["pc14v", "pc13v", "pc15v"])  # 65%, 12% and none of it in use.
    page.locator("#columns").click()
    page.get_by_label("r1m").check()
    page.get_by_role("button", name="Show these").click()
    expect(page.get_by_role("columnheader", name="r1m")).to_be_visible()
    page.keyboard.press("/")
    page.keyboard.type("pc1")
    expect(page).to_have_url(re.compile("sort=tmp.*q=pc1$"))
    # A swap comes while the last key still waits to be sent.
    page.evaluate("document.execCommand('insertText', false, '4'); document.getElementById('units-human').click()")
    expect(names).to_have_text(["pc14v"])


def test_the_switches_work_without_javascript(browser, live_server, transactional_db, bundled):
    with browser.new_context(java_script_enabled=False, base_url=live_server.url) as context:
        page = context.new_page()
        page.goto(WORKER)
        page.get_by_role("link", name="Terminal").click()
        page.get_by_label("Revision").select_option("before-1590")
        page.get_by_role("button", name="Show").click()
        page.wait_for_load_state()
        assert "resource type: total=0.00 available=0.00" in page.content()


def test_a_request_that_fails_says_so(browser, live_server, transactional_db, bundled):
    with browser.new_context(base_url=live_server.url) as context:
        page = context.new_page()
        page.goto(WORKER)
        context.set_offline(True)
        page.get_by_role("link", name="raw").click()
        expect(page.locator("#toasts")).to_contain_text("The server did not answer")


def test_a_scenario_is_built_from_nothing_signed_off_edited_and_restored(page, sign_in, bundled):
    def click(name):
        page.get_by_role("button", name=name).or_(page.get_by_role("link", name=name)).first.click()
        page.wait_for_load_state()

    def verification():
        return page.request.get("/api/v1/bugs/bug-1800").json()["verification"]

    sign_in("editor")
    page.goto("/scenarios/")
    click("New scenario")
    page.get_by_label("Slug").fill("by-hand")
    page.get_by_label("Linked bugs").fill("bug-1800")
    click("Create scenario")
    click("Define the first resource")
    page.get_by_label("Name", exact=True).fill("mem")
    page.get_by_label("CONSUMABLE").check()
    expect(page.locator("#preview")).to_contain_text("flags=CONSUMABLE")
    click("Save")
    click("Resources")
    click("Add worker")
    page.get_by_label("Name", exact=True).fill("node[01-02]")
    page.get_by_label("mem value").fill("lots")
    expect(page.locator("#preview")).to_contain_text("'lots' is not a number")
    page.get_by_label("mem value").fill("2 GB")
    line = "resource mem: value=2147483648.000000 (2.00 GB) used=0.000000 (0 B)"
    expect(page.locator("#preview")).to_contain_text(line)
    click("Save")
    page.goto("/scenarios/by-hand/edit/check/")
    page.get_by_label("Command").fill("info worker node01")
    click("Save")

    click("Verify a build")
    page.locator("[name=build]").fill("build-7")
    page.locator("textarea").first.fill(f"(sim) info worker node01\n{line}\n(sim) ")
    page.locator("[name=build]").press("Enter")
    page.get_by_role("button", name="Sign off").click()
    expect(page.get_by_text("is signed off as verified")).to_be_visible()
    assert verification() == "verified"

    page.goto("/scenarios/by-hand/workers/node01/")
    page.get_by_role("link", name="Edit", exact=True).click()
    page.get_by_label("mem value").fill("3 GB")
    click("Save")
    expect(page.get_by_text("The sign-off of bug-1800 is stale")).to_be_visible()
    click("Overview")
    expect(page.locator("aside")).to_contain_text("stale")
    click("History")
    expect(page.locator(".diff ins").last).to_have_text("3221225472")
    click("Restore version 4")
    expect(page.get_by_text("Version 4 is current again")).to_be_visible()
    assert verification() == "verified"


@pytest.mark.parametrize(("scheme", "width"), [("light", 1440), ("dark", 390)])
def test_no_page_has_a_serious_accessibility_finding_or_scrolls_sideways(page, sign_in, bundled, scheme, width):
    signoff = populate()
    sign_in("admin")
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    views = "workers workers/pc13v resources resources/scratch trace compare history clone edit edit/pool edit/check"
    paths = ["/", "/scenarios/", "/scenarios/-/new/", "/scenarios/-/upload/", "/scenarios/bug-1800/", "/accounts/"]
    paths += [f"/scenarios/bug-1800/{view}/" for view in views.split()]
    paths += [f"/scenarios/bug-1800/edit/{part}" for part in ("worker/?name=pc13v", "resource/?name=mem")]
    paths += [
        f"{WORKER}?form=terminal&revision=before-1590",
        "/accounts/people/",
        "/accounts/password/",
        "/api/v1/docs",
    ]
    paths += ["/bugs/", "/bugs/bug-1800/", "/builds/", "/diagnose/", "/gitea/", signoff.run.get_absolute_url()]
    problems = {}
    for path in paths:
        page.goto(path, wait_until="networkidle")
        sideways = page.evaluate("document.documentElement.scrollWidth") > width
        problems[path] = serious_findings(page) + ["scrolls sideways"] * sideways
    assert {path: found for path, found in problems.items() if found} == {}


def test_the_apis_page_follows_the_colour_scheme(page, sign_in):
    sign_in("reader")
    page.goto("/api/v1/docs")
    for scheme, is_light_text in (("dark", True), ("light", False)):
        page.emulate_media(color_scheme=scheme)
        channel = r"2\d\d" if is_light_text else r"\d\d"
        expect(page.locator(".info .title")).to_have_css("color", re.compile(rf"rgb\({channel},"))


def test_a_field_that_gets_the_focus_is_never_behind_the_save_button(page, sign_in, bundled):
    sign_in("editor")
    page.set_viewport_size({"width": 390, "height": 700})
    page.goto("/scenarios/bug-1800/edit/worker/?name=pc13v")
    page.locator("main input[name=name]").focus()
    for _ in range(20):
        page.keyboard.press("Tab")
        assert focus_is_above(page, ".actions")


def test_a_bundled_description_has_no_line_break_within_a_paragraph(page, bundled):
    page.goto("/scenarios/bug-1800/")
    expect(page.locator("p", has_text="Before the fix, maxmem was scaled")).to_be_visible()
    expect(page.locator("main p br")).to_have_count(0)
