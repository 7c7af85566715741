"""Chromium. A test that uses `page` fails on any console error."""

import os
import re
import shutil
import threading
from contextlib import contextmanager

import pytest
from axe_playwright_python.sync_playwright import Axe
from django.core.signals import request_started
from playwright.sync_api import expect, sync_playwright

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
# Chromium logs a form that was rightly refused, and htmx a request that a newer one has replaced.
HARMLESS = re.compile(r"status of (400|409|422)|^htmx:(sendAbort|afterRequest)\b")
TIMEOUT_MS = 20_000

expect.set_options(timeout=TIMEOUT_MS)


def chromium_path():
    """The headless shell comes first: it is the same engine, and with no window to draw it takes half the time."""
    if os.environ.get("CHROMIUM_BIN"):
        return os.environ["CHROMIUM_BIN"]
    for name in ("chromium-headless-shell", "chromium", "google-chrome"):
        if shutil.which(name):
            return shutil.which(name)
    return None


def serious_findings(page):
    """What axe-core holds to be serious or critical on the page as it is now."""
    violations = Axe().run(page).response["violations"]
    return [
        f"{found['id']}: {[node['html'][:120] for node in found['nodes'][:3]]}"
        for found in violations
        if found["impact"] in ("serious", "critical")
    ]


@contextmanager
def answers_withheld():
    """The live server begins on no POST until the block ends, as a slow one would.

    Use this and not `page.route`, which switches Chromium's interception on and off while the page goes on:
    a request can slip past it, or reach its handler only after the test has looked for it.
    """
    released = threading.Event()

    def wait(environ, **_):
        if environ["REQUEST_METHOD"] == "POST":
            released.wait()

    request_started.connect(wait)
    try:
        yield
    finally:
        released.set()
        request_started.disconnect(wait)


@pytest.fixture(scope="session")
def browser():
    if not chromium_path():
        pytest.skip("Chromium is not on PATH, and CHROMIUM_BIN is not set")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium_path(), args=QUIET)


@pytest.fixture
def page(browser, live_server, transactional_db):
    """A page on the live server: `page.goto("/bugs/")`."""
    context = browser.new_context(base_url=live_server.url, viewport={"width": 1440, "height": 900})
    context.set_default_timeout(TIMEOUT_MS)
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda message: message.type == "error" and errors.append(message.text))
    yield page
    context.close()
    assert [text for text in errors if not HARMLESS.search(text)] == []


@pytest.fixture
def sign_in(page, live_server, client_as, settings):
    """sign_in("editor") signs the page in."""

    def as_role(role, name=None):
        cookie = client_as(role, name).cookies[settings.SESSION_COOKIE_NAME]
        page.context.add_cookies([{"name": cookie.key, "value": cookie.value, "url": live_server.url}])

    return as_role


def focus_is_above(page, selector):
    focused, bar = page.locator(":focus").bounding_box(), page.locator(selector).bounding_box()
    return focused["y"] + focused["height"] <= bar["y"]
