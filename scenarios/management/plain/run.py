"""xceweb run"""

import os
from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenarios.errors import InputError, RefusedError
from scenarios.management.arguments import names_a_file
from scenarios.management.plain.common import add_program_arguments, add_shard_argument, ending_tidily, of_shard
from scenarios.management.plain.console import Console
from scenarios.management.plain.making import built_project
from scenarios.management.plain.origin import add_origin_arguments, typed_provenance
from scenarios.management.plain.run_report import Finished, RunReport
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_build_name
from scenarios.readers.steps import read_repeat
from scenarios.readers.transcript import ONE_PLAY
from scenarios.runner.launch import Launch
from scenarios.runner.project import FILE_NAME, Project, find_project
from scenarios.runner.suite import (
    Played,
    SuiteScenario,
    check_programs,
    check_slugs,
    declared_crashes,
    index_scenarios,
    naming,
    play_all,
    play_one,
    read_entries,
)
from scenarios.runner.variants import DEFAULT_VARIANT, variant_key
from scenarios.verification.judge import judge_transcript
from scenarios.verification.kinds.health import KnownCrashes

# What only some calls need is imported where it is used, since importing takes longer than a small scenario does.
if TYPE_CHECKING:
    from scenarios.management.plain.keeping import Keeping

HELP = "Type scenarios' steps into a real program, and judge what it prints."
_MOST_JOBS = 256


def _jobs(text: str) -> int:
    if not (text.isdecimal() and 0 < int(text) <= _MOST_JOBS):
        raise ArgumentTypeError(f"give a whole number from 1 to {_MOST_JOBS}")
    return int(text)


def _repeat(text: str) -> int:
    try:
        return read_repeat(text)
    except InputError as error:
        raise ArgumentTypeError(error.reason) from None


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "scenarios", nargs="*", metavar="SCENARIO", help=f"a file, folder, bug or slug; by default, as {FILE_NAME} says"
    )
    add_program_arguments(parser)
    parser.add_argument("--no-make", action="store_true", help=f"do not first build, as `make` in {FILE_NAME} says")
    parser.add_argument(
        "--jobs",
        type=_jobs,
        default=os.cpu_count() or 1,
        metavar="N",
        help="how many to run at once; by default one a processor",
    )
    parser.add_argument("--repeat", type=_repeat, default=1, metavar="N", help="play each N times; all must pass")
    add_shard_argument(parser)
    parser.add_argument("--junit", type=Path, metavar="FILE", help="also write the results as JUnit XML")
    parser.add_argument("--json", action="store_true", help="print the results as JSON")
    how = parser.add_mutually_exclusive_group()
    how.add_argument("--update", action="store_true", help="rewrite the `expect` of each step that differs")
    how.add_argument("--expect-fail", action="store_true", help="an old build: succeed only if each scenario fails")
    where = parser.add_mutually_exclusive_group()
    where.add_argument("--store", action="store_true", help="keep the runs in this machine's database")
    where.add_argument("--server", metavar="URL", help="keep the runs there, with the token in XCEWEB_TOKEN")
    parser.add_argument("--no-store", action="store_true", help="keep no run, even of a stored scenario")
    parser.add_argument("--build", metavar="B", help="the build's name; by default the checkout's tag or short commit")
    add_origin_arguments(parser)


def main(options: Mapping[str, Any], console: Console) -> int:
    """Run the scenarios, and return the exit code."""
    whole_project = find_project()
    entries, slugs = _chosen(options, whole_project)
    project = built_project(whole_project, options, console)
    launch = project.launch(options["exec"], options["prompt"], options["timeout"])
    build = ""
    if options["build"] is not None:
        build = read_build_name(options["build"])
    keeping = None
    if options["no_store"]:
        entries += _fetched(slugs, options, console)
    elif options["store"] or options["server"] is not None or slugs:
        keeping = _open_keeping(options, console, launch.rules, whole_project, entries)
        build = keeping.provenance.build_name
        entries = keeping.prepare(entries, slugs, project.bugs)
    check_slugs(entries)

    crashes = declared_crashes(entries)
    entries = _of_variant(entries, project, options["variant"] or "", console)
    check_programs(launch, entries)  # Those of every shard, so that all parts refuse the same.
    brief = keeping is None and not (options["json"] or options["junit"] or options["update"] or options["expect_fail"])
    own_entries = of_shard(entries, *options["shard"])
    report = RunReport(
        console, build, expect_fail=options["expect_fail"], as_json=options["json"], junit=options["junit"]
    )
    with (
        ending_tidily(),
        play_all(launch, own_entries, crashes, options["jobs"], repeat=options["repeat"], brief=brief) as all_played,
        console.progress(len(own_entries), "Running") as advance,
    ):
        for played in all_played:
            finished = Finished.of(played)
            if options["update"]:
                played = _update(played, finished, launch, crashes, console)
            report.show(finished)
            if keeping is None:
                report.add(finished)
            else:
                for done in keeping.add(played, finished):
                    report.add(done)
            advance()

    if keeping is None:
        report.close()
    else:
        for done in keeping.finish(entries, *options["shard"]):
            report.add(done)
        report.close(keeping.build_url)
        keeping.say_how_it_went()
        if not keeping.kept_everything:
            return 2
    return 0 if report.succeeded else 1


