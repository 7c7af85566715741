"""Telling by one digest whether a stored version holds a document, whatever the layout of its file."""

import hashlib
import json
from collections.abc import Collection, Iterable, Sequence
from dataclasses import asdict

from scenarios.cluster import Document
from scenarios.core.models.bulk import batches
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import load_document, worker_rows
from scenarios.library.stored_steps import script_of
from scenarios.library.stored_workers import worker_digest


def digest_of(document: Document) -> str:
    """Digest everything in a scenario but its slug."""
    return digest_with(document, [(worker.name, worker_digest(worker)) for worker in document.cluster.workers])


def digest_with(document: Document, workers: Sequence[tuple[str, str]]) -> str:
    """Digest a scenario, with `workers`, the name and digest of each, in place of the document's own."""
    definitions = [
        (each.name, each.valtype, each.flag_names, each.desc, each.interval, each.unit, each.capacity)
        for each in document.cluster.definitions
    ]
    checks = [asdict(check) for check in document.checks]
    texts = (document.title, document.description, document.bugs)
    parts = (texts, checks, script_of(document), definitions, dict(document.cluster.shared), workers)
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()


def fill_digests(scenarios: Iterable[Scenario]) -> None:
    """Work out the digests that versions still lack.

    An edit of one worker does not read the others, so it leaves its version's digest for later.
    """
    for batch in batches(list(scenarios)):
        for version in ScenarioVersion.objects.filter(digest="", scenario__in=batch).select_related("scenario"):
            workers = list(worker_rows(version).values_list("name", "digest"))
            version.digest = digest_with(load_document(version, workers=()), workers)
            version.save(update_fields=["digest"])


def versions_holding(digests: Collection[str]) -> dict[tuple[int, str], list[ScenarioVersion]]:
    """Find the versions that have these digests, by scenario and digest, oldest first."""
    found: dict[tuple[int, str], list[ScenarioVersion]] = {}
    for batch in batches(list(set(digests))):
        for version in ScenarioVersion.objects.filter(digest__in=batch).select_related("scenario").order_by("number"):
            found.setdefault((version.scenario_id, version.digest), []).append(version)
    return found
