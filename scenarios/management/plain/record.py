"""xceweb record"""

import os
import shlex
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.formatters.comparison import listing
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.conversation import converse, open_commands
from scenarios.management.plain.making import built_project
from scenarios.readers.scalars import read_name, slug_from
from scenarios.readers.scenario_writer import write_scenario
from scenarios.readers.steps import read_program_name
from scenarios.readers.transcript import Channel, Transcript
from scenarios.records.finding import title_of
from scenarios.runner.launch import Kind, Launch
from scenarios.runner.named_files import NamedFiles
from scenarios.runner.project import Project, find_project
from scenarios.runner.recording import steadied, with_recorded_steps
from scenarios.runner.stage import Stage
from scenarios.runner.suite import SUFFIXES
from scenarios.runner.variants import variant_key
from scenarios.text import counted, quoted
from scenarios.verification.judge import judge_play

HELP = "Type commands into a real program, and write them with its output as a scenario."


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the scenario file to write; it must be new")
    parser.add_argument("arguments", nargs="*", metavar="ARG", help="after --, the program's arguments")
    add_program_arguments(parser)
    parser.add_argument("--bug", metavar="ID", help="the bug that the scenario shows")
    parser.add_argument("--program", metavar="NAME", help="one of the programs in xceweb.toml")
    parser.add_argument(
        "--service", action="append", metavar="NAME", help="run it too; by default those that share the program's port"
    )
    parser.add_argument("--variant", metavar="V", help="build this variant, and record a scenario for it alone")
    parser.add_argument("--no-make", action="store_true", help="do not build first")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Return the exit code."""
    project, path = find_project(), options["file"]
    document, files = _blank(path, options["bug"], project), NamedFiles(Path.cwd(), path)
    commands = open_commands(console)
    project = built_project(project, {**options, "commit": None}, console)
    launch = project.launch(options["exec"], options["prompt"], options["timeout"])
    document = _started_as(document, options, launch, files)
    with ending_tidily(), Stage(launch, owns_process=True) as stage:
        # A command is checked as if it had a step already, since it starts with none.
        is_a_command = launch.program(document.program).kind is Kind.COMMAND
        blank = replace(document, steps=(Step(""),)) if is_a_command else document
        with stage.session(blank, is_recorded=True) as session:
            commands.show(session.start)
            was_interrupted = not converse(session, commands, document.program, files)
            transcript = session.transcript() if was_interrupted else session.finish()
        if not transcript.typed:
            raise InputError(f"nothing was recorded: {_why_nothing(document, transcript)}")
        document = replace(document, files=files.attachments)
        document = with_recorded_steps(document, transcript, launch.program(document.program).rules, console.warn)
        # It is written at once, so that nothing that was typed is lost if the second run goes wrong.
        _write(path, document, files, "x")
        has_crashed = judge_play(document, transcript, launch.rules).crash is not None
        stage.launch = replace(launch, secrets=session.secrets)
        document = steadied(document, stage, console.warn, has_crashed=has_crashed)
    _write(path, document, files, "w")
    beside = f", with {listing(each.name for each in document.files)} beside it" if document.files else ""
    console.say(f"Wrote {counted(len(document.steps), 'step')} to ", (str(path), "bold"), f"{beside}.")
    _point_out_logs(transcript, launch, console)
    if session.secrets:
        console.say(
            f"No password was written. To run it, set {listing(session.secrets)} to what you typed, "
            "and let `pass_env` in xceweb.toml pass that on."
        )
    if has_crashed:
        console.say(f"A crash needs no correction. To see it again: {_run_command(options)}")
    else:
        expects = "As it is, it passes even if this build has the bug. " if options["bug"] else ""
        console.say(f"{expects}Correct what this build got wrong, and then: {_run_command(options)}")
    return 0


def _started_as(document: Document, options: Mapping[str, Any], launch: Launch, files: NamedFiles) -> Document:
    """Give a scenario the program, services, arguments and variant that the flags name."""
    program = read_program_name(options["program"]) if options["program"] else ""
    services = [read_program_name(name) for name in options["service"] or launch.services_beside(program)]
    if launch.program(program).kind is Kind.SERVICE:
        raise InputError(f"{program} is a service and takes no commands; record its client, with --service {program}")
    args = tuple(files.in_argument(argument) for argument in options["arguments"])
    variants = (options["variant"],) if variant_key(options["variant"] or "") else ()
    services_once = tuple(dict.fromkeys(services))
    return replace(
        document, program=program, services=services_once, args=args, files=files.attachments, variants=variants
    )


def _point_out_logs(transcript: Transcript, launch: Launch, console: Console) -> None:
    for number, exchange in enumerate(transcript.typed, 1):
        logged = [line for aside in exchange.asides if aside.channel is Channel.LOG for line in aside.lines]
        logged += filter(launch.rules.ignores, [*exchange.lines, *exchange.stderr])
        if logged:
            console.say(f"Log lines, such as {quoted(logged[0])} in step {number}, count only in `logs` and `lacks`.")
            return


def _run_command(options: Mapping[str, Any]) -> str:
    words = ["xceweb", "run", str(options["file"])]
    for name in ("exec", "prompt", "timeout", "variant"):
        if options[name] is not None:
            words += [f"--{name}", options[name]]
    return shlex.join(words)


def _blank(path: Path, bug: str | None, project: Project) -> Document:
    if path.suffix.lower() not in SUFFIXES:
        raise InputError("`xceweb run` would not find it in its folder; end the name with .yaml", source=str(path))
    if os.path.lexists(path):
        raise InputError("it exists already; choose another name, or use `xceweb run --update`", source=str(path))
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", source=str(path)) from None
    if bug is None:
        return Document(slug_from(path.stem))
    bug, title = read_name(bug), ""
    if project.bugs:
        title = title_of(bug, project.bugs)
    return Document(slug_from(path.stem), title, bugs=(bug,))


def _write(path: Path, document: Document, files: NamedFiles, mode: str) -> None:
    try:
        with path.open(mode, encoding="utf-8") as stream:
            stream.write(write_scenario(document))
        files.copy_beside_the_scenario()
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", source=str(error.filename or path)) from None


def _why_nothing(document: Document, transcript: Transcript) -> str:
    crash = judge_play(document, transcript).crash
    return crash.summary if crash else "no command was given"
