"""16 clients read and write for 60 s beside large imports: python -m tests.benchmarks.load

Every write that was acknowledged is looked for afterwards, and every import must be whole. It exits 1 if a request
takes 3 s. Set XCEWEB_DATABASE_URL for PostgreSQL.
"""

import itertools
import json
import random
import statistics
import tempfile
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor

import httpx

from tests.support.clusters import large_scenario
from tests.support.site import Site, signed_in

CLIENTS, SECONDS = 16, 60
SLOWEST_SECONDS = 3
PAGES = [
    "/",
    "/bugs/?q=queue",
    "/bugs/bug-1800/",
    "/scenarios/bug-1800/workers/",
    "/scenarios/bug-1593/compare/",
    "/builds/",
]
CAPTURE = "(sim) info worker w\nresource mem: value=2048.00 used=1024.00\n"
BUG = "/api/v1/bugs/bug-1800"


class User:
    """All of them write to the same bug and the same scenario, so that they really contend."""

    def __init__(self, number, browser, token):
        self.number, self.random = number, random.Random(number)
        self.client = httpx.Client(
            base_url=browser.base_url, cookies=browser.cookies, headers=browser.headers, timeout=180, trust_env=False
        )
        self.client.headers["Authorization"] = f"Bearer {token}"
        self.timings, self.statuses, self.written = {"read": [], "write": []}, Counter(), Counter()

    def send(self, method, path, **options):
        started = time.perf_counter()
        response = self.client.request(method, path, **options)
        self.timings["read" if method == "GET" else "write"].append(time.perf_counter() - started)
        self.statuses[response.status_code] += 1
        return response

    def write(self, kind, name):
        if kind == "tags":
            tags = self.send("GET", BUG).json()["tags"]
            return self.send("PATCH", BUG, json={"tags": [*tags, name], "seen": {"tags": tags}})
        if kind == "workers":
            return self.send(
                "POST", "/scenarios/bug-1800/edit/worker/", data={"seen": 1, "name": name, "value-slots": 4}
            )
        if kind == "runs":
            return self.send("POST", "/api/v1/scenarios/bug-1800/runs", params={"build": name}, content=CAPTURE)
        return self.send("POST", f"{BUG}/{kind}", json={"text": name})

    def work(self, until):
        for step in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count()):
            if self.random.random() < 0.6:
                self.send("GET", self.random.choice(PAGES))
            else:
                kind = self.random.choice(["tags", "workers", "runs", "seen", "comments"])
                self.written[kind] += self.write(kind, f"c{self.number}-{step}").status_code < 400


def keep_importing(site, until):
    (site.folder / "large.yaml").write_text(large_scenario("large", 10_000))
    entries = [
        {"id": f"load-{n}", "timestamp": "2026-01-01", "error_message": f"Queue fault {n}", "fix": "word " * 800}
        for n in range(5000)
    ]
    (site.folder / "buglog.json").write_text(json.dumps(entries))
    with ThreadPoolExecutor() as pool:
        bugs = pool.submit(site.ok, "import_bugs", "buglog.json")
        for number in itertools.takewhile(lambda _: time.monotonic() < until, itertools.count(1)):
            site.ok("import_scenario", "large.yaml", "--slug", f"large-{number}")
    bugs.result()
    return number


def stored(site):
    counts = site.python(
        "import json; from scenarios.bugs.models import Bug\n"
        "from scenarios.library.models.scenarios import Scenario\n"
        "bug = Bug.objects.get(key='bug-1800')\n"
        "scenario = Scenario.objects.get(slug='bug-1800')\n"
        "print(json.dumps(dict(tags=len(bug.tags), seen=bug.occurrences, runs=scenario.runs.count(),"
        " comments=bug.events.filter(kind='commented').count(), workers=scenario.current_version().worker_count)))"
    )
    return Counter(json.loads(counts))


def assert_whole(client, imports):
    assert client.get("/api/v1/bugs?q=queue+fault").json()["count"] == 5000
    for number in range(1, imports + 1):
        assert client.get(f"/api/v1/scenarios/large-{number}/workers?limit=1").json()["count"] == 10_000


def main():
    with tempfile.TemporaryDirectory() as folder, Site(folder) as site:
        token = site.account()
        browser, before = signed_in(site.serve()), stored(site)
        users = [User(number, browser, token) for number in range(CLIENTS)]
        until = time.monotonic() + SECONDS
        with ThreadPoolExecutor(CLIENTS + 1) as pool:
            imports = pool.submit(keep_importing, site, until)
            list(pool.map(lambda user: user.work(until), users))
        statuses = sum((user.statuses for user in users), Counter())
        written = sum((user.written for user in users), Counter())
        print(f"beside {imports.result()} imports of 10,000 workers and one of 5,000 bugs: statuses {dict(statuses)}")
        for kind in ("read", "write"):
            times = [seconds * 1000 for user in users for seconds in user.timings[kind]]
            print(f"{kind}: {len(times)}, median {statistics.median(times):.0f} ms, slowest {max(times):.0f} ms")
        print(f"acknowledged {dict(written)}, found {dict(found := stored(site) - before)}")
        assert set(statuses) <= {200, 201, 302, 409}, site.log.read_text().partition("Traceback")[2][:6000]
        assert found == written
        assert_whole(browser, imports.result())
        slowest = max(seconds for user in users for times in user.timings.values() for seconds in times)
        if slowest >= SLOWEST_SECONDS:
            raise SystemExit(f"missed: the slowest request took {slowest:.1f} s, and the aim is {SLOWEST_SECONDS} s")


if __name__ == "__main__":
    main()
