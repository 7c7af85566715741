"""`xceweb import_tests`."""

from argparse import ArgumentParser
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.client.unit_tests import SentTests, summary_of
from scenarios.errors import InputError
from scenarios.git.checkout import tracked_file_newer_than
from scenarios.git.origin import read_provenance
from scenarios.git.provenance import Provenance
from scenarios.management.plain.committed import Committed
from scenarios.management.plain.console import Console
from scenarios.management.plain.keeping import keep_tests, open_keeper
from scenarios.management.plain.origin import add_origin_arguments, typed_provenance
from scenarios.readers.unit_cases import Case
from scenarios.runner.project import find_project
from scenarios.runner.unit_results import read_report_files

HELP = "Keep the results of a build's unit tests, from meson's testlog.json or JUnit XML."
_LISTED = 10


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("files", metavar="FILE", nargs="+", type=Path, help="from meson, pytest, ctest or gotestsum")
    parser.add_argument("--build", metavar="NAME", help="the build's name; by default the commit's tag or short id")
    parser.add_argument("--server", metavar="URL", help="keep them on this server, by the token in XCEWEB_TOKEN")
    add_origin_arguments(parser)


def main(options: Mapping[str, Any], console: Console) -> int:
    """Keep the results. Failed tests are no failure of the import: whether the build can ship is for `gate` to say."""
    files: list[Path] = options["files"]
    cases = read_report_files(files)
    oldest = min(files, key=lambda path: path.stat().st_mtime_ns)
    provenance = _provenance_of(oldest, typed_provenance(options), console)
    committed = Committed(find_project(), provenance)
    provenance = replace(provenance, declaration=committed.declaration)
    source = ", ".join(dict.fromkeys(path.name for path in files))
    kept = keep_tests(open_keeper(options, console), SentTests(provenance, cases, source), committed)

    list_failures(cases, console)
    again = "" if kept.is_new else " They were here already."
    console.say(f"Build {kept.build} has {summary_of(kept.counts)}.{again}")
    console.say(kept.url)
    for note in kept.notes:
        console.warn(note)
    return 0


def _provenance_of(report: Path, typed: Provenance, console: Console) -> Provenance:
    """Say what a report is of. One that was written before the checkout last changed is not of its commit."""
    newer = None if typed.commit else tracked_file_newer_than(Path.cwd(), report)
    if not newer:
        return read_provenance(Path.cwd(), typed, warn=console.warn)
    if not typed.name:
        mend = "run the tests again, or say what it is a report of with --commit or --build"
        raise InputError(f"it is older than {newer}, so it is not this commit's; {mend}", source=str(report))
    console.warn(f"{report} is older than {newer}, so it is kept as {typed.name}, and not as this commit's.")
    return typed.checked()


def list_failures(cases: Sequence[Case], console: Console) -> None:
    failures = [case for case in cases if case.state.is_failure and not case.is_explained]
    for case in failures[:_LISTED]:
        console.say(f"{case.state:<8}{case.name}  {case.group}".rstrip())
    if len(failures) > _LISTED:
        console.say(f"and {len(failures) - _LISTED:,} more")
