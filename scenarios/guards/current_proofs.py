"""Which guards are proven, and which have missed their bug, by the proofs that still speak of them."""

from collections.abc import Collection
from datetime import datetime
from functools import lru_cache
from typing import NamedTuple

from django.db.models import F

from scenarios.bugs.models import Bug
from scenarios.core.models.bulk import batches
from scenarios.guards.fitting import term_of
from scenarios.guards.models import KeptGuardProof
from scenarios.guards.sources import sources_of
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.proving.proofs import ProofVerdict
from scenarios.runs.freshness import worker_digests
from scenarios.verification.fingerprint import fingerprint

# A bug's key in the database, the guard's kind, and its name as a term.
GuardKey = tuple[int, str, str]


class CurrentProof(NamedTuple):
    """What a proof showed of one guard.

    `row` is the key of a `KeptGuardProof`. A proof counts only while its bug `is_fixed`.
    """

    row: int
    verdict: ProofVerdict
    is_fixed: bool


def current_guard_proofs(bugs: Collection[int]) -> dict[GuardKey, CurrentProof]:
    """Return what was shown of each guard as it is today. A proof in one variant outweighs a miss in another."""
    current: dict[GuardKey, CurrentProof] = {}
    columns = ("pk", "kind", "name", "verdict", "fingerprint", "digest")
    of_bug = ("proof__bug", "proof__bug__key", "proof__bug__status")
    for batch in batches(list(bugs)):
        decided = KeptGuardProof.objects.filter(proof__bug__in=batch).exclude(verdict=ProofVerdict.UNKNOWN)
        rows = list(decided.values_list(*columns, *of_bug))
        versions = _current_versions(batch) if rows else {}
        sources = sources_of({term_of(name) for _, kind, name, *_ in rows if kind == "test"})
        for row, kind, name, verdict, proven_as, digest, bug, bug_key, status in rows:
            version, key = versions.get(term_of(name)), (bug, kind, term_of(name))
            if kind == "scenario" and not (version and _fingerprint(*version, bug_key) == proven_as):
                continue
            if kind == "test" and (source := sources.get(term_of(name))) and source.digest != digest:
                continue
            if key not in current or verdict == ProofVerdict.PROVEN:
                current[key] = CurrentProof(row, ProofVerdict(verdict), status == "fixed")
    return current


def scenario_proof(bug: Bug, scenario: Scenario) -> bool | None:
    """Tell whether a scenario is proven for a bug, or has missed it. None if no proof speaks of it."""
    proof = current_guard_proofs([bug.pk]).get((bug.pk, "scenario", term_of(scenario.slug)))
    return proof.verdict is ProofVerdict.PROVEN if proof else None


def _current_versions(bugs: Collection[int]) -> dict[str, tuple[int, datetime]]:
    versions = ScenarioVersion.objects.filter(number=F("scenario__version_number"), scenario__links__bug__id__in=bugs)
    return {term_of(slug): (pk, made) for slug, pk, made in versions.values_list("scenario__slug", "pk", "created")}


@lru_cache(maxsize=20_000)
def _fingerprint(pk: int, created: datetime, bug: str) -> str:
    """Return a version's fingerprint. A version never changes, and `created` tells it from a restored database's."""
    version = ScenarioVersion.objects.select_related("scenario").get(pk=pk)
    return fingerprint(load_document(version, workers=()), bug, worker_digests(version))
