"""xceweb record"""

import os
import re
import shlex
import time
from argparse import ArgumentParser
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

from scenarios.cluster import Document, Step
from scenarios.errors import InputError
from scenarios.management.plain.common import add_program_arguments, ending_tidily
from scenarios.management.plain.console import Console
from scenarios.management.plain.conversation import QUESTIONS, converse, open_commands
from scenarios.readers.capture.steps import as_expect
from scenarios.readers.masks import any_matches
from scenarios.readers.rules import Rules
from scenarios.readers.scalars import read_name, slug_from
from scenarios.readers.scenario_writer import write_scenario
from scenarios.readers.transcript import EndingKind, Exchange, Transcript
from scenarios.records.finding import title_of
from scenarios.runner.project import Project, find_project
from scenarios.runner.proposals import fits, loosened
from scenarios.runner.stage import Stage
from scenarios.text import counted, quoted
from scenarios.verification.judge import judge_transcript

HELP = "Type commands into a real program, and write them with its output as a scenario."
_CLOCK = re.compile(r"\d\d:\d\d:\d\d|\d{10}")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="the scenario file to write; it must be new")
    add_program_arguments(parser)
    parser.add_argument("--bug", metavar="ID", help="the bug that the scenario shows")


def main(options: Mapping[str, Any], console: Console) -> int:
    """Returns the exit code."""
    project, path = find_project(), options["file"]
    launch = project.launch(options["exec"], options["prompt"], options["timeout"])
    document = _blank(path, options["bug"], project)
    commands = open_commands(console)
    with ending_tidily(), Stage(launch) as stage:
        transcript = converse(stage, document, commands)
        if not transcript.typed:
            raise InputError(f"nothing was recorded: {_why_nothing(document, transcript)}")
        document = _with_steps(document, transcript, launch.rules, console)
        # It is written at once, so that nothing that was typed is lost if the second run goes wrong.
        _write(path, document, "x")
        has_crashed = judge_transcript(document, transcript, launch.rules).crash is not None
        document = _steadied(document, stage, console, has_crashed=has_crashed)
    _write(path, document, "w")
    console.say(f"Wrote {counted(len(document.steps), 'step')} to ", (str(path), "bold"), ".")
    console.say(f"Correct what this build got wrong, and then: {_run_command(options)}")
    return 0


def _run_command(options: Mapping[str, Any]) -> str:
    words = ["xceweb", "run", str(options["file"])]
    for name in ("exec", "prompt", "timeout"):
        if options[name] is not None:
            words += [f"--{name}", options[name]]
    return shlex.join(words)


def _blank(path: Path, bug: str | None, project: Project) -> Document:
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


def _write(path: Path, document: Document, mode: str) -> None:
    try:
        with path.open(mode, encoding="utf-8") as stream:
            stream.write(write_scenario(document))
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", source=str(path)) from None


def _why_nothing(document: Document, transcript: Transcript) -> str:
    crash = judge_transcript(document, transcript).crash
    return crash.summary if crash else "no command was given"


def _kept_lines(exchange: Exchange, rules: Rules) -> list[str]:
    return [line for line in exchange.lines if not rules.ignores(line)]


def _with_steps(document: Document, transcript: Transcript, rules: Rules, console: Console) -> Document:
    steps = []
    for number, exchange in enumerate(transcript.typed, 1):
        lines = _kept_lines(exchange, rules)
        prompt = exchange.prompt if exchange.prompt in QUESTIONS else ""
        steps.append(Step(exchange.command, as_expect(lines), prompt=prompt))
        if any(any_matches(rules.errors, line) for line in lines):
            console.warn(f"Step {number}, {quoted(exchange.command)}, printed an error; remove it if it was a slip.")
    document = replace(document, steps=tuple(steps))

    crash = judge_transcript(document, transcript, rules).crash
    if crash is None:
        return document
    if crash.kind == "exit code" and transcript.farewell and transcript.ending.kind is EndingKind.EXITED:
        console.warn(f"The program exited with code {transcript.ending.detail}, which the scenario now expects.")
        return replace(document, exit_code=int(transcript.ending.detail))
    console.warn(f"The program failed {crash.summary}. The scenario fails until that is mended.")
    if crash.step:
        # What it printed from there on is no guide to a build that works. The step must only be survived.
        fatal = replace(steps[crash.step - 1].unjudged(), bug="".join(document.bugs))
        steps[crash.step - 1 :] = [fatal, *(step.unjudged() for step in steps[crash.step :])]
    signatures: tuple[str, ...] = ()
    if crash.signature and document.bugs:
        signatures = (crash.signature,)
    return replace(document, steps=tuple(steps), crashes=signatures)


def _steadied(document: Document, stage: Stage, console: Console, *, has_crashed: bool) -> Document:
    """Run the steps again, and loosen those whose output is not the same twice."""
    if any(_CLOCK.search(step.expect or "") for step in document.steps):
        time.sleep(1)  # So that every clock has moved on.
    rules, steps = stage.launch.rules, list(document.steps)
    transcript = stage.play(document)
    crash = judge_transcript(document, transcript, rules).crash
    if crash and not has_crashed:
        console.warn(f"The second time, the program failed {crash.summary}.")
    for position, exchange in enumerate(transcript.typed):
        step, lines = steps[position], _kept_lines(exchange, rules)
        if step.expect is None or not exchange.prompt or fits(step, lines, rules.masks):
            continue
        which = f"Step {position + 1}, {quoted(step.run)}, printed something else the second time"
        looser = loosened(step, lines, rules.masks)
        if looser is None:
            console.warn(f"{which}. Put `...` for the lines that change, or use `contains`.")
            continue
        steps[position] = looser
        proposal = f"masks: {', '.join(looser.masks)}" if looser.masks else "order: any"
        console.warn(f"{which}. Proposed, and written to the file: {proposal}")
    return replace(document, steps=tuple(steps))
