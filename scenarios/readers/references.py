"""The checks and steps that name a worker or a resource, when that is renamed or removed."""

import re
from collections.abc import Collection
from dataclasses import replace

from scenarios.cluster import Check, Document, Step
from scenarios.formatters.commands import ALL, Command, View, find_command
from scenarios.formatters.comparison import listing
from scenarios.text import quoted

OF_WORKERS = (View.WORKER, View.TRACE)
OF_RESOURCES = (View.RESOURCE,)


def retarget(document: Document, views: Collection[View], old: str, new: str | None) -> tuple[Document, list[str]]:
    """Point commands at the new name, or with none remove the checks. Also gives what a person should hear of first."""
    if new == old:
        return document, []

    def renamed(text: str) -> str | None:
        """The command under the new name, or None if it is about something else."""
        command = find_command(text)
        # `all` means every one of them, even where one is called so.
        if command and command.view in views and command.target == old and ALL not in (old, new):
            return str(Command(command.view, new or old))
        return None

    checks, removed = [], []
    for check in document.checks:
        command = renamed(check.command)
        if command and new is None:
            removed.append(quoted(check.command))
        else:
            checks.append(replace(check, command=command or check.command))

    steps = []
    for step in document.steps:
        # A step with no `match` is about the program's own cluster, which a scenario's names do not change.
        if step.match:
            step = replace(step, run=renamed(step.run) or step.run)
        steps.append(step)

    document = replace(document, checks=tuple(checks), steps=tuple(steps))
    effects = []
    if removed:
        effects.append(f"These checks are removed with it ({len(removed):,}): {listing(removed)}.")
    mentions = _mentions(document, old)
    if mentions:
        effects.append(f"These still name {old}, and need your edit ({len(mentions):,}): {listing(mentions)}.")
    return document, effects


def _mentions(document: Document, name: str) -> list[str]:
    word = re.compile(rf"(?<![\w.-]){re.escape(name)}(?![\w-])")
    found = []
    for check in document.checks:
        if word.search(_own_text(check)):
            found.append(f"the check {quoted(check.command)}")
    for number, step in enumerate(document.steps, 1):
        if word.search(_step_text(step)):
            found.append(f"step {number} ({quoted(step.run)})")
    return found


def _own_text(check: Check) -> str:
    """Return a check's baseline, and what its command says besides `info worker` and the like."""
    return f"{_arguments(check.command)}\n{check.baseline or ''}"


def _step_text(step: Step) -> str:
    return "\n".join([_arguments(step.run), step.expect or "", *step.contains, *step.lacks])


def _arguments(text: str) -> str:
    command = find_command(text)
    if command is None:
        return text
    if command.target == ALL:
        return ""
    return command.target


def dangling(document: Document) -> list[str]:
    """Warn of checks and steps that are judged by a worker or resource which the scenario does not have."""
    commands = [check.command for check in document.checks if check.baseline is None]
    commands += [step.run for step in document.steps if step.match]
    lost = []
    for text in dict.fromkeys(commands):
        command = find_command(text)
        if command is None or command.target == ALL:
            continue
        names: Collection[str] = document.cluster.workers_by_name
        if command.view is View.RESOURCE:
            names = document.cluster.definitions_by_name
        if command.target not in names:
            lost.append(quoted(str(command)))
    if not lost:
        return []
    return [f"{document.slug} does not have what these checks or steps name: {listing(lost)}."]
