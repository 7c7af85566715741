"""The columns and rows of the worker grid."""

from collections.abc import Sequence
from typing import NamedTuple

from scenarios.cluster import Cluster, Definition, Worker
from scenarios.cluster.measures import Aspect, Measure, measures_of
from scenarios.formatters.cells import ValueCell, worker_cell
from scenarios.library.snapshots import worker_rows
from scenarios.library.surveys import Ordering
from scenarios.library.views.viewing import Viewing

DEFAULT_COLUMNS = 6


class Heading(NamedTuple):
    """A column's heading. `order` is the column's aria-sort, and `next_direction` what a click asks for."""

    key: str
    order: str
    next_direction: str | None
    label: str = ""
    hint: str = ""


class Column(NamedTuple):
    """One resource. A consumable has `parts`, each with a heading below the resource's own."""

    definition: Definition
    heading: Heading
    parts: list[Heading]
    is_numeric: bool
    has_share: bool


class GridRow(NamedTuple):
    worker: Worker
    cells: list[tuple[Column, ValueCell]]
    finding_count: int
    url: str


def shown_definitions(definitions: Sequence[Definition], chosen: Sequence[str]) -> list[Definition]:
    """Choose the grid's columns.

    By default the first two, which tend to say what a host is, and then the hosts' consumables.
    """

    def rank(definition: Definition) -> int:
        if definition.cluster_wide:
            return 3
        if definition in definitions[:2]:
            return 0
        if definition.consumable:
            return 1
        return 2

    # An address may have outlived the resources that it names.
    named = [each for each in definitions if each.name in chosen]
    if named:
        return named
    foremost = sorted(definitions, key=rank)[:DEFAULT_COLUMNS]
    return [each for each in definitions if each in foremost]


def heading_for(ordering: Ordering, key: str, label: str, hint: str, *, highest_first: bool = False) -> Heading:
    """Make a column's heading. A click sorts by the column, and another turns the order round."""
    if ordering.key != key:
        return Heading(key, "", "desc" if highest_first else None, label, hint)
    if ordering.descending:
        return Heading(key, "descending", None, label, hint)
    return Heading(key, "ascending", "desc", label, hint)


def column_for(frame: Cluster, definition: Definition, ordering: Ordering) -> Column:
    def heading(measure: Measure, label: str) -> Heading:
        # Whoever sorts by use is looking for the busy workers.
        is_use = measure.aspect is not Aspect.VALUE
        return heading_for(ordering, measure.key, label, f"Sort by {measure.label}", highest_first=is_use)

    measures = measures_of(frame, definition)
    most_telling = measures[-1]
    parts = []
    if len(measures) > 1:
        parts = [heading(measure, measure.aspect.value) for measure in measures]
    return Column(
        definition,
        heading(most_telling, definition.name),
        parts,
        is_numeric=most_telling.is_numeric,
        has_share=most_telling.aspect is Aspect.SHARE,
    )


def rows_for(viewing: Viewing, workers: Sequence[Worker], columns: Sequence[Column]) -> list[GridRow]:
    stored = worker_rows(viewing.version).filter(name__in=[worker.name for worker in workers])
    finding_counts = dict(stored.values_list("name", "finding_count"))
    rows = []
    for worker in workers:
        cells = [(each, worker_cell(viewing.frame, each.definition, worker.values, viewing.stages)) for each in columns]
        rows.append(GridRow(worker, cells, finding_counts[worker.name], viewing.worker_url(worker.name)))
    return rows
