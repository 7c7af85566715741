"""Guards and the gate over a long history: uv run python -m tests.benchmarks.release [BUILDS...]

With XCEWEB_DATABASE_URL it measures PostgreSQL. It exits 1 if an aim is missed.
"""

import json
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

import httpx

from tests.benchmarks.timing import median_ms, timed_command
from tests.support.git import Repository
from tests.support.site import ROOT, Site

BUGS, TESTS, SIZES, IMPORTS = 2000, 5000, (100, 1000), 9
IMPORT, GATE, BYTES = "import_tests, ms", "The gate's page, ms", "Bytes that an unchanged build adds"
AIMS = {IMPORT: 2000, GATE: 300, BYTES: 50_000}
GROWTH = 1.5


def name_of(number):
    return f"test_info_worker_renders_a_consumable_resource_{number}"


def report():
    """As meson writes it for programs of 50 cmocka functions each, which all pass."""
    programs = []
    for first in range(0, TESTS, 50):
        marks = "".join(f"[ RUN      ] {name_of(n)}\n[       OK ] {name_of(n)}\n" for n in range(first, first + 50))
        case = f'<testcase name="scheduler - sched:test_part_{first}" classname="sched">'
        programs.append(f"{case}<system-out>{marks}</system-out></testcase>")
    return f'<testsuites><testsuite name="sched">{"".join(programs)}</testsuite></testsuites>'


def history(folder, length):
    """A repository, and the ids of its commits, the oldest first."""
    repository = Repository.create(folder)
    commit = "commit refs/heads/main\ncommitter Ada <ada@example.org> {} +0000\ndata 4\nWork\n"
    stream = "".join(commit.format(1_700_000_000 + number) for number in range(length))
    subprocess.run(["git", "fast-import", "--quiet"], cwd=folder, input=stream, text=True, check=True)
    return repository, repository.git("rev-list", "--reverse", "main").split()


def in_corpus(site, call):
    return site.python(f"from tests.benchmarks import release_corpus; print(release_corpus.{call})")


def measure(site, builds):
    repository, commits = history(site.folder / "sched", builds)
    (site.folder / "commits").write_text(" ".join(commits))
    (results := site.folder / "testlog.junit.xml").write_text(report())
    site.ok("init", "--empty")
    in_corpus(site, "fill(open('commits').read().split())")

    before, seconds = int(in_corpus(site, "stored_bytes()")), []
    for _ in range(IMPORTS):
        newest = repository.commit()
        seconds.append(timed_command(site, "import_tests", results, cwd=repository.path)[0])
    added = int(in_corpus(site, "stored_bytes()")) - before
    figures = {IMPORT: statistics.median(seconds) * 1000, BYTES: added / IMPORTS}

    assert json.loads(site.ok("gate", newest, "--json"))["ship"]
    with httpx.Client(base_url=site.serve(), trust_env=False, timeout=120) as client:
        build = client.get("/builds/", params={"find": newest}).headers["Location"]
        pages = {
            GATE: (f"{build}gate/", "It can ship"),
            "A build's tests, ms": (f"{build}tests/", name_of(0)),
            "A guarded bug's page, ms": ("/bugs/bug-2/", "its guards pass"),
        }
        for name, (address, fact) in pages.items():
            assert fact in client.get(address).text, f"{address} does not say {fact!r}"
            figures[name] = median_ms(lambda address=address: client.get(address), times=15)
    return figures


def main(sizes):
    columns = []
    for builds in sizes:
        with tempfile.TemporaryDirectory() as folder, Site(Path(folder), PYTHONPATH=str(ROOT)) as site:
            columns.append(measure(site, builds))
    print(f"| {BUGS:,} bugs, {TESTS:,} tests | {' | '.join(f'{builds:,} builds' for builds in sizes)} |")
    for name in columns[0]:
        print(f"| {name} | {' | '.join(f'{figures[name]:,.0f}' for figures in columns)} |")

    misses = [f"{name}: above {aim:,}" for name, aim in AIMS.items() if max(each[name] for each in columns) > aim]
    misses += [f"{name}: it grows" for name in (IMPORT, GATE) if columns[-1][name] > GROWTH * columns[0][name]]
    for miss in misses:
        print(f"Missed: {miss}")
    return int(bool(misses))


if __name__ == "__main__":
    sys.exit(main([int(size) for size in sys.argv[1:]] or SIZES))
