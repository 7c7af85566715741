"""xceweb bisect"""

from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.client.findings import Finding
from scenarios.client.server import Server
from scenarios.errors import InputError, RefusedError, UserError
from scenarios.git.bisecting import BisectTerm, Search, commits_between, spare_work_tree, subject_of
from scenarios.git.checkout import top_of
from scenarios.git.origin import resolve
from scenarios.git.program import GitError
from scenarios.git.provenance import SHORT_ID
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.keeping import bring_bugs, open_keeper, stored_entries
from scenarios.management.plain.trials import Bench, Trial
from scenarios.readers.attachments import read_scenario_file
from scenarios.readers.steps import read_prompt, read_seconds
from scenarios.runner.project import FILE_NAME, Project, find_project, split_words
from scenarios.runner.suite import SuiteScenario
from scenarios.text import quoted
from scenarios.verification.results import Verdict

HELP = "Find the commit that made a scenario fail."
_STYLES = {BisectTerm.GOOD: "green", BisectTerm.BAD: "bold red", BisectTerm.SKIP: "yellow"}


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("scenario", metavar="SCENARIO", help="a scenario file, or a stored scenario's slug")
    parser.add_argument("--good", required=True, metavar="REF", help="a commit on which it passes")
    parser.add_argument("--bad", default="HEAD", metavar="REF", help="a commit on which it fails; HEAD if unset")
    parser.add_argument("--make", required=True, metavar="CMD", help="the shell command that builds the program")
    add_program_arguments(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="tell the scenario's bugs in this machine's database")
    where.add_argument("--server", metavar="URL", help="tell them there, with the token in XCEWEB_TOKEN")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Returns the exit code."""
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

    try:
        good, bad = _ends(top, options["good"], options["bad"])
        with ending_tidily(), spare_work_tree(top, bad) as tree:
            finding = _search(Bench(top, tree, options["make"], project, entry), good, bad, console)
    except GitError as error:
        raise InputError(f"git cannot bisect here: {error}") from None

    console.say()
    console.say((finding.commit[:SHORT_ID], "bold"), f" {finding.subject}")
    code = 0
    if keeper:
        bring_bugs(keeper, [entry], project.bugs, console)
        code = _keep(keeper, finding, console)
    console.say(f"first bad commit: {finding.commit}")
    return code


def _project(options: Mapping[str, Any]) -> Project:
    """With the flags in it, checked before anything is built."""
    project = find_project()
    if options["exec"] is not None:
        project = replace(project, folder=Path.cwd(), command=options["exec"])
    if not project.command:
        raise InputError(f'there is no program to run; give --exec ./sim, or put exec = "./sim" in {FILE_NAME}')
    split_words(project.command)  # Only so that it refuses a command that cannot be split.
    if options["prompt"] is not None:
        project = replace(project, rules=replace(project.rules, prompt=read_prompt(options["prompt"])))
    if options["timeout"] is not None:
        project = replace(project, timeout=read_seconds(options["timeout"]))
    return project


def _ends(top: Path, good_name: str, bad_name: str) -> tuple[str, str]:
    good, bad = _commit(top, good_name), _commit(top, bad_name)
    if not commits_between(top, [good], bad):
        raise InputError(f"{quoted(good_name)} already contains {quoted(bad_name)}; --good must be the earlier one")
    return good, bad


def _commit(top: Path, name: str) -> str:
    commit = resolve(top, name)
    if commit is None:
        raise InputError(f"this checkout has no commit {quoted(name)}; a shallow one needs `git fetch --unshallow`")
    return commit


def _search(bench: Bench, good: str, bad: str, console: Console) -> Finding:
    trials: dict[str, Trial] = {}

    def attempt(commit: str) -> Trial:
        trial = trials[commit] = bench.attempt(commit)
        label = f"{commit[:SHORT_ID]} {subject_of(bench.top, commit)}"
        remark = f"  ({trial.remark})" if trial.remark else ""
        console.say((f"{trial.mark:<6}", _STYLES[trial.mark]), label, (remark, "dim"))
        console.out.flush()
        return trial

    _check_end(attempt(bad), BisectTerm.BAD, bad)
    _check_end(attempt(good), BisectTerm.GOOD, good)
    search = Search(bench.tree, good, bad)
    while commit := search.next_commit():
        search.mark(commit, attempt(commit).mark)

    suspects = search.suspects()
    if not suspects:
        raise RefusedError("it fails already where --good and --bad part, so give a --good from before that")
    if len(suspects) > 1:
        listed = "".join(f"\n  {commit} {subject_of(bench.top, commit)}" for commit in suspects)
        raise RefusedError(f"some commits had to be skipped, so the first bad one is any of these:{listed}")
    first_bad, document = suspects[0], bench.entry.document
    result = trials[first_bad].result
    assert result
    bugs = [bug for bug, verdict in result.bugs.items() if verdict is Verdict.FAILED] or list(document.bugs)
    return Finding(document.slug, bugs, first_bad, subject_of(bench.top, first_bad), good, bad)


def _check_end(trial: Trial, wanted: BisectTerm, commit: str) -> None:
    end = f"the {wanted} commit, {commit[:SHORT_ID]}"
    if trial.mark is BisectTerm.SKIP:
        raise InputError(f"{end}, cannot be judged: {trial.remark}\n{trial.build_output}".rstrip())
    if trial.mark is BisectTerm.GOOD and wanted is BisectTerm.BAD:
        raise InputError(f"the scenario passes on {end}; give a --bad on which it fails")
    if trial.mark is BisectTerm.BAD and wanted is BisectTerm.GOOD:
        raise InputError(f"the scenario fails on {end}; give an earlier --good")


def _keep(keeper: Database | Server, finding: Finding, console: Console) -> int:
    """An answer that is not kept is still printed. Returns the exit code."""
    if not finding.bugs:
        console.warn(f"The answer was not kept: {finding.scenario} names no bug.")
        return 0
    try:
        told = keeper.keep_finding(finding)
    except UserError as error:
        console.warn(f"The answer was not kept: {error}")
        return 2 if isinstance(error, InputError) else 0
    for bug, url in told.urls.items():
        console.say(f"Kept on {bug}: ", (url, "dim"))
    for note in told.notes:
        console.warn(note)
    return 0
