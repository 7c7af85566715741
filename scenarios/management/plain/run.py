"""xceweb run"""

import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from contextlib import closing
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenarios.cluster import Document
from scenarios.errors import InputError, RefusedError, UserError
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.run_report import Finished, RunReport
from scenarios.readers.scalars import read_build_name
from scenarios.readers.transcript import Transcript
from scenarios.runner.project import FILE_NAME, Project, find_project
from scenarios.runner.stage import Stage
from scenarios.runner.suite import Entry, check_slugs, play_all, read_entries
from scenarios.verification.judge import judge_transcript

if TYPE_CHECKING:
    from scenarios.management.plain.keeping import Keeper

HELP = "Type scenarios' steps into a real program, and judge what it prints."
_MOST_JOBS = 256


def _jobs(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= _MOST_JOBS):
        raise ArgumentTypeError(f"give a whole number from 1 to {_MOST_JOBS}")
    return int(text)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help=f"a file, a folder or a slug; by default, as {FILE_NAME} says"
    )
    add_program_arguments(parser)
    parser.add_argument("--jobs", type=_jobs, metavar="N", help="how many to run at once; by default one a processor")
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--update", action="store_true", help="rewrite the `expect` of each step that differs")
    how.add_argument("--expect-fail", action="store_true", help="an old build: succeed only if each scenario fails")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="keep the runs in this machine's database")
    where.add_argument("--server", metavar="URL", help="keep the runs there, with the token in XCEWEB_TOKEN")
    parser.add_argument("--build", metavar="B", help="the build's name; by default the checkout's tag or short commit")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Returns the exit code."""
    return _Call(options, console, find_project()).run()


class _Call:
    def __init__(self, options: Mapping[str, Any], console: Console, project: Project) -> None:
        self.options = options
        self.console = console
        self.project = project
        self.launch = project.launch(options["exec"], options["prompt"], options["timeout"])
        self.slugs = [name for name in options["scenarios"] if not (names_a_file(name) or Path(name).is_dir())]
        if self.slugs and options["update"]:
            raise InputError(f"--update rewrites files, and {self.slugs[0]} is none; accept its output in the browser")
        self.is_kept = bool(options["store"] or options["server"] is not None or self.slugs)
        self.keeper: Keeper | None = None
        self.not_kept: UserError | None = None
        self.unkept_count = 0

    def run(self) -> int:
        entries = self._entries()
        self.build = self._build_name()
        self.known_crashes = _known_crashes(entries)
        options = self.options
        report = RunReport(
            self.console,
            self.build,
            expect_fail=options["expect_fail"],
            as_json=options["json"],
            junit=options["junit"],
        )
        jobs = options["jobs"] or os.cpu_count() or 1
        with (
            ending_tidily(),
            Stage(self.launch) as stage,
            closing(play_all(stage, entries, jobs)) as played,
            self.console.progress(len(entries), "Running") as advance,
        ):
            for entry, document, transcript in played:
                report.add(self._finish(entry, document, transcript))
                advance()
        report.close()
        return self._exit_code(report.succeeded)

    def _entries(self) -> list[Entry]:
        places = [Path(name) for name in self.options["scenarios"] if name not in self.slugs]
        if not self.options["scenarios"]:
            places = [Path(os.path.relpath(place)) for place in self.project.scenarios]
        entries = read_entries(places)
        if not entries and not self.slugs:
            found = f"there is no scenario in {', '.join(map(str, places))}" if places else "no scenario is named"
            raise InputError(f"there is nothing to run: {found}; give a file, or set `scenarios` in {FILE_NAME}")
        if self.is_kept:
            self.keeper = self._open_keeper(entries)
            entries += [Entry(self.keeper.scenario(slug)) for slug in dict.fromkeys(self.slugs)]
        check_slugs(entries)
        return entries

    def _open_keeper(self, entries: list[Entry]) -> "Keeper":
        from scenarios.client.server import Server
        from scenarios.management.plain.keeping import Database

        if self.options["server"] is not None:
            return Server(self.options["server"])
        database = Database()
        if self.project.bugs:
            named = [bug for entry in entries for bug in entry.document.bugs]
            for note in database.bring_bugs(named, self.project.bugs):
                self.console.warn(note)
        return database

    def _build_name(self) -> str:
        if self.options["build"] is not None:
            return read_build_name(self.options["build"])
        if not self.is_kept:
            return ""
        from scenarios.git.names import build_name

        name = build_name(self.project.folder)
        if name is None:
            raise InputError("a run that is kept needs its build's name, and this is no git checkout; give --build")
        return read_build_name(name)

    def _finish(self, entry: Entry, document: Document, transcript: Transcript) -> Finished:
        rules = self.launch.rules
        result = judge_transcript(document, transcript, rules, self.known_crashes)
        finished = Finished(document.slug, entry.path, result)
        if self.options["update"] and entry.path:
            document = self._update(entry.path, document, transcript, finished)
        if self.keeper:
            self._keep(self.keeper, document, transcript, finished)
        return finished

    def _update(self, path: Path, document: Document, transcript: Transcript, finished: Finished) -> Document:
        from scenarios.runner.updating import accepted_expects, update_file

        if finished.result.crash:
            self.console.warn(f"{path} was not updated, since a crash is never accepted.")
        expects = accepted_expects(document, transcript, finished.result, self.launch.rules)
        if not expects:
            return document
        try:
            document = update_file(path, document, expects)
        except RefusedError as error:
            self.console.warn(f"{error}.")
            return document
        finished.updated = [position + 1 for position in expects]
        finished.result = judge_transcript(document, transcript, self.launch.rules, self.known_crashes)
        return document

    def _keep(self, keeper: "Keeper", document: Document, transcript: Transcript, finished: Finished) -> None:
        """A run that cannot be kept still has its verdict. Once the server is out of reach, it is not tried again."""
        from scenarios.client.server import UnreachableError

        if isinstance(self.not_kept, UnreachableError):
            self.unkept_count += 1
            return
        try:
            kept = keeper.keep(document, transcript, self.launch.rules, self.build, self.options["expect_fail"])
        except UserError as error:
            self.not_kept = error
            self.unkept_count += 1
            return
        finished.result, finished.url = kept.result, kept.url
        for note in kept.notes:
            self.console.warn(note)

    def _exit_code(self, succeeded: bool) -> int:
        if self.not_kept:
            runs = "1 run was" if self.unkept_count == 1 else f"{self.unkept_count:,} runs were"
            self.console.warn(f"{runs} not kept: {self.not_kept}")
        if isinstance(self.not_kept, InputError):
            return 2
        return 0 if succeeded else 1


def _known_crashes(entries: list[Entry]) -> dict[str, list[str]]:
    known: dict[str, list[str]] = {}
    for entry in entries:
        for signature in entry.document.crashes:
            known.setdefault(signature, []).extend(entry.document.bugs)
    return known
