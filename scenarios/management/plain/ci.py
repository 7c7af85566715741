"""xceweb ci"""

import shutil
import tempfile
from argparse import ArgumentParser
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from scenarios.client.gate import GateReport
from scenarios.client.server import Server
from scenarios.errors import InputError, UserError
from scenarios.gate.texts import as_text
from scenarios.git.checkout import top_of
from scenarios.git.origin import read_provenance, resolve
from scenarios.git.program import GitError
from scenarios.git.provenance import Provenance
from scenarios.git.work_trees import copy_tracked_files, spare_work_tree
from scenarios.management.plain.ci_job import Job
from scenarios.management.plain.ci_proofs import prove_pull_request
from scenarios.management.plain.ci_records import import_records
from scenarios.management.plain.committed import Committed
from scenarios.management.plain.common import add_shard_argument, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.management.plain.keeping import bring_bugs, open_keeper
from scenarios.management.plain.origin import add_branch_arguments, typed_provenance
from scenarios.runner.project import FILE_NAME, Project, find_project
from scenarios.runner.suite import SuiteScenario, check_slugs, read_entries

HELP = "Build, run every scenario and unit test, send the results and print the answer: a whole CI job."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--variant", metavar="NAME", help=f"only this variant of {FILE_NAME}; by default each in turn")
    add_shard_argument(parser)
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="keep the results in this machine's database")
    where.add_argument("--server", metavar="URL", help="keep them there, with the token in XCEWEB_TOKEN")
    add_branch_arguments(parser.add_argument_group("where CI's variables do not say what the commit is for"))


def main(options: Mapping[str, Any], console: Console) -> int:
    """Return 0 unless something blocks (1), or the results were not kept (2)."""
    project = find_project()
    entries = _scenarios(project, console)
    keeper, provenance = None, Provenance()
    if options["store"] or options["server"] is not None:
        keeper = open_keeper(options, console)
        bring_bugs(keeper, entries, project.bugs, console)
    if keeper or resolve(project.folder, "HEAD"):
        # Before anything is built, since a build may write to a tracked file.
        typed = typed_provenance({**options, "build": None, "commit": None, "variant": None})
        provenance = read_provenance(project.folder, typed, warn=console.warn)
    variants = _variants(project, options["variant"], provenance)
    job = Job(console, keeper, provenance, Committed(project, provenance, entries), entries, *options["shard"])

    with ending_tidily():
        for make in dict.fromkeys(variant.make for variant in variants):
            with _place_to_build(project, provenance) as (top, tree):
                job.run_build(top, tree, [variant for variant in variants if variant.make == make])
        if provenance.pr and provenance.commits and not provenance.is_dirty and job.shard == 1:
            told = None if job.is_trial or not job.kept_everything else keeper
            prove_pull_request(variants, entries, provenance, told, console)
    job.say_how_it_went()
    if not job.kept_everything:
        return 2
    if keeper and not job.is_trial:
        report = _answer(keeper, provenance)
        # The keeper knows which branches are tracked. Any other's records wait until it is merged.
        if job.shard == 1 and project.bugs and project.bugs.exists() and not report.is_pull_request:
            _import_records(job, keeper, project.bugs)
            report = _answer(keeper, provenance)
        for line in as_text(report).split("\n"):
            console.say(line)
        return 1 if report.state == "failure" else 0
    console.say(("Nothing failed.", "bold green") if job.succeeded else ("Something failed.", "bold red"))
    return 0 if job.succeeded else 1


def _scenarios(project: Project, console: Console) -> list[SuiteScenario]:
    # Git keeps no empty folder, and the commit that deletes the last scenario needs an answer too.
    for place in project.scenarios:
        if not place.exists():
            console.warn(f"There are no scenarios at {place}.")
    entries = read_entries(place for place in project.scenarios if place.exists())
    check_slugs(entries)
    if not (entries or project.declares):
        raise InputError(f"there is nothing to run; set `scenarios` or [tests] in {FILE_NAME}")
    if not (entries or any(variant.tests for variant in project.variants)):
        raise InputError(f"there is nothing to run: {FILE_NAME} leads to no scenario, and has no [tests]")
    declared = [variant.variant for variant in project.variants]
    for entry in entries:
        if not any(map(entry.document.runs_in, declared)):
            console.warn(f"{entry.document.slug} is not run: {FILE_NAME} declares none of its variants.")
    return entries


def _variants(project: Project, named: str | None, provenance: Provenance) -> Sequence[Project]:
    """Choose the variant that is named, or else each that the commit owes. A tagged commit is a release."""
    if named and named.strip():
        return [project.as_variant(named)]
    return [variant for variant in project.variants if variant.pull_requests or provenance.tags]


@contextmanager
def _place_to_build(project: Project, provenance: Provenance) -> Iterator[tuple[Path, Path]]:
    """Yield the top of the checkout, and the folder in which to build it.

    Where variants are built in different ways, each gets a clean copy. In the checkout, make or meson would take
    another variant's build for up to date.
    """
    top = top_of(project.folder) or project.folder
    if len({variant.make for variant in project.variants}) == 1:
        yield top, top
    elif provenance.commits:
        try:
            with spare_work_tree(top) as tree:
                copy_tracked_files(top, tree)
                yield top, tree
        except GitError as error:
            raise InputError(f"git cannot make a work tree for the variant: {error}") from None
    else:
        with tempfile.TemporaryDirectory(prefix="xceweb-tree-", ignore_cleanup_errors=True) as folder:
            yield top, Path(shutil.copytree(top, Path(folder).resolve() / top.name, symlinks=True))


def _import_records(job: Job, keeper: Database | Server, folder: Path) -> None:
    """Import the commit's records. A new guard's failure on this commit counts only if its source is told too."""
    try:
        known = set(keeper.guard_names())
        import_records(keeper, folder, job.console)
        if not known.issuperset(keeper.guard_names()):
            job.tell_sources_again()
    except UserError as error:
        raise InputError(f"the results were kept, but the bug records were not: {error}") from None


def _answer(keeper: Database | Server, provenance: Provenance) -> GateReport:
    try:
        return keeper.gate(provenance.commit)
    except UserError as error:
        raise InputError(f"the results were kept, but their answer is unknown: {error}") from None
