"""Take the guide's screenshots from the demo: `uv run python -m tests.screenshots`."""

import io
import json
import os
import signal
import subprocess
import sys
from contextlib import contextmanager
from urllib.parse import urljoin

from PIL import Image
from playwright.sync_api import expect, sync_playwright

from tests.support.browser import QUIET, chromium_path
from tests.support.morning import morning
from tests.support.site import ROOT

GUIDE = ROOT / "docs" / "guide"
WIDTH, HEIGHT = 1100, 800
TIMEOUT_MS = 120_000


@contextmanager
def demo():
    """Run what `make demo` runs, and yield the link that signs in."""
    command = [sys.executable, "-m", "xceweb.demo"]
    environment = os.environ | {"LOGNAME": "ci"}  # A run's page names the account that sent it.
    with subprocess.Popen(command, cwd=ROOT, env=environment, stdout=subprocess.PIPE, text=True) as process:
        try:
            link = next((line.strip() for line in process.stdout if "http://" in line), None)
            yield link or sys.exit("The demo did not start.")
        finally:
            process.send_signal(signal.SIGINT)
            process.communicate()


def save(page, name, height):
    """Write the top of the window as a PNG. A palette makes it a third of the size."""
    picture = page.screenshot(clip={"x": 0, "y": 0, "width": WIDTH, "height": height}, animations="disabled")
    palette = Image.open(io.BytesIO(picture)).convert("RGB").quantize(256, Image.Quantize.FASTOCTREE)
    palette.save(GUIDE / f"{name}.png", optimize=True)
    print(f"wrote {name}.png")


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def show_a_bug(page):
    page.goto("/bugs/example-2/")
    save(page, "bug", 517)


def show_a_failed_run(page):
    runs = page.request.get("/api/v1/runs?scenario=leak-on-kill").json()["items"]
    page.goto(next(run["url"] for run in runs if run["verdict"] == "failed"))
    save(page, "run", 702)


def show_the_gate(page):
    page.goto(page.request.get("/api/v1/builds/leak/gate").json()["url"])
    save(page, "gate", 512)


def show_the_console(page):
    page.goto("/bugs/example-2/")
    press(page, "Try it")
    for line in ("submit 1 slots=2", "step", "kill 1", "info worker n1"):
        page.get_by_label("Command").fill(line)
        page.keyboard.press("Enter")
    expect(page.locator("#line-4 del").first).to_be_visible(timeout=TIMEOUT_MS)
    page.evaluate("scrollTo(0, 0)")
    save(page, "console", HEIGHT)


def show_a_queue(page):
    log = json.dumps([entry for _, entry in morning(200)]).encode()
    page.goto("/bugs/-/import/")
    page.set_input_files("#files", {"name": "buglog.json", "mimeType": "application/json", "buffer": log})
    press(page, "Import these files")
    expect(page.get_by_text("nothing is stored yet")).to_be_hidden(timeout=TIMEOUT_MS)
    page.goto("/")
    page.get_by_role("link", name="200 legacy").click()
    page.wait_for_load_state()
    page.keyboard.press("g")
    page.wait_for_url("**group=kind*")
    save(page, "queue", 520)


def main():
    with demo() as link, sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)
        page = browser.new_page(base_url=urljoin(link, "/"), viewport={"width": WIDTH, "height": HEIGHT})
        page.set_default_timeout(TIMEOUT_MS)
        page.goto(link)
        for show in (show_a_bug, show_a_failed_run, show_the_gate, show_the_console, show_a_queue):
            show(page)


if __name__ == "__main__":
    main()
