"""A real runner on loopback: python -m tests.benchmarks.console [CONSOLES]

It times a typed line in Chromium, a run on a kept build, and other pages beside 20 open consoles, and counts the
requests of an idle runner. It exits 1 if a figure misses its aim.
"""

import html
import re
import statistics
import sys
import tempfile
import threading
import time
from pathlib import Path

from playwright.sync_api import sync_playwright

from scenarios.example import write_example
from tests.benchmarks.timing import median_ms
from tests.support.browser import QUIET, chromium_path
from tests.support.runners import Farm
from tests.support.site import Site, signed_in, wait_until

PAGES = ["/", "/bugs/", "/bugs/example-2/", "/scenarios/leak-on-kill/"]
IDLE_SECONDS = 10
LOGGING_POLLS = "from xceweb.settings import *\nLOGGING['loggers']['xceweb']['level'] = 'DEBUG'\n"
# It gives the milliseconds from Enter until the line's output is in the page.
TIME_A_LINE = """number => new Promise(resolve => {
    const started = performance.now();
    new MutationObserver(() => document.getElementById(`line-${number}`) && resolve(performance.now() - started))
        .observe(document.body, {childList: true, subtree: true});
    document.getElementById("line").value = number % 2 ? "info worker all" : "step";
    document.getElementById("prompt").requestSubmit();
})"""


def idle_requests_a_second(farm):
    def polls():
        return farm.site.log.read_text().count("/api/v1/runners/poll")

    before = polls()
    wait_until(lambda: polls() > before, "a poll")
    before = polls()
    time.sleep(IDLE_SECONDS)
    return (polls() - before) / IDLE_SECONDS


def run_seconds(farm):
    """The first run builds, and is left out. The others start at every phase of the runner's pause."""
    durations = []
    for number in range(9):
        time.sleep(number / 8)
        started = time.perf_counter()
        assert farm.do(kind="run", scenario="leak-on-kill")["runs"]
        durations.append(time.perf_counter() - started)
    return durations[1:]


def line_ms(farm, client):
    console = farm.console(bug="example-2")
    with sync_playwright() as playwright:
        context = playwright.chromium.launch(executable_path=chromium_path(), args=QUIET).new_context()
        context.add_cookies([{"name": name, "value": value, "url": farm.url} for name, value in client.cookies.items()])
        page = context.new_page()
        page.goto(f"{farm.url}/jobs/{console}/")
        durations = []
        for number in range(1, 31):
            time.sleep(0.2 + number % 7 / 100)
            durations.append(page.evaluate(TIME_A_LINE, number))
    farm.post(f"/jobs/{console}/end")
    farm.ended(console)
    return durations


def pages_ms(client):
    return sum(median_ms(lambda path=path: client.get(path), times=60) for path in PAGES) / len(PAGES)


def follow(client, consoles, stop):
    """Ask for each console's news as its open page does, every three seconds."""
    addresses = [html.unescape(re.search(r'hx-get="(.*?)"', client.get(f"/jobs/{each}/").text)[1]) for each in consoles]
    while not stop.is_set():
        for address in addresses:
            assert client.get(address, headers={"HX-Request": "true"}).status_code == 204
            stop.wait(3 / len(addresses))


def pages_beside_consoles_ms(farm, client, count):
    consoles = [farm.console(bug="example-2") for _ in range(count)]
    stop = threading.Event()
    follower = threading.Thread(target=follow, args=[signed_in(f"{farm.url}/"), consoles, stop])
    follower.start()
    try:
        time.sleep(1)
        return pages_ms(client)
    finally:
        stop.set()
        follower.join()


def main(consoles=20):
    with tempfile.TemporaryDirectory() as folder, Site(Path(folder, "site")) as site:
        Path(folder, "logging_polls.py").write_text(LOGGING_POLLS)
        site.env |= {"PYTHONPATH": folder, "DJANGO_SETTINGS_MODULE": "logging_polls"}
        write_example(Path(folder, "clone"))
        farm = Farm(site, Path(folder, "clone"), workers=2)
        site.ok("import_bugs", farm.clone / "bugs")
        site.ok("import_scenario", farm.clone / "scenarios/leak-on-kill.yaml")
        farm.start_runner()
        client = signed_in(f"{farm.url}/")
        idle, runs, lines = idle_requests_a_second(farm), run_seconds(farm), line_ms(farm, client)
        alone = pages_ms(client)
        beside = pages_beside_consoles_ms(farm, client, consoles)
    line, run = statistics.median(lines), statistics.median(runs)
    print(f"A typed line, on two builds: median {line:.0f} ms, slowest {max(lines):.0f} ms")
    print(f"A run on a kept build: median {run:.2f} s, slowest {max(runs):.2f} s")
    print(f"Other pages: {alone:.1f} ms alone, {beside:.1f} ms beside {consoles} consoles ({beside / alone - 1:+.0%})")
    print(f"An idle runner: {idle:.1f} requests a second")
    return line < 200 and run < 2 and beside <= 1.2 * alone and idle <= 1


if __name__ == "__main__":
    sys.exit(not main(*map(int, sys.argv[1:])))
