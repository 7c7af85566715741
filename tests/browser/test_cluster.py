import re

import pytest
from playwright.sync_api import expect

from scenarios.library.views.resources import SPREAD_AT_ONCE
from tests.support.browser import serious_findings
from tests.support.clusters import large_scenario

TOO_WIDE = "[...document.querySelectorAll('html, .scroll')].some((each) => each.scrollWidth > each.clientWidth)"


def test_every_bundled_grid_fits_the_window(page, sign_in, bundled):
    sign_in("editor")
    page.set_viewport_size({"width": 1280 - 15, "height": 900})  # A scroll bar takes the rest.
    for slug in ("bug-1590", "bug-1590-logs", "bug-1593", "bug-1800"):
        for view in ("workers/", "workers/?units=raw", "workers/?revision=before-1800", "resources/"):
            page.goto(f"/scenarios/{slug}/{view}")
            assert not page.evaluate(TOO_WIDE), (slug, view)


def test_a_click_on_mem_puts_the_busiest_first(page, bundled):
    page.goto("/scenarios/bug-1800/workers/?sort=name&dir=desc")
    page.get_by_role("link", name="mem", exact=True).click()
    expect(page.locator("tbody th")).to_have_text(["pc13v", "pc14v", "pc15v"])
    expect(page.locator("#ordering")).to_have_text("Sorted by share of mem in use, highest first")


def test_ticks_outlast_paging_and_searching_and_lead_to_compare_and_trim(page, sign_in, stored):
    stored(large_scenario("large", 55))
    sign_in("editor")
    page.goto("/scenarios/large/workers/")
    count = page.locator("#tick-count")
    expect(page.get_by_role("button", name="Compare ticked")).to_be_disabled()
    page.get_by_label("Tick node00001").check()
    page.get_by_label("Tick node00002").check()
    page.get_by_role("link", name="Next").click()
    page.get_by_label("Tick node00054").check()
    expect(count).to_have_text("3 ticked")
    page.get_by_label("Find workers").fill("node00002")
    expect(page.locator("tbody th")).to_have_text(["node00002"])
    page.get_by_label("Tick node00002").uncheck()
    page.get_by_role("link", name="human").click()
    expect(page).to_have_url(re.compile("units=human"))
    expect(count).to_have_text("2 ticked")

    page.get_by_role("button", name="Compare ticked").click()
    expect(page.locator("thead a")).to_have_text(["node00001", "node00054"])
    page.go_back()
    expect(count).to_have_text("2 ticked")
    page.get_by_role("button", name="Trim to ticked").click()
    expect(page.get_by_label("Workers to keep")).to_have_value("node00001, node00054")


def test_a_page_is_ticked_and_cleared_at_once(page, bundled):
    page.goto("/scenarios/bug-1800/workers/")
    page.get_by_label("Tick every worker").check()
    expect(page.locator("#tick-count")).to_have_text("3 ticked")
    page.get_by_role("button", name="Clear").click()
    expect(page.get_by_label("Tick pc14v")).not_to_be_checked()
    expect(page).to_have_url("/scenarios/bug-1800/workers/")


def test_the_map_is_shaded_and_grouped_in_place_and_a_tile_opens_its_worker(page, bundled):
    page.goto("/scenarios/bug-1800/map/")
    page.get_by_label("Shade by").select_option("maxmem.value")
    expect(page.get_by_role("link", name="pc14v")).to_contain_text("64.00 GB")
    page.get_by_label("Group by").select_option("type")
    expect(page.get_by_role("heading", name="X86_64")).to_be_visible()
    expect(page).to_have_url(re.compile(r"\?shade=maxmem.value&group=type$"))
    page.get_by_role("link", name="pc14v").click()
    expect(page.get_by_role("heading", name="Worker pc14v")).to_be_visible()


def test_a_large_clusters_spread_follows_its_page(page, stored):
    workers = "".join(f"  - {{name: n{n}, values: {{cpus: 8}}}}\n" for n in range(SPREAD_AT_ONCE + 1))
    stored(f"slug: s\nresources: [{{name: cpus, valtype: numeric}}]\nworkers:\n{workers}")
    page.goto("/scenarios/s/resources/cpus/")
    expect(page.locator("#spread")).to_contain_text("median 8")
    expect(page.get_by_role("heading", name="Definition")).to_be_visible()


@pytest.mark.parametrize(("scheme", "width"), [("light", 1360), ("dark", 390)])
def test_every_shade_can_be_read(page, stored, bundled, scheme, width):
    stored(large_scenario("large", 24))
    page.emulate_media(color_scheme=scheme)
    page.set_viewport_size({"width": width, "height": 900})
    paths = ["large/map/?shade=load0", "large/map/?shade=label0", "bug-1800/map/?shade=mem.share"]
    for path in [*paths, "bug-1800/resources/mem/", "bug-1800/side-by-side/?worker=pc13v&worker=pc14v"]:
        page.goto(f"/scenarios/{path}")
        assert serious_findings(page) == [], path
        assert page.evaluate("document.documentElement.scrollWidth") <= width, path


def test_hundreds_of_ticks_stay_out_of_the_address_and_reach_trim(page, sign_in, stored):
    names = [f"a-worker-with-quite-a-long-name-{number}" for number in range(150)]
    stored("slug: s\nresources: []\nworkers:\n" + "".join(f"  - {{name: {name}}}\n" for name in names))
    sign_in("editor")
    page.goto("/scenarios/s/workers/")
    for first in (50, 100):
        page.get_by_label("Tick every worker").check()
        page.get_by_role("link", name="Next").click()
        expect(page.get_by_label(f"Tick {names[first]}", exact=True)).to_be_visible()
    expect(page).to_have_url("/scenarios/s/workers/?page=3")
    page.get_by_role("button", name="Trim to ticked").click()
    expect(page.get_by_label("Workers to keep")).to_have_value(", ".join(names[:100]))
    page.get_by_role("button", name="Trim this scenario itself").click()
    expect(page.get_by_role("link", name="Workers 100")).to_be_visible()


def test_two_versions_can_be_typed_into_history(page, stored):
    for number in range(12):
        stored(f"slug: s\ntitle: t{number}\nresources: []\n")
    page.goto("/scenarios/s/history/")
    page.get_by_label("From version").fill("2")
    page.keyboard.press("Tab")
    page.keyboard.type("10\n", delay=150)
    expect(page).to_have_url(re.compile(r"from=2&to=10$"))
