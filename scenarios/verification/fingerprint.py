"""A digest of the checks and expected facts behind a bug's verdict. Sign-offs store it, so its form is fixed."""

import hashlib
import json
from collections.abc import Callable, Iterable
from dataclasses import replace

from scenarios.cluster import Check, Cluster, Definition, Document, Match, Step
from scenarios.formatters.commands import ALL, View
from scenarios.readers.capture.parts import same_command
from scenarios.verification.claims import bugs_meant
from scenarios.verification.kinds.view import view_of

# Given a worker's name or `all`: the name and the digest of the values of each worker that is meant.
WorkerDigests = Callable[[str], Iterable[tuple[str, str]]]


def _shape(definition: Definition) -> list[object]:
    return [
        definition.name,
        definition.valtype,
        definition.cluster_wide,
        definition.consumable,
        definition.scale,
    ]


def _resources(cluster: Cluster, target: str) -> list[object]:
    return [
        [*_shape(each), each.flag_names, each.desc, each.interval, cluster.shared.get(each.name)]
        for each in sorted(cluster.definitions, key=lambda each: each.name)
        if each.name == target or (target == ALL and each.cluster_wide)
    ]


def _facts(check: Check, cluster: Cluster, workers: WorkerDigests) -> list[object]:
    command = view_of(check)
    if command is None:
        lines = [line.split() for line in (check.baseline or "").split("\n") if line.strip()]
        return [same_command(check.command), lines, check.masks]
    facts: list[object] = [str(command), check.match, check.units, sorted(map(_shape, cluster.definitions))]
    if check.match is Match.FORMAT:
        return facts
    if command.view is View.RESOURCE:
        return [*facts, _resources(cluster, command.target)]
    return [*facts, sorted(workers(command.target))]


def _step_facts(step: Step, cluster: Cluster, workers: WorkerDigests) -> list[object]:
    def words(text: str) -> object:
        if step.spacing == "exact":
            return text.rstrip()
        return text.split()

    expect = None
    if step.expect is not None:
        expect = [words(line) for line in step.expect.split("\n") if words(line) != []]
    facts: list[object] = [expect, sorted(step.contains), sorted(step.lacks), step.spacing, step.order, step.masks]
    if step.match:
        facts.append(_facts(Check(step.run, step.match, step.units), cluster, workers))
    return facts + _in_use(stderr=step.stderr, exit=step.exit_code, logs=sorted(step.logs) or None)


def _in_use(**keys: object) -> list[object]:
    """List the keys of format 3 that are set. With none it is empty, so older scenarios keep their digests."""
    return [[key, value] for key, value in keys.items() if value is not None]


def _typing_facts(step: Step, document: Document) -> list[object]:
    more = _in_use(program=document.program_of(step) or None, stdin=step.stdin or None, indent=step.indent or None)
    return [same_command(step.run), step.prompt, *more]


def _running_facts(document: Document, own: list[int], with_checks: bool, workers: WorkerDigests) -> list[object]:
    """List what a fingerprint takes from the steps and the way that the program is run.

    `own` are the positions of the steps that count. What is typed after the last of them does not.
    """
    typed = document.steps
    if own and not with_checks:
        typed = typed[: own[-1] + 1]
    return [
        [_typing_facts(step, document) for step in typed],
        [[position, _step_facts(document.steps[position], document.cluster, workers)] for position in own],
        sorted([each.name, each.digest] for each in document.files),
        [document.args, document.exit_code, document.masks, document.ignore, document.errors, document.crashes],
        *_in_use(services=document.services or None, repeat=document.repeat if document.repeat > 1 else None),
    ]


def _digest(document: Document, speaks_for: Callable[[str], bool], workers: WorkerDigests) -> str:
    checks = [check for check in document.checks if speaks_for(check.bug)]
    steps = [n for n, step in enumerate(document.steps) if (step.is_judged or step.bug) and speaks_for(step.bug)]
    running = []
    if not replace(document, known_open=False, variants=()).is_still:
        running = [json.dumps(_running_facts(document, steps, bool(checks), workers))]
    if not (checks or steps or document.is_crash_test):
        # With nothing to judge the bug by, the whole cluster is what was looked at.
        checks = [Check("info worker all"), Check("info resource all")]
    facts = sorted(json.dumps(_facts(check, document.cluster, workers)) for check in checks)
    return hashlib.sha256("\n".join([*facts, *running]).encode()).hexdigest()


def fingerprint(document: Document, bug: str, workers: WorkerDigests) -> str:
    """Digest all of a scenario that decides one bug's verdict. The document's own workers are not read."""

    def speaks_for_it(named: str) -> bool:
        return bug.casefold() in map(str.casefold, bugs_meant(named, document.bugs))

    return _digest(document, speaks_for_it, workers)


def scenario_fingerprint(document: Document, workers: WorkerDigests) -> str:
    """Digest all of a scenario that decides any verdict.

    Two versions with the same digest judge any capture alike, whichever bugs they name.
    """
    return _digest(document, lambda named: True, workers)
