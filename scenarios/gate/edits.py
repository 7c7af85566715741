"""How a pull request's scenarios differ from its base's."""

from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from scenarios.cluster import Document
from scenarios.gate.facts import Edit, Owed
from scenarios.gate.reported import Reported
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.runs.freshness import worker_digests
from scenarios.verification.fingerprint import scenario_fingerprint


class _Expectations(NamedTuple):
    """What one version of a scenario expects.

    `known_open` has a bug's key and a command, for each step or check that is marked so.
    """

    fingerprint: str
    bugs: frozenset[str]
    known_open: frozenset[tuple[str, str]]
    is_crash_test: bool


def edits_between(own: Reported, base: Reported, owed: Mapping[str, Owed]) -> dict[str, Edit]:
    """Return the edits by slug. A new title is none, but marking a failure as known open is one."""
    versions, base_versions = _versions(own), _versions(base)
    edits = {slug: Edit("added") for slug in versions.keys() - base_versions.keys() if base_versions}
    still_owed = {slug for each in owed.values() for slug in each.scenarios}
    edits |= {slug: Edit("removed") for slug in base_versions.keys() - versions.keys() - still_owed}
    for slug in versions.keys() & base_versions.keys():
        if versions[slug] == base_versions[slug]:
            continue
        created = dict(
            ScenarioVersion.objects.filter(pk__in=[versions[slug], base_versions[slug]]).values_list("pk", "created")
        )
        now, before = (_expectations(key, created[key]) for key in (versions[slug], base_versions[slug]))
        if now != before:
            marked = {bug for bug, _ in now.known_open - before.known_open}
            dropped = before.bugs if now.is_crash_test and not before.is_crash_test else before.bugs - now.bugs
            edits[slug] = Edit("marked known open" if marked else "changed", marked | dropped)
    return edits


def _versions(reported: Reported) -> dict[str, int]:
    return {slug: added.version for scenarios in reported.scenarios.values() for slug, added in scenarios.items()}


@lru_cache(maxsize=5000)
def _expectations(key: int, created: datetime) -> _Expectations:
    """Read a version, which never changes. `created` tells it from one that had its key before a restore."""
    version = ScenarioVersion.objects.get(pk=key)
    document = load_document(version, workers=())
    bugs = frozenset(bug.casefold() for bug in version.bug_ids)
    fingerprint = scenario_fingerprint(document, worker_digests(version))
    return _Expectations(fingerprint, bugs, _known_open(document, bugs), document.is_crash_test)


def _known_open(document: Document, bugs: frozenset[str]) -> frozenset[tuple[str, str]]:
    marked = [(step.bug, step.run) for step in document.steps if step.known_open]
    marked += [(check.bug, check.command) for check in document.checks if check.known_open]
    if document.known_open:
        marked.append(("", ""))
    everyone = bugs or [""]
    return frozenset((key, command) for bug, command in marked for key in ([bug.casefold()] if bug else everyone))
