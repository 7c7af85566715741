"""Long histories: uv run python -m tests.benchmarks.history [FOLDER]

With XCEWEB_DATABASE_URL it measures PostgreSQL, on databases of its own, and needs a superuser to fill them quickly.
The databases are kept for the next time if a FOLDER is given. Each size has a process of its own.
"""

import hashlib
import json
import logging
import os
import statistics
import subprocess
import sys
import tempfile
import time
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlsplit

import django
import psycopg

SIZES = (500, 5000)
PAGE_MS, GROWTH, KEEPING_MS, RUN_BYTES = 100, 1.5, 2000, 500
KEEPING = "keeping a suite"


def timed(action, times, warm_ups):
    """The median milliseconds, by the clock and of this process's own processor time."""
    taken = []
    for _ in range(warm_ups + times):
        started, used = time.perf_counter(), time.process_time()
        action()
        taken.append((time.perf_counter() - started, time.process_time() - used))
    return [statistics.median(each) * 1000 for each in zip(*taken[warm_ups:], strict=True)]


def measure(size, figures_file):
    os.environ["DJANGO_SETTINGS_MODULE"] = "xceweb.settings"
    django.setup()
    logging.disable(logging.INFO)
    from django.core.management import call_command
    from django.db import connection
    from django.test import Client
    from django.test.utils import CaptureQueriesContext

    from scenarios.core.models.accounts import User
    from tests.benchmarks import history_corpus as corpus

    call_command("migrate", verbosity=0)
    if figures_file.exists():
        figures = json.loads(figures_file.read_text())
    else:
        figures = {"bytes": corpus.fill(size)}
        figures_file.write_text(json.dumps(figures))

    client = Client(headers={"host": "127.0.0.1"})
    client.force_login(User.objects.get_or_create(username="editor", role="editor")[0])
    figures["times"] = {}
    for name, (address, fact) in corpus.pages().items():
        assert fact in client.get(address).text, f"{address} does not say {fact!r}"
        with CaptureQueriesContext(connection) as queries:
            client.get(address)
        count = len(queries)
        figures["times"][name] = [*timed(lambda address=address: client.get(address), 15, 1), count]

    shared = corpus.shared_rows()
    with CaptureQueriesContext(connection) as queries:
        corpus.keep_next_commit()
    count = len(queries)
    figures["times"][KEEPING] = [*timed(corpus.keep_next_commit, 3, 0), count]
    assert corpus.shared_rows() == shared, "an unchanged run stored more than the rows that were weighed"
    figures_file.write_text(json.dumps(figures))


@contextmanager
def database_for(folder, is_kept):
    """The settings of an installation in this folder."""
    url = os.environ.get("XCEWEB_DATABASE_URL", "")
    env = {name: value for name, value in os.environ.items() if not name.startswith("XCEWEB_")}
    env["XCEWEB_DATA_DIR"] = str(folder)
    if not url:
        yield env
        return
    name = f"history_{hashlib.sha256(bytes(folder)).hexdigest()[:12]}"
    with psycopg.connect(url, autocommit=True) as server:
        if not server.execute("SELECT 1 FROM pg_database WHERE datname = %s", [name]).fetchone():
            server.execute(f"CREATE DATABASE {name}")
        try:
            yield env | {"XCEWEB_DATABASE_URL": urlsplit(url)._replace(path=f"/{name}").geturl()}
        finally:
            if not is_kept:
                server.execute(f"DROP DATABASE {name} WITH (FORCE)")


def figures_of(size, root, is_kept):
    engine = "postgres" if os.environ.get("XCEWEB_DATABASE_URL") else "sqlite"
    folder = root / f"{engine}-{size}"
    folder.mkdir(parents=True, exist_ok=True)
    with database_for(folder, is_kept) as env:
        command = [sys.executable, "-m", "tests.benchmarks.history", "--measure", str(size), folder / "figures.json"]
        subprocess.run(command, env=env, check=True)
    return json.loads((folder / "figures.json").read_text())


def report(small, large):
    """Returns whether every target is met."""
    met = []
    print(f"At {SIZES[0]:,} and at {SIZES[1]:,} builds")
    for name, (ms, cpu, queries) in large["times"].items():
        small_ms, small_cpu, small_queries = small["times"][name]
        limit = KEEPING_MS if name == KEEPING else PAGE_MS
        met.append(max(ms, small_ms) < limit and (name == KEEPING or ms <= GROWTH * small_ms))
        print(
            f"  {name}: {small_ms:.0f} and {ms:.0f} ms (target {limit:,}), {ms / small_ms:.2f} times as long;"
            f" {small_cpu:.0f} and {cpu:.0f} ms of processor time; {small_queries} and {queries} queries"
        )
    print(f"  an unchanged passing run: {small['bytes']:.0f} and {large['bytes']:.0f} bytes (target {RUN_BYTES})")
    return all(met) and max(small["bytes"], large["bytes"]) < RUN_BYTES


def main(arguments):
    if arguments[:1] == ["--measure"]:
        measure(int(arguments[1]), Path(arguments[2]))
        return 0
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(arguments[0] if arguments else scratch).resolve()
        return 0 if report(*(figures_of(size, root, bool(arguments)) for size in SIZES)) else 1


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
