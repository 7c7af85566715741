"""`import_bugs` beside another release: python -m tests.benchmarks.importing OTHER/.venv/bin/xceweb [RECORDS]

Each imports the same new records into an empty database, in turns. It exits 1 if this one needs more processor time.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from tests.benchmarks.bug_corpus import records

TURNS = 9


def seconds_to_import(command, folder, size):
    data = folder.with_name("data")
    shutil.rmtree(data, ignore_errors=True)
    environment = {name: value for name, value in os.environ.items() if not name.startswith("XCEWEB_")}
    options = {"env": environment | {"XCEWEB_DATA_DIR": str(data)}, "capture_output": True, "text": True}
    subprocess.run([*command, "init", "--empty"], check=True, **options)
    before = os.times()
    output = subprocess.run([*command, "import_bugs", folder], check=True, **options).stdout
    after = os.times()
    assert f"{size} created" in output, output
    return after.children_user + after.children_system - before.children_user - before.children_system


def main(other, size, folder):
    folder.mkdir()
    for public_id, _, text in records(size):
        (folder / f"{public_id}.md").write_text(text)
    commands = [sys.executable, "-m", "xceweb"], [other]
    turns = [[seconds_to_import(command, folder, size) for command in commands] for _ in range(TURNS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(f"{size:,} records: {ours:.1f} s here and {theirs:.1f} s there, so {theirs / ours:.2f} of its pace")
    return ours <= theirs


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", help="the other release's xceweb command")
    parser.add_argument("size", nargs="?", type=int, default=6000)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        sys.exit(0 if main(options.other, options.size, Path(scratch) / "bugs") else 1)
