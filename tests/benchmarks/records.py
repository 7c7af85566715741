"""A sync of many records in git: `python -m tests.benchmarks.records [SIZE] [--against FOLDER]`.

FOLDER holds the source of another release, such as a work tree of 1.0.0. The two take turns, so that a busy machine
slows both alike. Each figure is a whole `sync_bugs`, start-up included.
"""

import argparse
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.benchmarks.bug_corpus import records
from tests.support.git import Repository
from tests.support.site import ROOT

TURNS, EDITED = 3, 100


class Release:
    def __init__(self, source, data):
        self.source = source
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("XCEWEB_")}
        self.environment |= {"XCEWEB_DATA_DIR": str(data), "PYTHONPATH": str(source)}

    def run(self, *arguments):
        """The seconds on the clock and of the processor, with git's, and the output."""
        started, before = time.perf_counter(), os.times()
        command = [sys.executable, "-m", "xceweb", *map(str, arguments)]
        done = subprocess.run(command, env=self.environment, cwd=self.source, capture_output=True, text=True)
        assert done.returncode == 0, done.stderr
        after = os.times()
        busy = after.children_user + after.children_system - before.children_user - before.children_system
        return time.perf_counter() - started, busy, done.stdout


def measure(name, releases, folder, expected, prepare, turns=TURNS):
    figures = [[] for _ in releases]
    for turn in range(turns):
        prepare(turn)
        for release, results in zip(releases, figures, strict=True):
            clock, busy, output = release.run("sync_bugs", folder)
            assert expected in output and "Export: 0 written" in output, output[-300:]
            results.append((clock, busy))
    medians = [[statistics.median(column) for column in zip(*results, strict=True)] for results in figures]
    print(f"| {name} | " + " | ".join(f"{clock:.1f} s ({busy:.1f} s)" for clock, busy in medians) + " |", flush=True)
    return [clock for clock, _ in medians]


def main(size, against, root):
    repository, folder = Repository.create(root / "checkout"), root / "checkout" / "bugs"
    folder.mkdir()
    for public_id, _, text in records(size):
        (folder / f"{public_id}.md").write_text(text)
    repository.commit()
    sources = [ROOT, *filter(None, [against])]
    releases = [Release(source.resolve(), root / f"data-{at}") for at, source in enumerate(sources)]
    for release in releases:
        release.run("init", "--empty")

    def commit_elsewhere(turn):
        for number in range(10):
            (repository.path / "main.c").write_text(f"// {turn} {number}\n")
            repository.commit()

    def commit_edits(turn):
        for number in range(1, EDITED + 1):
            with (folder / f"bug-{number}.md").open("a") as stream:
                stream.write(f"Line {turn}.\n")
        repository.commit()

    print(f"| {size:,} records: clock (processor) | " + " | ".join(source.name for source in sources) + " |")
    print("|---" * (len(sources) + 1) + "|")
    measure("First sync", releases, folder, f"{size} created", lambda turn: None, turns=1)
    unchanged = measure("Unchanged, after 10 other commits", releases, folder, f"{size} unchanged", commit_elsewhere)
    measure(f"{EDITED} edited in a commit", releases, folder, f"{EDITED} updated", commit_edits)
    return unchanged[0] <= unchanged[-1]


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("size", nargs="?", type=int, default=20_000)
    parser.add_argument("--against", type=Path, metavar="FOLDER")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(options.size, options.against, Path(scratch)) else 1)