def _of_variant(entries: list[SuiteScenario], project: Project, variant: str, console: Console) -> list[SuiteScenario]:
    """Leave out the scenarios that are for other variants, and say which. One that is for none is a mistake."""
    declared = [each.variant for each in project.variants]
    for entry in entries:
        document = entry.document
        if document.runs_in(variant):
            continue
        if project.other_variants and not any(variant_key(name) in declared for name in document.variants):
            with naming(entry):
                project.as_variant(document.variants[0])
        console.warn(f"{document.slug} is not run: it is for --variant {' or '.join(document.variants)}.")
    own = [entry for entry in entries if entry.document.runs_in(variant)]
    if not own:
        raise InputError(f"there is nothing to run in the variant {variant or DEFAULT_VARIANT}; give --variant")
    return own


def _chosen(options: Mapping[str, Any], project: Project) -> tuple[list[SuiteScenario], list[str]]:
    """The scenarios in the files and folders that are named, and the slugs of those that are stored."""
    places, slugs = [], []
    for name in dict.fromkeys(options["scenarios"]):
        if not name:
            raise InputError("a scenario's name is empty; give a file, a folder or a slug")
        if names_a_file(name) or os.path.isdir(name):  # noqa: PTH112  # Path.is_dir raises on a long name.
            places.append(Path(name))
        else:
            slugs.append(name)
    of_bugs = _of_bugs(slugs, project)
    places += [path for paths in of_bugs.values() for path in paths]
    slugs = [slug for slug in slugs if slug not in of_bugs]
    if options["store"] and options["no_store"]:
        raise InputError("give --store or --no-store, not both")
    if slugs and options["update"]:
        raise InputError(f"--update rewrites files, and {slugs[0]} is none; accept its output in the browser")
    if not options["scenarios"]:
        places = [Path(os.path.relpath(place)) for place in project.scenarios]

    entries = read_entries(places, options["jobs"])
    if not entries and not slugs:
        found = f"there is no scenario in {', '.join(map(str, places))}" if places else "no scenario is named"
        raise InputError(f"there is nothing to run: {found}; give a file, or set `scenarios` in {FILE_NAME}")
    return entries, slugs


def _of_bugs(names: list[str], project: Project) -> dict[str, list[Path]]:
    """Return the files of the project's scenarios that speak for each of the names that is a bug's id."""
    if not names:
        return {}
    by_slug, by_bug = index_scenarios(project.scenarios)
    # Where a scenario is named after its bug, the name is its slug.
    bugs = by_bug.keys() - by_slug.keys()
    return {name: by_bug[name.casefold()] for name in names if name.casefold() in bugs}


def _fetched(slugs: list[str], options: Mapping[str, Any], console: Console) -> list[SuiteScenario]:
    if not slugs:
        return []
    from scenarios.management.plain.keeping import open_keeper, stored_entries

    return stored_entries(open_keeper(options, console), slugs)


def _open_keeping(
    options: Mapping[str, Any], console: Console, rules: Rules, project: Project, entries: list[SuiteScenario]
) -> "Keeping":
    from scenarios.git.checkout import top_of
    from scenarios.git.origin import read_provenance
    from scenarios.management.plain.committed import Committed
    from scenarios.management.plain.keeping import Keeping, open_keeper

    provenance = read_provenance(project.folder, typed_provenance(options), warn=console.warn)
    if not (provenance.commit or provenance.is_trial) and top_of(project.folder):
        console.warn(f"git names no commit here, so {provenance.name} is ordered by when it arrives; give --commit.")
    keeper, committed = open_keeper(options, console), Committed(project, provenance, entries)
    return Keeping(keeper, console, rules, provenance, committed, expect_fail=options["expect_fail"])


def _update(played: Played, finished: Finished, launch: Launch, crashes: KnownCrashes, console: Console) -> Played:
    """Accept what differs, and judge the scenario by the file as it then is."""
    from scenarios.runner.updating import accepted_expects, update_file

    assert played.path
    if played.result.crash:
        console.warn(f"{played.path} was not updated, since a crash is never accepted.")
    elif 0 < played.transcript.plays.failed < played.transcript.plays.total:
        console.warn(f"{played.path} was not updated, since some of its plays passed as it is.")
        return played
    try:
        expects = accepted_expects(played.document, played.transcript, played.result, launch.rules)
    except RefusedError as error:
        console.warn(f"{played.path} was not updated, since {error}.")
        return played
    if not expects:
        return played
    try:
        document = update_file(played.path, played.document, expects)
    except RefusedError as error:
        console.warn(f"{error}.")
        return played
    finished.updated = [position + 1 for position in expects]
    plays = played.transcript.plays
    if plays.total > 1 and not plays.retries:  # Every play must pass by the new text, and only one was kept.
        again = play_one(launch, SuiteScenario(document), crashes, repeat=plays.total)
        transcript, finished.result = again.transcript, again.result
    else:
        transcript = replace(played.transcript, plays=ONE_PLAY)
        finished.result = judge_transcript(document, transcript, launch.rules, crashes)
    return played._replace(document=document, transcript=transcript, result=finished.result)
