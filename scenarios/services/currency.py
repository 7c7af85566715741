"""Whether a run was judged by what its scenario still expects, and which run stands for a scenario on a build."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import cache
from typing import Protocol, TypeVar

from scenarios.cluster import Cluster
from scenarios.formatters.commands import ALL
from scenarios.models import Scenario, ScenarioVersion
from scenarios.services.snapshots import load_document, worker_rows
from scenarios.services.stored_workers import summarise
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
    """The same as `worker_digests` gives for a version that holds this cluster."""

    @cache
    def workers(target: str) -> list[tuple[str, str]]:
        wanted = [worker for worker in cluster.workers if target in (ALL, worker.name)]
        return [(name, summary.digest) for name, summary in summarise(replace(cluster, workers=wanted)).items()]

    return workers


def _fingerprint(version: ScenarioVersion) -> str:
    key = version.pk, version.created
    found = _fingerprints.get(key)
    if found is None:
        if len(_fingerprints) > _MOST_REMEMBERED:
            _fingerprints.clear()
        found = _fingerprints[key] = scenario_fingerprint(load_document(version, workers=()), worker_digests(version))
    return found


def outdated_versions(scenario: Scenario, numbers: Iterable[int]) -> set[int]:
    """Of these versions, the ones that expect something else than the current one does."""
    earlier = set(numbers) - {scenario.version_number}
    if not earlier:
        return set()
    current = _fingerprint(scenario.current_version())
    return {each.number for each in scenario.versions.filter(number__in=earlier) if _fingerprint(each) != current}


def standing_run(runs: Sequence[AnyRun]) -> AnyRun:
    """Of one scenario's runs on one build, the newest that came to a verdict, so that an empty paste hides nothing."""
    decided = [run for run in runs if run.verdict != Verdict.NOT_VERIFIED] or runs
    newest = max(decided, key=lambda run: run.judged)
    ordinary = max((run for run in decided if not run.expect_fail), key=lambda run: run.judged, default=newest)
    # A failure that is sent again as "an old build" is taken back. A pass is not.
    return newest if ordinary.verdict == Verdict.FAILED else ordinary
