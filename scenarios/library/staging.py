"""Storing a large scenario without keeping other writers waiting.

Its workers are written ahead in short transactions, as rows that belong to no scenario, so nobody sees them. The
transaction that makes the version then only has to adopt them. An import is therefore still whole or absent.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from datetime import timedelta

from django.db import DatabaseError, transaction
from django.utils import timezone

from scenarios.cluster import Document
from scenarios.core.models.bulk import batches, create_with_keys
from scenarios.core.transactions import commit_so_far
from scenarios.errors import RefusedError
from scenarios.library.models.clusters import Resource, Worker
from scenarios.library.models.scenarios import Scenario
from scenarios.library.stored_workers import NewWorkers, Row, Summary, in_steps, plan_rows, summarise

# No import takes this long, so rows of this age are what a killed one left.
_ABANDONED_AFTER = timedelta(hours=1)
_REMOVED_AT_ONCE = 100


@dataclass
class Staged:
    """The workers that were written ahead for a version.

    `resources` and `keys` hold primary keys by name. `rows` says what each of those workers was written as.
    """

    summaries: dict[str, Summary]
    resources: dict[str, int] = field(default_factory=dict)
    keys: dict[str, int] = field(default_factory=dict)
    rows: dict[str, Row] = field(default_factory=dict)

    def adopt(self, scenario: Scenario, number: int, needed: Mapping[str, Row], removed: int | None = None) -> set[str]:
        """Give version `number` those of the workers it needs that are here, and return their names.

        That is all of them, unless someone else has changed the scenario since they were written.
        """
        known = dict(scenario.resources.values_list("name", "pk"))
        if any(known.get(name, key) != key for name, key in self.resources.items()):
            return set()
        for keys in batches([key for name, key in self.resources.items() if name not in known]):
            Resource.objects.filter(pk__in=keys).update(scenario=scenario)
        names = [name for name in self.keys if self.rows[name] == needed.get(name)]
        for keys in batches([self.keys[name] for name in names]):
            rows = Worker.objects.filter(pk__in=keys)
            if rows.update(scenario=scenario, added=number, removed=removed, staged=None) < len(keys):
                raise RefusedError("the import was held up for so long that its work was cleared away; run it again")
        return set(names)


@contextmanager
def staging(document: Document, *, aside: bool = False) -> Iterator[Staged]:
    """Write a large scenario's workers ahead.

    Enter it before the transaction that stores the document. What that does not adopt is removed afterwards.
    """
    commit_so_far()
    staged = Staged(summarise(document.cluster))
    try:
        _write_ahead(document, staged, aside)
        yield staged
    finally:
        with suppress(DatabaseError):  # Then they are left to `clear_abandoned`.
            for keys in batches(list(staged.keys.values())):
                _remove(list(Worker.objects.filter(pk__in=keys, staged__isnull=False).values_list("pk", flat=True)))


def _write_ahead(document: Document, staged: Staged, aside: bool) -> None:
    scenario = Scenario.objects.filter(slug__iexact=document.slug).first()
    current = Worker.objects.none()
    if scenario and not aside:
        current = Worker.objects.filter(scenario=scenario, removed=None)
    staged.rows = plan_rows(current, staged.summaries).needed()
    steps = list(in_steps([worker for worker in document.cluster.workers if worker.name in staged.rows]))
    if len(steps) <= 1:
        return
    clear_abandoned()
    if scenario:
        staged.resources = dict(scenario.resources.values_list("name", "pk"))
    missing = [Resource(name=name) for name in document.cluster.definitions_by_name if name not in staged.resources]
    staged.resources |= {resource.name: resource.pk for resource in create_with_keys(Resource, missing)}
    for workers in steps:
        # Making the rows outside the transaction also leaves a gap in which other writers get their turn.
        ready = NewWorkers(workers, staged.rows, staged.resources, added=0, staged=timezone.now())
        with transaction.atomic():
            staged.keys |= ready.write()
        commit_so_far()


def clear_abandoned() -> None:
    """Remove the workers that were written ahead and never adopted.

    Their few resources stay: values have no index by resource, so removing one would read every value.
    """
    abandoned = Worker.objects.filter(scenario=None, staged__lt=timezone.now() - _ABANDONED_AFTER)
    _remove(list(abandoned.values_list("pk", flat=True)))


def _remove(keys: Sequence[int]) -> None:
    for start in range(0, len(keys), _REMOVED_AT_ONCE):
        with transaction.atomic():
            Worker.objects.filter(pk__in=keys[start : start + _REMOVED_AT_ONCE], staged__isnull=False).delete()
        commit_so_far()
