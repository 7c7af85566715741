"""Reading the unit tests' results that builds have."""

import json
import zlib
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db.models import QuerySet

from scenarios.core.models.bulk import batches
from scenarios.guards.models import Packed, UnitRun, UnitTest
from scenarios.verification.unit_results import Results, on_one_commit, on_one_name


class Sent(NamedTuple):
    """A run's results, and where they came from."""

    build: int
    position: int
    commit: str
    branch: str
    pr: int
    variant: str
    is_trial: bool
    results: Results


def counting_runs() -> QuerySet[UnitRun]:
    return UnitRun.objects.filter(withdrawn_by="")


def read_runs(runs: QuerySet[UnitRun]) -> list[Sent]:
    """Read runs' results, in the order sent. Results that runs share are unpacked once."""
    columns = ("build", "build__position", "build__commit", "suite__branch", "suite__pr", "suite__variant")
    rows = list(runs.order_by("sent", "pk").values_list(*columns, "suite__is_trial", "states"))
    unpacked = unpack_states({row[-1] for row in rows})
    return [
        Sent(build, position, commit, branch or "", pr or 0, variant or "", bool(is_trial), unpacked[states])
        for build, position, commit, branch, pr, variant, is_trial, states in rows
    ]


def unpack_states(keys: Collection[int]) -> dict[int, Results]:
    unpacked = {}
    for batch in batches(list(keys)):
        for key, data in Packed.objects.filter(pk__in=batch).values_list("pk", "data"):
            unpacked[key] = Results.unpack(bytes(data))
    return unpacked


def together(runs: Sequence[Sent]) -> Results:
    """Combine the results of one build and variant."""
    if len(runs) == 1:
        return runs[0].results
    if runs[0].commit:
        return on_one_commit([run.results for run in runs])
    return on_one_name([run.results for run in runs])


def by_variant(runs: Iterable[Sent]) -> dict[str, Results]:
    """Combine the results of one build, by variant."""
    grouped: dict[str, list[Sent]] = {}
    for run in runs:
        grouped.setdefault(run.variant, []).append(run)
    return {variant: together(grouped[variant]) for variant in sorted(grouped)}


def unit_tests_by_key(keys: Iterable[int]) -> dict[int, UnitTest]:
    return UnitTest.objects.in_bulk(list(keys))


def texts_of(runs: QuerySet[UnitRun]) -> dict[int, str]:
    """Return, by test, what the newest of these runs to say so said of why it did not pass."""
    texts: dict[int, str] = {}
    for data in runs.order_by("sent", "pk").values_list("texts__data", flat=True):
        texts.update(json.loads(zlib.decompress(data)))
    return texts


def pack_texts(texts: Mapping[int, str]) -> bytes:
    """Compress failures' texts. They go as pairs, since the keys of an object would come back as text."""
    return zlib.compress(json.dumps(sorted(texts.items())).encode())
