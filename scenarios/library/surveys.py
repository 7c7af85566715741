"""Looking over every worker of a version at once, for the grid's order, its conditions, the map and the spread."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from django.db.models import FilteredRelation, Q, QuerySet

from scenarios.cluster import Cluster, Value
from scenarios.cluster.measures import Aspect, Gap, Measure, find_measure
from scenarios.library.listings import sort_by_own_column, sort_by_value, workers_with_words
from scenarios.library.models import clusters
from scenarios.library.models.scenarios import ScenarioVersion
from scenarios.readers.worker_search import WorkerSearch

BY_NAME = "name"
BY_FINDINGS = "findings"
# By whether it is a figure, and whether the order is descending.
_DIRECTIONS = {
    (True, False): "lowest first",
    (True, True): "highest first",
    (False, False): "A to Z",
    (False, True): "Z to A",
}


class SurveyedWorker(NamedTuple):
    """A worker as a survey loads it. `values` has only the resources that were asked for."""

    pk: int
    name: str
    finding_count: int
    values: dict[str, Value]


def survey(version: ScenarioVersion, rows: QuerySet[clusters.Worker], resources: Iterable[str]) -> list[SurveyedWorker]:
    """Load the workers of `rows` with a few of their values.

    It is one query, with a row a worker, to be quick at 10,000.
    """
    keys = dict(version.definitions.filter(resource__name__in=set(resources)).values_list("resource__name", "resource"))
    columns = ["pk", "name", "finding_count"]
    first_columns = []
    for name, key in keys.items():
        alias = f"of_{key}"
        rows = rows.alias(**{alias: FilteredRelation("values", condition=Q(values__resource=key))})
        first_columns.append((name, len(columns)))
        columns += [f"{alias}__wire", f"{alias}__text", f"{alias}__used"]

    workers = []
    for row in rows.values_list(*columns):
        values = {}
        for name, first in first_columns:
            if row[first] is not None:
                values[name] = Value(row[first], row[first + 1], row[first + 2])
        workers.append(SurveyedWorker(row[0], row[1], row[2], values))
    return workers


@dataclass(frozen=True)
class Ordering:
    """The order of a list of workers.

    `key` is `name`, `findings` or a measure's key. With none, workers stay in the scenario's order.
    """

    key: str = ""
    measure: Measure | None = None
    descending: bool = False

    @classmethod
    def of(cls, frame: Cluster, key: str, descending: bool) -> "Ordering":
        """Read a sort key.

        Our own two columns come first: a resource that is called `name` is sorted as `name.value`.
        """
        if key in (BY_NAME, BY_FINDINGS):
            return cls(key, None, descending)
        if measure := find_measure(frame, key):
            return cls(measure.key, measure, descending)
        return cls()

    @property
    def computed(self) -> Measure | None:
        """Return the measure to sort by, if the database has no column for it."""
        if self.measure and self.measure.aspect is not Aspect.VALUE:
            return self.measure
        return None

    @property
    def in_words(self) -> str:
        subject, is_numeric = self.key, self.key == BY_FINDINGS
        if self.measure:
            subject, is_numeric = self.measure.label, self.measure.is_numeric
        elif self.key == BY_NAME:
            subject = "worker name"
        return f"{subject}, {_DIRECTIONS[is_numeric, self.descending]}"


@dataclass(frozen=True)
class Selection:
    """Which workers of a version are wanted, and in what order. `doubtful` wants only those with findings."""

    version: ScenarioVersion
    frame: Cluster
    search: WorkerSearch
    doubtful: bool = False
    ordering: Ordering = Ordering()

    @property
    def is_filtered(self) -> bool:
        return bool(self.search.words or self.search.conditions or self.doubtful)

    @property
    def measures(self) -> list[Measure]:
        """List the measures that workers are chosen and sorted by."""
        measures = [condition.measure for condition in self.search.conditions]
        if self.ordering.measure:
            measures.append(self.ordering.measure)
        return measures

    def rows(self) -> QuerySet[clusters.Worker]:
        """Select the workers as far as the database can: by everything but the conditions, and an order that is
        computed.
        """
        rows = workers_with_words(self.version, self.search.words, self.doubtful)
        ordering = self.ordering
        if ordering.computed or not ordering.key:
            return rows
        if ordering.measure:
            return sort_by_value(self.version, rows, ordering.measure.definition.name, ordering.descending)
        return sort_by_own_column(rows, ordering.key, ordering.descending)

    def workers(self, measures: Sequence[Measure] = ()) -> list[SurveyedWorker]:
        """Load the wanted workers, each with the values that `measures` are taken from."""
        needed = [name for measure in (*measures, *self.measures) for name in measure.resources]
        workers = survey(self.version, self.rows(), needed)
        for condition in self.search.conditions:
            workers = [worker for worker in workers if condition.holds(self.frame, worker.values)]
        if self.ordering.computed:
            workers = self._sorted(workers, self.ordering.computed)
        return workers

    def keys(self) -> list[int]:
        """The primary keys of all that are wanted."""
        if self.search.conditions or self.ordering.computed:
            return [worker.pk for worker in self.workers()]
        return list(self.rows().values_list("pk", flat=True))

    def _sorted(self, workers: list[SurveyedWorker], measure: Measure) -> list[SurveyedWorker]:
        """Sort workers by a measure. Gaps come last in either direction."""
        measured, gaps = [], []
        for worker in workers:
            measurement = measure.take(self.frame, worker.values)
            if isinstance(measurement, Gap):
                gaps.append(worker)
            else:
                measured.append((measurement, worker))
        measured.sort(key=lambda pair: pair[0], reverse=self.ordering.descending)
        return [worker for _, worker in measured] + gaps
