"""The rows of workers: which of them a new version needs, and writing those."""

import hashlib
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, NamedTuple

from django.db.models import Max, QuerySet

from scenarios.cluster import Cluster, Value, Worker
from scenarios.cluster.findings import worker_findings
from scenarios.core.models.bulk import batches, create_with_keys, insert_rows
from scenarios.library.models import clusters

# A step should hold the write lock about as long as a person's edit does.
VALUES_A_STEP = 4000
_WORKERS_A_STEP = 300


class Summary(NamedTuple):
    digest: str
    finding_count: int


class Row(NamedTuple):
    """What decides whether a stored worker can serve the new version too."""

    position: int
    digest: str
    finding_count: int


class Plan(NamedTuple):
    """The rows that there are, and the rows that are to take their place, by name."""

    old: dict[str, Row]
    new: dict[str, Row]

    def outdated(self) -> list[str]:
        return [name for name, row in self.old.items() if row != self.new.get(name)]

    def needed(self) -> dict[str, Row]:
        return {name: row for name, row in self.new.items() if row != self.old.get(name)}


def natural_key(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())


def worker_digest(worker: Worker) -> str:
    parts = [worker.name]
    for name in sorted(worker.values):
        parts += (name, *worker.values[name])
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def summarise(cluster: Cluster) -> dict[str, Summary]:
    """Summarise each worker, in the cluster's order. It is slow for a large cluster, and needs no database."""
    return {each.name: Summary(worker_digest(each), len(worker_findings(cluster, each))) for each in cluster.workers}


def plan_rows(
    current: QuerySet[clusters.Worker], summaries: Mapping[str, Summary], replacing: Collection[str] | None = None
) -> Plan:
    """Plan the rows by which the workers of `summaries` replace those named in `replacing`, or all."""
    if replacing is None:
        old = _rows_of(current)
        positions = _positions_in_order(summaries, old)
    else:
        old = {}
        for names in batches(list(replacing)):
            old |= _rows_of(current.filter(name__in=names))
        end = current.aggregate(last=Max("position"))["last"] or 0
        positions = _positions_in_place(summaries, old, end)
    new = {name: Row(position, *summaries[name]) for name, position in zip(summaries, positions, strict=True)}
    return Plan(old, new)


def _rows_of(workers: QuerySet[clusters.Worker]) -> dict[str, Row]:
    return {name: Row(*row) for name, *row in workers.values_list("name", *Row._fields)}


def _positions_in_order(names: Collection[str], old: Mapping[str, Row]) -> Iterator[int]:
    """Number the workers.

    Each keeps its position where the order allows, so that removing one worker rewrites no other.
    """
    position = 0
    for name in names:
        position += 1
        if name in old:
            position = max(position, old[name].position)
        yield position


def _positions_in_place(names: Collection[str], old: Mapping[str, Row], end: int) -> Iterator[int]:
    """Number the workers without moving any.

    A new name takes the place of one that is gone, which is a renaming, or else goes to the end.
    """
    vacant = [row.position for name, row in old.items() if name not in names]
    for name in names:
        if name in old:
            yield old[name].position
        elif vacant:
            yield vacant.pop()
        else:
            end += 1
            yield end


def _sort_key(value: Value) -> float | None:
    number = value.number
    if number is None or math.isnan(number):
        return None
    return float(number)


class NewWorkers:
    """Rows that are ready to be written. Making them takes no lock."""

    def __init__(
        self, workers: Sequence[Worker], rows: Mapping[str, Row], resources: Mapping[str, int], **fields: Any
    ) -> None:
        """Build the rows. `resources` gives each resource's primary key, and `fields` go into every worker's row."""
        self._rows = []
        self._values = []
        for worker in workers:
            own = {"name": worker.name, "sort_name": natural_key(worker.name), "value_count": len(worker.values)}
            self._rows.append(clusters.Worker(**own, **rows[worker.name]._asdict(), **fields))
            self._values.append([(resources[name], *value, _sort_key(value)) for name, value in worker.values.items()])

    def write(self) -> dict[str, int]:
        """Return the primary key of each, by name."""
        stored = create_with_keys(clusters.Worker, self._rows)
        values = ((row.pk, *value) for row, own in zip(stored, self._values, strict=True) for value in own)
        columns = ("worker_id", "resource_id", "wire", "text", "used", "sort_key")
        insert_rows(clusters.WorkerValue._meta.db_table, columns, values)
        return {row.name: row.pk for row in stored}


def in_steps(workers: Sequence[Worker]) -> Iterator[list[Worker]]:
    step: list[Worker] = []
    values = 0
    for worker in workers:
        step.append(worker)
        values += len(worker.values)
        if values >= VALUES_A_STEP or len(step) >= _WORKERS_A_STEP:
            yield step
            step, values = [], 0
    if step:
        yield step
