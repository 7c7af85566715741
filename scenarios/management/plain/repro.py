"""xceweb repro"""

import sys
from argparse import ArgumentParser
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.conversation import Keyboard, converse
from scenarios.management.plain.making import built_project
from scenarios.management.plain.run_report import Finished, RunReport
from scenarios.runner.launch import Launch
from scenarios.runner.project import Project, find_project
from scenarios.runner.reproducing import GDB_PROMPT, Moment, at_the_failure
from scenarios.runner.suite import SuiteScenario, declared_crashes, index_scenarios, play_one, read_entries
from scenarios.text import quoted
from scenarios.verification.results import Result, Verdict

HELP = "Build, play a bug's scenario up to its failure, and leave you at the program's prompt."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("bug", metavar="BUG", help="a bug's id, or a scenario's slug or file")
    parser.add_argument("--server", metavar="URL", help="where to get the scenario if the checkout lacks it")
    parser.add_argument("--gdb", action="store_true", help="run the program under gdb, which stops at a crash")
    add_program_arguments(parser)
    parser.add_argument("--variant", metavar="V", help="the variant to build; by default one that the scenario needs")
    parser.add_argument("--no-make", action="store_true", help="do not build first")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Return the exit code: 1 if the bug showed, 0 if it did not, and 2 if that could not be told."""
    project, name = find_project(), options["bug"].strip()
    entries = _in_the_checkout(name, project) or _on_the_server(name, options["server"], console)
    report = RunReport(console, "", expect_fail=False, as_json=False, junit=None)
    launches: dict[str | None, Launch] = {}
    verdicts = []
    with ending_tidily():
        for entry in entries:
            variant = _variant_for(entry.document, options["variant"])
            if variant not in launches:
                built = built_project(project, {**options, "variant": variant, "commit": None}, console)
                # Variants may share a build folder, so only the latest build can be trusted.
                launches = {variant: built.launch(options["exec"], options["prompt"], options["timeout"])}
            played = play_one(launches[variant], entry, declared_crashes(entries), retry=False)
            finished, document, result = Finished.of(played), played.document, played.result
            report.show(finished)
            report.add(finished)
            verdicts.append(_verdict_on(name, result))
            if verdicts[-1] is Verdict.FAILED:
                report.say_crashes()
                if sys.stdin.isatty() and console.is_watched:
                    with at_the_failure(launches[variant], document, result, with_gdb=options["gdb"]) as moment:
                        _hand_over(moment, console)
                return 1
    if Verdict.NOT_VERIFIED in verdicts:
        console.warn(f"This build does not tell whether {name} is there.")
        return 2
    console.say(f"{name} did not show on this build.")
    return 0


def _in_the_checkout(name: str, project: Project) -> list[SuiteScenario]:
    if names_a_file(name):
        return read_entries([Path(name)])
    by_slug, by_bug = index_scenarios(project.scenarios)
    return read_entries([*by_slug.get(name.casefold(), ()), *by_bug.get(name.casefold(), ())])


def _on_the_server(name: str, url: str | None, console: Console) -> list[SuiteScenario]:
    if url is None:
        raise InputError(f"no scenario of this checkout is for {quoted(name)}; give --server URL to fetch one")
    from scenarios.client.server import Server, UnreachableError

    try:
        server = Server(url, console.warn, only_reads=True)
        return [SuiteScenario(server.scenario(slug)) for slug in server.slugs_for(name)]
    except UnreachableError as error:
        raise InputError(f"there is nothing to run: {error}") from None


def _variant_for(document: Document, asked: str | None) -> str | None:
    if asked is None and not document.runs_in(""):
        return document.variants[0]
    return asked


def _verdict_on(name: str, result: Result) -> Verdict:
    """Return what a run says of the bug, or of the whole scenario if that is what was named."""
    for bug, verdict in result.bugs.items():
        if bug.casefold() == name.casefold():
            return verdict
    return Verdict.FAILED if result.shows_a_failure else result.verdict


def _hand_over(moment: Moment, console: Console) -> None:
    session = moment.session
    console.say()
    if not session.is_running:
        console.warn("A program has ended, so there is no prompt to leave you at.")
        return
    if not moment.has_failed_again:
        console.warn("This time the step printed what it should.")
    if session.prompt == GDB_PROMPT:
        for line in session.exchanges[-1].lines[-25:]:
            console.say(line)
    elif moment.pending:
        console.say("The next step crashes, and is left for you to type: ", (moment.pending.run, "bold"))
    else:
        console.say(("The steps have been played. The prompt is yours; Ctrl-D ends it.", "dim"))
    if moment.is_a_prompt:
        session.hand_over(moment.program)
    else:
        converse(session, Keyboard(console), moment.program)
