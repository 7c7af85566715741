"""xceweb beside a real Gitea, on the same bugs: `python -m tests.benchmarks.triage [SIZE...] [--alone] [--no-search]`.

Both use SQLite and are asked as a signed-in user, over one connection each, by turns, so that a busy machine
slows both alike. The first run at a size waits for Gitea to build its search index: minutes, at 20,000.
"""

import argparse
import random
import re
import statistics
import sys
import tempfile
import time
from contextlib import ExitStack, closing
from http.client import HTTPConnection
from pathlib import Path

import httpx

from tests.benchmarks.bug_corpus import COMMON_WORD, LABELS, RARE_WORD, records
from tests.benchmarks.gitea_side import gitea_with
from tests.support import gitea
from tests.support.site import Site

TURNS, WARM_UPS, TIMED = 10, 5, 10
PASSWORD = "only-for-this-benchmark"
GROUPED, WHOLE_BUG = "Grouped by kind", "Bug page with its timeline"
# What our page and Gitea's must hold, to be the page that was asked for.
LIST_MARKERS = ('id="row-', "issue-title")
MARKERS = {
    "Bug page": ('id="timeline"', "issue-content"),
    WHOLE_BUG: ("by import", "issue-content"),
    GROUPED: (" reports</a>", "issue-title"),
}


def signed_in(url, path, **form):
    """A function that times a GET as this user. It uses the plainest client, whose own time is the least."""
    with httpx.Client(base_url=url, trust_env=False, timeout=120) as client:
        tokens = re.findall(r'name="(_csrf|csrfmiddlewaretoken)" value="([^"]+)"', client.get(path).text)
        answer = client.post(path, data=form | dict(tokens))
        assert answer.is_redirect, f"signing in at {url} gave {answer.status_code}"
        headers = {"Cookie": "; ".join(f"{cookie.name}={cookie.value}" for cookie in client.cookies.jar)}

    def timed(pages, marker):
        times = []
        with closing(HTTPConnection(url.removeprefix("http://"))) as connection:
            for page, text in pages:
                started = time.perf_counter()
                connection.request("GET", page, headers=headers)
                body = connection.getresponse().read()
                times.append((time.perf_counter() - started) * 1000)
                assert all(each.encode() in body for each in (text, marker, "/logout")), page
        return times[WARM_UPS:]

    return timed


def requests(size, labels, with_search):
    """For each kind: the speed-up wanted, and for each round our path, Gitea's, and text that both must show."""
    chance = random.Random(size)
    for_lists, for_searches = (8, 3) if size >= 20_000 else (2, 2)
    rounds = range(TURNS * (WARM_UPS + TIMED))
    tags = [LABELS[at % len(LABELS)] for at in rounds]
    numbers = [chance.randint(1, size) for _ in rounds]
    pages = {
        "List with facets": (for_lists, [("", "", LABELS[0]) for _ in rounds]),
        # Gitea cannot group, so this stands against its plain list.
        GROUPED: (1, [("?group=kind", "", LABELS[0]) for _ in rounds]),
        "Tag filter (10%)": (for_lists, [(f"?q=tag:{tag}", f"?labels={labels.get(tag)}", tag) for tag in tags]),
    }
    if with_search:
        rare, common = f"?q={RARE_WORD}", f"?q={COMMON_WORD}"
        pages["Rare word (2%)"] = (for_searches, [(rare, rare, LABELS[0]) for _ in rounds])
        pages["Common word (100%)"] = (for_searches, [(common, common, "area-") for _ in rounds])
    # Gitea knows no risk either. It may take twice as long as the other lists.
    pages["By risk"] = (for_lists / 2, [("?sort=risk", "", LABELS[0]) for _ in rounds])
    pages["Bug page"] = (
        2.5 if size >= 20_000 else 2,
        [(f"bug-{number}/", f"/{number}", COMMON_WORD) for number in numbers],
    )
    # Gitea draws its timeline at once.
    pages[WHOLE_BUG] = (1, [(f"bug-{number}/?timeline=latest", f"/{number}", COMMON_WORD) for number in numbers])
    return pages


def load(site, corpus):
    """Import the records as files, and give the seconds that the whole command took."""
    folder = site.folder / "records"
    folder.mkdir()
    for public_id, _, text in corpus:
        (folder / f"{public_id}.md").write_text(text)
    site.ok("init", "--empty")
    site.account("admin", "admin", PASSWORD)
    started = time.perf_counter()
    assert f"{len(corpus)} created" in site.ok("import_bugs", folder)
    return time.perf_counter() - started


def measure(size, alone, with_search):
    corpus, met = list(records(size)), True
    with ExitStack() as stack:
        site = stack.enter_context(Site(Path(stack.enter_context(tempfile.TemporaryDirectory())), postgres=""))
        seconds = load(site, corpus)
        print(f"\n{size:,} bugs. import_bugs, start-up included: {seconds:.1f} s, {size / seconds:,.0f} a second\n")
        ours, labels = signed_in(site.serve(), "/accounts/login/", login="admin", password=PASSWORD), {}
        if not alone:
            server, repository, labels = stack.enter_context(gitea_with(corpus, searchable=with_search))
            theirs = signed_in(server.url, "/user/login", user_name=gitea.ADMIN, password=gitea.PASSWORD)
        print("| Median of a request | xceweb | Gitea | Speed-up | Wanted |\n|---|---|---|---|---|")
        for name, (wanted, rounds) in requests(size, labels, with_search).items():
            markers = MARKERS.get(name, LIST_MARKERS)
            our_times, their_times = [], []
            for turn in (rounds[at::TURNS] for at in range(TURNS)):
                our_times += ours([(f"/bugs/{path}", text) for path, _, text in turn], markers[0])
                if not alone:
                    issues = f"/{repository.full_name}/issues"
                    their_times += theirs([(issues + path, text) for _, path, text in turn], markers[1])
            our_time = statistics.median(our_times)
            if alone:
                print(f"| {name} | {our_time:.1f} ms | | | |")
                continue
            their_time = statistics.median(their_times)
            met &= their_time >= our_time * wanted
            print(f"| {name} | {our_time:.1f} ms | {their_time:.1f} ms | {their_time / our_time:.1f}x | {wanted}x |")
    return met


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sizes", nargs="*", type=int, default=[2_000, 20_000])
    parser.add_argument("--alone", action="store_true", help="measure xceweb without Gitea")
    parser.add_argument("--no-search", action="store_true", help="leave out searches, and the wait for Gitea's index")
    options = parser.parse_args()
    if not options.alone and not gitea.find_gitea():
        parser.error("Gitea is not on PATH, and GITEA_BIN is not set")
    results = [measure(size, options.alone, not options.no_search) for size in options.sizes]
    sys.exit(0 if all(results) else 1)
