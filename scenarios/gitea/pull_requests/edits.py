"""Whether two versions of a scenario expect the same."""

from datetime import datetime
from functools import lru_cache

from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.library.snapshots import load_document
from scenarios.runs.freshness import worker_digests
from scenarios.verification.fingerprint import scenario_fingerprint


def expect_the_same(one: int, other: int) -> bool:
    """Given the versions' keys. A new title changes nothing, but marking a failure as known open does."""
    if one == other:
        return True
    versions = ScenarioVersion.objects.filter(pk__in=[one, other]).values_list("pk", "created")
    return len({_expectations(key, created) for key, created in versions}) == 1


@lru_cache(maxsize=5000)
def _expectations(key: int, created: datetime) -> tuple[object, ...]:
    """A version never changes. `created` tells it from one that had its key before a backup was restored."""
    version = ScenarioVersion.objects.get(pk=key)
    document = load_document(version, workers=())
    summaries = [check.known_open for check in document.checks] + [step.known_open for step in document.steps]
    excused = [position for position, is_marked in enumerate(summaries) if is_marked]
    return scenario_fingerprint(document, worker_digests(version)), document.known_open, *excused
