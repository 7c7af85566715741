"""Which guards are proven, and which have missed their bug, by the proofs that still speak of them."""

from collections.abc import Collection, Mapping
from datetime import datetime
from functools import cache, lru_cache
from typing import NamedTuple

from django.db.models import F

from scenarios.bugs.models import Bug
from scenarios.core.models.bulk import batches
from scenarios.guards.fitting import term_of
from scenarios.guards.models import GuardSource, KeptGuardProof
from scenarios.guards.series import Series, main_series
from scenarios.guards.sources import latest_if_sourceless, sources_of
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.proving.proofs import ProofVerdict
from scenarios.runs.freshness import worker_digests
from scenarios.runs.models.runs import Build
from scenarios.verification.fingerprint import fingerprint

# A bug's key in the database, the guard's kind, and its name as a term.
GuardKey = tuple[int, str, str]


class CurrentProof(NamedTuple):
    """What a proof showed of one guard, on the commit `fix` and its `parent`.

    `row` is the key of a `KeptGuardProof`, and `proof` of its `KeptProof`.
    """

    row: int
    proof: int
    verdict: ProofVerdict
    fix: str
    parent: str


class _Row(NamedTuple):
    pk: int
    kind: str
    name: str
    verdict: str
    fingerprint: str
    digest: str
    proof: int
    guards_from: str
    created: datetime
    bug: int
    bug_key: str
    fix: str
    parent: str


_COLUMNS = (
    *("pk", "kind", "name", "verdict", "fingerprint", "digest"),
    *("proof", "proof__guards_from", "proof__created", "proof__bug", "proof__bug__key"),
    *("proof__commit", "proof__parent"),
)


def current_guard_proofs(
    bugs: Collection[int], series: Mapping[str, Series] | None = None
) -> dict[GuardKey, CurrentProof]:
    """Return what was shown of each guard as it is today. A proof in one variant outweighs a miss in another.

    `series` are the main line's, if the caller has them.
    """
    current: dict[GuardKey, CurrentProof] = {}
    sourceless = cache(lambda: latest_if_sourceless(main_series() if series is None else series))
    for batch in batches(list(bugs)):
        decided = KeptGuardProof.objects.filter(proof__bug__in=batch).exclude(verdict=ProofVerdict.UNKNOWN)
        rows = [_Row(*row) for row in decided.values_list(*_COLUMNS)]
        versions = _current_versions(batch) if rows else {}
        sources = sources_of({term_of(row.name) for row in rows if row.kind == "test"})
        for row in rows:
            term = term_of(row.name)
            if row.kind == "scenario":
                holds = term in versions and _fingerprint(*versions[term], row.bug_key) == row.fingerprint
            else:
                holds = _holds_for_test(row, sources.get(term), sourceless())
            key = (row.bug, row.kind, term)
            if holds and (key not in current or row.verdict == ProofVerdict.PROVEN):
                current[key] = CurrentProof(row.pk, row.proof, ProofVerdict(row.verdict), row.fix, row.parent)
    return current


def scenario_proof(bug: Bug, scenario: Scenario) -> bool | None:
    """Tell whether a scenario is proven for a bug, or has missed it. None if no proof speaks of it."""
    proof = current_guard_proofs([bug.pk]).get((bug.pk, "scenario", term_of(scenario.slug)))
    return proof.verdict is ProofVerdict.PROVEN if proof else None


def _holds_for_test(row: _Row, source: GuardSource | None, sourceless: Build | None) -> bool:
    """Say whether a unit test is still the one that was run. A miss stands until the test is known to have changed."""
    if sourceless and is_made_on(sourceless, row.guards_from, row.created):
        return True
    if sourceless and row.verdict == ProofVerdict.PROVEN:
        return False
    return source is None or source.digest == row.digest


def is_made_on(build: Build, guards_from: str, created: datetime) -> bool:
    """Say whether a proof ran a build's own tests: those of its commit or, if it is only a name, later ones."""
    return guards_from == build.commit if build.commit else created >= build.first_seen


def _current_versions(bugs: Collection[int]) -> dict[str, tuple[int, datetime]]:
    versions = ScenarioVersion.objects.filter(number=F("scenario__version_number"), scenario__links__bug__id__in=bugs)
    return {term_of(slug): (pk, made) for slug, pk, made in versions.values_list("scenario__slug", "pk", "created")}


@lru_cache(maxsize=20_000)
def _fingerprint(pk: int, created: datetime, bug: str) -> str:
    """Return a version's fingerprint. A version never changes, and `created` tells it from a restored database's."""
    version = ScenarioVersion.objects.select_related("scenario").get(pk=pk)
    return fingerprint(load_document(version, workers=()), bug, worker_digests(version))
