"""Whether a run was judged by what its scenario still expects, and which run stands for a scenario on a build."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Protocol, TypeVar

from django.db.models import F, Q

from scenarios.cluster import Cluster
from scenarios.formatters.commands import ALL
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_document, worker_rows
from scenarios.library.stored_workers import summarise
from scenarios.verification.fingerprint import WorkerDigests, scenario_fingerprint
from scenarios.verification.results import Verdict


class RunFacts(Protocol):
    @property
    def verdict(self) -> str: ...
    @property
    def expect_fail(self) -> bool: ...
    @property
    def judged(self) -> datetime: ...


AnyRun = TypeVar("AnyRun", bound=RunFacts)

# A version never changes, and the Builds page would otherwise load every old one on each visit.
_fingerprints: dict[tuple[int, datetime], str] = {}
_MOST_REMEMBERED = 20_000


def worker_digests(version: ScenarioVersion) -> WorkerDigests:
    @cache
    def workers(target: str) -> list[tuple[str, str]]:
        rows = worker_rows(version) if target == ALL else worker_rows(version).filter(name=target)
        return list(rows.values_list("name", "digest"))

    return workers


def digests_of(cluster: Cluster) -> WorkerDigests:
    """Digest a cluster's workers, as `worker_digests` does for a version that holds it."""

    @cache
    def workers(target: str) -> list[tuple[str, str]]:
        wanted = [worker for worker in cluster.workers if target in (ALL, worker.name)]
        return [(name, summary.digest) for name, summary in summarise(replace(cluster, workers=wanted)).items()]

    return workers


def _fingerprint(pk: int, created: datetime) -> str:
    found = _fingerprints.get((pk, created))
    if found is None:
        if len(_fingerprints) > _MOST_REMEMBERED:
            _fingerprints.clear()
        version = ScenarioVersion.objects.select_related("scenario").get(pk=pk)
        found = scenario_fingerprint(load_document(version, workers=()), worker_digests(version))
        _fingerprints[pk, created] = found
    return found


def outdated_among(versions: Collection[int]) -> set[int]:
    """Pick the keys of those versions that expect something else than their scenario does now."""
    if not versions:
        return set()
    is_current = Q(number=F("scenario__version_number"))
    others = ScenarioVersion.objects.filter(~is_current, pk__in=versions).values_list("scenario", "pk", "created")
    current = ScenarioVersion.objects.filter(is_current, scenario__in={scenario for scenario, _, _ in others})
    expected = {
        scenario: _fingerprint(pk, made) for scenario, pk, made in current.values_list("scenario", "pk", "created")
    }
    return {pk for scenario, pk, created in others if _fingerprint(pk, created) != expected[scenario]}


def counted_run(runs: Sequence[AnyRun]) -> AnyRun:
    """Pick the run that counts among one scenario's on one build: the newest that came to a verdict, so that an empty
    paste hides nothing.
    """
    decided = [run for run in runs if run.verdict != Verdict.NOT_VERIFIED] or runs
    newest = max(decided, key=lambda run: run.judged)
    ordinary = max((run for run in decided if not run.expect_fail), key=lambda run: run.judged, default=newest)
    # A failure that is sent again as "an old build" is taken back. A pass is not.
    return newest if ordinary.verdict == Verdict.FAILED else ordinary
