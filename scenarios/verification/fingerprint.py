"""A digest of the checks and expected facts behind a bug's verdict. Sign-offs store it, so its form is fixed."""

import hashlib
import json
from collections.abc import Callable, Iterable

from scenarios.cluster import Check, Cluster, Definition, Document, Match
from scenarios.formatters.commands import ALL, View
from scenarios.readers.capture import same_command
from scenarios.verification.judge import bugs_of, view_of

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


def fingerprint(document: Document, bug: str, workers: WorkerDigests) -> str:
    """The document's own workers are not read. With no check for the bug, the whole cluster is what was looked at."""
    checks = [each for each in document.checks if bug.casefold() in map(str.casefold, bugs_of(each, document.bugs))]
    checks = checks or [Check("info worker all"), Check("info resource all")]
    facts = sorted(json.dumps(_facts(check, document.cluster, workers)) for check in checks)
    return hashlib.sha256("\n".join(facts).encode()).hexdigest()
