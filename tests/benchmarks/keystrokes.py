"""Clear a log of 500 reports of 30 kinds from the keyboard, in Chromium: `python -m tests.benchmarks.keystrokes`.

The page counts the keys that it receives. Afterwards the API must show that each report got its own kind's severity.
"""

import json
import tempfile
import time
from collections import Counter

import httpx
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import QUIET, chromium_path
from tests.support.morning import morning
from tests.support.site import PASSWORD, Site

SEVERITIES = {"1": "critical", "2": "high", "3": "medium", "4": "low"}
REPORTS = morning(500)
KIND_BY_ID = {entry["id"]: kind for kind, entry in REPORTS}
COUNTER = "window.keystrokes = 0; addEventListener('keydown', () => window.keystrokes++, true)"


def digit_for(public_id):
    """The verdict of the person at the keys, which is the same for all reports of a kind."""
    return str(KIND_BY_ID[public_id] % 4 + 1)


def edit(page, keys):
    """Type the keys of one edit, and wait for the list that it leaves."""
    drawn = page.locator("#results").get_attribute("data-as-of")
    for key in keys:
        page.keyboard.press("Shift+A" if key == "A" else key)
    expect(page.locator("#results")).not_to_have_attribute("data-as-of", drawn)


def rate_each_row(page):
    while page.locator(".bug-rows").count():
        # A bug's link has its id, and a group's has that of one of its reports.
        address = page.locator(".bug-title:focus").get_attribute("href")
        public_id = address.rstrip("/").rpartition("bug-")[2]
        edit(page, "v" + digit_for(f"bug-{public_id}"))


def one_by_one(page):
    page.keyboard.press("j")
    rate_each_row(page)


def by_kind(page):
    edit(page, "g")
    rate_each_row(page)


def merged_by_kind(page):
    edit(page, "g")
    edit(page, "Ad1")
    rate_each_row(page)


def check(bugs, is_merged):
    assert len(bugs) == len(REPORTS)
    for bug in bugs:
        if bug["duplicate_of"]:
            assert KIND_BY_ID[bug["duplicate_of"]] == KIND_BY_ID[bug["id"]], bug["id"]
        else:
            assert bug["severity"] == SEVERITIES[digit_for(bug["id"])], bug["id"]
    sums = {KIND_BY_ID[bug["id"]]: 1 + len(bug["duplicates"]) for bug in bugs if not bug["duplicate_of"]}
    if is_merged:
        assert sums == Counter(KIND_BY_ID.values())
    else:
        assert set(sums.values()) == {1}


def measure(browser, clear):
    """The keystrokes and the seconds that it takes to empty the queue Needs a severity."""
    with tempfile.TemporaryDirectory() as folder, Site(folder, postgres="") as site:
        site.install(empty=True)
        site.account()
        (site.folder / "buglog.json").write_text(json.dumps([entry for _, entry in REPORTS]))
        site.ok("import_bugs", "buglog.json")
        url = site.serve()
        with browser.new_context(base_url=url) as context:
            page = context.new_page()
            page.goto("/accounts/login/?next=/bugs/")
            page.locator("[name=login]").fill("editor")
            page.locator("[name=password]").fill(PASSWORD)
            page.locator("[name=password]").press("Enter")
            page.wait_for_url(f"{url}/bugs/")
            page.goto("/bugs/" + page.get_by_role("link", name="Needs a severity").get_attribute("href"))
            page.evaluate(COUNTER)
            started = time.perf_counter()
            clear(page)
            seconds = time.perf_counter() - started
            expect(page.get_by_text("This queue is clear")).to_be_visible()
            keystrokes = page.evaluate("window.keystrokes")
        bugs = httpx.get(f"{url}/api/v1/bugs?all=true", trust_env=False, timeout=60).json()["items"]
        check(bugs, is_merged=clear is merged_by_kind)
    return keystrokes, seconds


if __name__ == "__main__":
    ways = {"A severity for each kind": by_kind, "Merged by kind first": merged_by_kind, "One by one": one_by_one}
    with sync_playwright() as playwright:
        chromium = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        print("| Way | Keystrokes | Waiting for the page |\n|---|---|---|")
        for name, way in ways.items():
            keystrokes, seconds = measure(chromium, way)
            print(f"| {name} | {keystrokes:,} | {seconds:.1f} s |", flush=True)
