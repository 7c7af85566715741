"""Writing one new version of a scenario. Callers hold the scenario's lock and a transaction."""

import hashlib
import math
import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import asdict, replace
from typing import NamedTuple

from django.db.models import Count, Max, Sum
from django.utils import timezone

from scenarios import models
from scenarios.cluster import Cluster, Document, Value, Worker
from scenarios.cluster.findings import pool_findings, worker_findings
from scenarios.cluster.snapshot import check_count
from scenarios.models import Resource, ResourceDefinition, Scenario, ScenarioLink, ScenarioVersion, SharedValue
from scenarios.models.bulk import batches, insert_rows
from scenarios.services.actor import Actor
from scenarios.services.snapshots import load_document
from scenarios.services.stored_steps import script_of, store_files


class _Row(NamedTuple):
    """What decides whether a stored worker can serve the new version too."""

    position: int
    digest: str
    finding_count: int


def natural_key(name: str) -> str:
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(12), name.casefold())


def _digest(worker: Worker) -> str:
    parts = [worker.name]
    for name in sorted(worker.values):
        parts += (name, *worker.values[name])
    return hashlib.blake2b("\0".join(parts).encode(), digest_size=16).hexdigest()


def write_version(
    scenario: Scenario, document: Document, actor: Actor, note: str, replacing: Collection[str] | None = None
) -> ScenarioVersion | None:
    """Return None if nothing differs from the current version.

    The document's workers take the place of those named in `replacing`, or of all; the others stay as they are.
    """
    document = store_files(scenario, document)
    cluster = document.cluster
    current = models.Worker.objects.filter(scenario=scenario, removed=None)
    selections = (
        [current] if replacing is None else [current.filter(name__in=names) for names in batches(list(replacing))]
    )
    columns = ("name", "position", "digest", "finding_count")
    old = {name: _Row(*row) for rows in selections for name, *row in rows.values_list(*columns)}
    if replacing is None:
        positions = _positions_in_order(cluster.workers, old)
    else:
        end = current.aggregate(last=Max("position"))["last"] or 0
        positions = _positions_in_place(cluster.workers, old, end)
    new = {
        worker.name: _Row(position, _digest(worker), len(worker_findings(cluster, worker)))
        for worker, position in zip(cluster.workers, positions, strict=True)
    }
    if new == old and scenario.version_number and _same_apart_from_workers(scenario, document):
        return None

    number = scenario.version_number + 1
    for names in batches([name for name in old if old[name] != new.get(name)]):
        current.filter(name__in=names).update(removed=number)
    resources = _resource_ids(scenario, cluster)
    _add_workers(scenario, number, [w for w in cluster.workers if new[w.name] != old.get(w.name)], new, resources)
    totals = current.aggregate(
        workers=Count("pk"), values=Sum("value_count", default=0), findings=Sum("finding_count", default=0)
    )
    check_count("definitions", len(cluster.definitions))
    check_count("workers", totals["workers"])
    check_count("values", totals["values"])
    version = scenario.versions.create(
        number=number,
        title=document.title,
        description=document.description,
        bug_ids=list(document.bugs),
        checks=[asdict(check) for check in document.checks],
        script=script_of(document),
        worker_count=totals["workers"],
        value_count=totals["values"],
        finding_count=totals["findings"] + len(pool_findings(cluster)),
        author=actor.name,
        via=actor.via,
        note=note,
    )
    _add_frame(version, cluster, resources)
    _make_current(scenario, version)
    return version


def _same_apart_from_workers(scenario: Scenario, document: Document) -> bool:
    bare = replace(document, slug=scenario.slug, cluster=replace(document.cluster, workers=()))
    return bare == load_document(scenario.current_version(), workers=())


def _positions_in_order(workers: Sequence[Worker], old: Mapping[str, _Row]) -> Iterator[int]:
    """Each keeps its position where the order allows, so that removing one worker rewrites no other."""
    position = 0
    for worker in workers:
        position = max(position + 1, old[worker.name].position if worker.name in old else 0)
        yield position


def _positions_in_place(workers: Sequence[Worker], old: Mapping[str, _Row], end: int) -> Iterator[int]:
    """A new name takes the place of one that is gone, which is a renaming, or else goes to the end."""
    names = {worker.name for worker in workers}
    vacant = [row.position for name, row in old.items() if name not in names]
    for worker in workers:
        yield old[worker.name].position if worker.name in old else vacant.pop() if vacant else (end := end + 1)


def _resource_ids(scenario: Scenario, cluster: Cluster) -> dict[str, int]:
    ids = dict(scenario.resources.values_list("name", "pk"))
    missing = [Resource(scenario=scenario, name=name) for name in cluster.definitions_by_name if name not in ids]
    return ids | {resource.name: resource.pk for resource in Resource.objects.bulk_create(missing)}


def _sort_key(value: Value) -> float | None:
    number = value.number
    return None if number is None or math.isnan(number) else float(number)


def _add_workers(
    scenario: Scenario, number: int, workers: Sequence[Worker], rows: Mapping[str, _Row], resources: Mapping[str, int]
) -> None:
    stored = models.Worker.objects.bulk_create(
        models.Worker(
            scenario_id=scenario.pk,
            name=worker.name,
            sort_name=natural_key(worker.name),
            added=number,
            value_count=len(worker.values),
            **rows[worker.name]._asdict(),
        )
        for worker in workers
    )
    values = (
        (row.pk, resources[name], *value, _sort_key(value))
        for row, worker in zip(stored, workers, strict=True)
        for name, value in worker.values.items()
    )
    insert_rows(
        models.WorkerValue._meta.db_table, ("worker_id", "resource_id", "wire", "text", "used", "sort_key"), values
    )


def _add_frame(version: ScenarioVersion, cluster: Cluster, resources: Mapping[str, int]) -> None:
    ResourceDefinition.objects.bulk_create(
        ResourceDefinition(
            version=version,
            resource_id=resources[definition.name],
            position=position,
            valtype=definition.valtype,
            flags=" ".join(definition.flag_names),
            desc=definition.desc,
            interval=definition.interval,
            unit=definition.unit or "",
            capacity=definition.capacity,
        )
        for position, definition in enumerate(cluster.definitions)
    )
    SharedValue.objects.bulk_create(
        SharedValue(version=version, resource_id=resources[name], wire=wire, text=text, used=used)
        for name, (wire, text, used) in cluster.shared.items()
    )


def _make_current(scenario: Scenario, version: ScenarioVersion) -> None:
    scenario.title, scenario.version_number, scenario.updated = version.title, version.number, timezone.now()
    scenario.save(update_fields=["title", "version_number", "updated"])
    keys = {bug.casefold() for bug in version.bug_ids}
    scenario.links.exclude(bug__in=keys).delete()
    ScenarioLink.objects.bulk_create([ScenarioLink(scenario=scenario, bug_id=k) for k in keys], ignore_conflicts=True)
