"""xceweb bisect"""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.client.server import Server
from scenarios.errors import InputError, UserError
from scenarios.git.bisecting import BisectTerm
from scenarios.git.checkout import top_of
from scenarios.git.provenance import SHORT_ID
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.keeping import bring_bugs, open_keeper, stored_entries
from scenarios.management.plain.making import watched_hooks
from scenarios.proving.bench import open_bench
from scenarios.proving.bisection import Attempt, bisect
from scenarios.proving.findings import Finding
from scenarios.readers.attachments import read_scenario_file
from scenarios.readers.steps import read_prompt, read_seconds
from scenarios.runner.launch import NO_PROGRAM, arguments_of
from scenarios.runner.project import FILE_NAME, Project, find_project
from scenarios.runner.suite import SuiteScenario

HELP = "Find the commit that made a scenario fail."
_STYLES = {BisectTerm.GOOD: "green", BisectTerm.BAD: "bold red", BisectTerm.SKIP: "yellow"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a scenario file, or a stored scenario's slug")
    parser.add_argument("--good", required=True, metavar="REF", help="a commit on which it passes")
    parser.add_argument("--bad", default="HEAD", metavar="REF", help="a commit on which it fails; HEAD if unset")
    parser.add_argument("--make", metavar="CMD", help=f"the shell command that builds it; by default {FILE_NAME}'s")
    parser.add_argument("--variant", metavar="NAME", help=f"build and run it as this variant of {FILE_NAME}")
    add_program_arguments(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="tell the scenario's bugs in this machine's database")
    where.add_argument("--server", metavar="URL", help="tell them there, with the token in XCEWEB_TOKEN")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Find the commit that broke a scenario, and return the exit code."""
    top = top_of(Path.cwd())
    if top is None:
        raise InputError("bisect needs a git checkout, and this folder is in none")
    project = _project(options)
    name = options["scenario"]
    keeper = None
    if options["store"] or options["server"] is not None or not names_a_file(name):
        keeper = open_keeper(options, console)
    if keeper and not names_a_file(name):
        entry = stored_entries(keeper, [name])[0]
    else:
        # Read once, with its files, so that every commit meets the same scenario.
        on_disk = SuiteScenario(read_scenario_file(Path(name)), Path(name))
        entry = SuiteScenario(on_disk.loaded())

    with ending_tidily(), watched_hooks(console) as hooks, open_bench(top, project, hooks) as bench:
        # What is typed on the command line starts at the current folder.
        if options["make"] is not None:
            bench = replace(bench, project=replace(project, make=options["make"]), make_in=Path.cwd())
        if options["exec"] is not None:
            bench = replace(bench, exec_in=Path.cwd())
        finding = bisect(bench, entry, options["good"], options["bad"], lambda attempt: _say(attempt, console))

    console.say()
    console.say((finding.commit[:SHORT_ID], "bold"), f" {finding.subject}")
    code = 0
    if keeper:
        bring_bugs(keeper, [entry], project.bugs, console)
        code = _keep(keeper, finding, console)
    console.say(f"first bad commit: {finding.commit}")
    return code


def _project(options: Mapping[str, Any]) -> Project:
    """Return the project with the flags in it, checked before anything is built."""
    project = find_project().as_variant(options["variant"])
    if options["make"] is None and not project.make:
        raise InputError(f'nothing says how to build; give --make make, or put make = "make" in {FILE_NAME}')
    if options["exec"] is not None:
        project = replace(project, command=options["exec"])
    if not (project.command or project.programs):
        raise InputError(NO_PROGRAM)
    arguments_of(project.command)  # Only so that it refuses a command that cannot be split.
    if options["prompt"] is not None:
        project = replace(project, rules=replace(project.rules, prompt=read_prompt(options["prompt"])))
    if options["timeout"] is not None:
        project = replace(project, timeout=read_seconds(options["timeout"]))
    return project


def _say(attempt: Attempt, console: Console) -> None:
    remark = f"  ({attempt.remark})" if attempt.remark else ""
    label = f"{attempt.commit[:SHORT_ID]} {attempt.subject}"
    console.say((f"{attempt.mark:<6}", _STYLES[attempt.mark]), label, (remark, "dim"))
    console.out.flush()


def _keep(keeper: Database | Server, finding: Finding, console: Console) -> int:
    """Keep the answer on the scenario's bugs, and return the exit code. An answer that is not kept is still printed."""
    if not finding.bugs:
        console.warn(f"The answer was not kept: {finding.scenario} names no bug.")
        return 0
    try:
        kept = keeper.keep_finding(finding)
    except UserError as error:
        console.warn(f"The answer was not kept: {error}")
        return 2 if isinstance(error, InputError) else 0
    for bug, url in kept.urls.items():
        console.say(f"Kept on {bug}: ", (url, "dim"))
    for note in kept.notes:
        console.warn(note)
    return 0
