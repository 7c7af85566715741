"""What is left of the runs that `prune` has dropped: enough for their builds' answers and totals."""

import json
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from scenarios.runs.briefs import Brief, briefs_of
from scenarios.runs.models.history import Pruning
from scenarios.runs.models.runs import Build, Run
from scenarios.verification.results import Verdict


class RunRow(NamedTuple):
    """An official run, without its result. One that `prune` has dropped brings its `brief` along."""

    pk: int
    scenario: int
    version: int
    variant: str | None
    verdict: str
    known_open: bool
    flaky: bool
    brief: str | None = None

    @property
    def has_failed(self) -> bool:
        return self.verdict == Verdict.FAILED or self.known_open


def pack_rows(rows: Sequence[RunRow]) -> bytes:
    """Pack all of a build's runs with their briefs, before any of them is dropped."""
    briefs = briefs_in(row for row in rows if row.has_failed or row.verdict != Verdict.PASSED)
    whole = [row._replace(brief=briefs[row.pk].model_dump_json()) if row.pk in briefs else row for row in rows]
    return zlib.compress(json.dumps(whole).encode())


def dropped_rows(builds: Sequence[Build]) -> dict[int, list[RunRow]]:
    """Return the dropped runs by build, the oldest first."""
    dropped = {}
    for build, packed in Pruning.objects.filter(build__in=builds).values_list("build", "runs"):
        if packed:
            still_here = set(Run.objects.filter(build=build).values_list("pk", flat=True))
            dropped[build] = [RunRow(*row) for row in json.loads(zlib.decompress(packed)) if row[0] not in still_here]
    return dropped


def briefs_in(rows: Iterable[RunRow]) -> dict[int, Brief]:
    brought = {row.pk: row.brief for row in rows}
    briefs = briefs_of([key for key, brief in brought.items() if not brief])
    return briefs | {key: Brief.model_validate_json(brief) for key, brief in brought.items() if brief}
