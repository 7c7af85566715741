"""Loading a stored version as the plain snapshot that formatters and checks work on."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from datetime import datetime
from functools import lru_cache
from typing import Any

from django.db.models import QuerySet

from scenarios.cluster import Check, Cluster, Definition, Document, Flag, Match, Unit, Units, ValType, Value, Worker
from scenarios.core.models.bulk import BATCH
from scenarios.errors import NotFoundError
from scenarios.formatters.commands import ALL, Command, View
from scenarios.formatters.stages import Stages
from scenarios.library.models import clusters
from scenarios.library.models.clusters import WorkerValue
from scenarios.library.models.scenarios import Scenario, ScenarioVersion
from scenarios.library.stored_steps import with_script
from scenarios.text import quoted, storable, suggest


def get_scenario(slug: str) -> Scenario:
    if scenario := Scenario.objects.filter(slug__iexact=storable(slug)).first():
        return scenario
    slugs = Scenario.objects.values_list("slug", flat=True)
    raise NotFoundError(f"there is no scenario {quoted(slug)}{suggest(slug, slugs)}")


def get_version(scenario: Scenario, number: int | str | None = None) -> ScenarioVersion:
    """Fetch the current version, unless a number is given."""
    text = str(number or scenario.version_number)
    if text.isdecimal() and len(text) < 10 and (version := scenario.versions.filter(number=int(text)).first()):
        return version
    raise NotFoundError(f"{scenario.slug} has no version {quoted(text)}")


def load_frame(version: ScenarioVersion) -> Cluster:
    """Load the definitions and the pool, without workers."""
    return _frame_of(version.pk, version.created)


@lru_cache(maxsize=16)
def _frame_of(pk: int, created: datetime) -> Cluster:
    """Load a version's frame, which an edit or a run needs several times while it holds the write lock.

    A version never changes, and `created` tells it from a restored database's.
    """
    columns = ("resource__name", "valtype", "flags", "desc", "interval", "unit", "capacity")
    rows = clusters.ResourceDefinition.objects.filter(version=pk).order_by("position").values_list(*columns)
    definitions = [
        Definition(name, ValType(valtype), frozenset(map(Flag, flags.split())), desc, interval, _unit(unit), capacity)
        for name, valtype, flags, desc, interval, unit, capacity in rows
    ]
    pool = clusters.SharedValue.objects.filter(version=pk).values_list("resource__name", "wire", "text", "used")
    return Cluster(definitions, shared={name: Value(wire, text, used) for name, wire, text, used in pool})


def _unit(text: str) -> Unit | None:
    return Unit(text) if text else None


def worker_rows(version: ScenarioVersion) -> QuerySet[clusters.Worker]:
    return clusters.Worker.objects.in_version(version).order_by("position")


def load_workers(
    version: ScenarioVersion, rows: QuerySet[clusters.Worker], resources: Iterable[str] | None = None
) -> list[Worker]:
    """Load the workers of `rows`, in that order, with all their values or only those of `resources`."""
    names = dict(rows.values_list("pk", "name"))
    resource_names = dict(clusters.Resource.objects.filter(scenario=version.scenario_id).values_list("pk", "name"))
    if len(names) <= BATCH:
        stored = WorkerValue.objects.filter(worker__in=list(names))
    else:
        stored = WorkerValue.objects.filter(worker__in=rows.values("pk"))  # They are too many to list.
    if resources is not None:
        wanted = set(resources)
        stored = stored.filter(resource__in=[pk for pk, name in resource_names.items() if name in wanted])
    values: dict[int, dict[str, Value]] = {pk: {} for pk in names}
    for worker, resource, wire, text, used in stored.values_list("worker", "resource", "wire", "text", "used"):
        values[worker][resource_names[resource]] = Value(wire, text, used)
    return [Worker(name, values[pk]) for pk, name in names.items()]


def load_workers_by_key(
    version: ScenarioVersion, keys: Sequence[int], resources: Iterable[str] | None = None
) -> list[Worker]:
    """Load a page of workers, in the order of their primary `keys`."""
    rows = clusters.Worker.objects.filter(pk__in=keys).order_by("pk")
    by_key = dict(zip(sorted(keys), load_workers(version, rows, resources), strict=True))
    return [by_key[key] for key in keys]


def load_cluster(version: ScenarioVersion, workers: Sequence[str] | None = None) -> Cluster:
    """Load a version's cluster, with all its workers or only those named."""
    if workers is not None and not workers:
        return load_frame(version)
    rows = worker_rows(version)
    if workers is not None:
        rows = rows.filter(name__in=workers)
    return replace(load_frame(version), workers=load_workers(version, rows))


def load_for_command(
    version: ScenarioVersion, command: Command, *stages: Stages, limit: int | None = None, frame: Cluster | None = None
) -> Cluster:
    """Load just enough to print the command. `limit` cuts a listing of all workers short, never a sum.

    A caller that has the version's `frame` already saves loading it again.
    """
    frame, rows = frame or load_frame(version), worker_rows(version)
    if command.view is View.RESOURCE:
        if not any(each.describes_from_workers for each in stages):
            return frame
        resources = None if command.target == ALL else [command.name]
        return replace(frame, workers=load_workers(version, rows, resources))
    if command.target != ALL:
        rows = rows.filter(name=storable(command.name))
    return replace(frame, workers=load_workers(version, rows[:limit] if limit else rows))


def _check(stored: dict[str, Any]) -> Check:
    typed = {"match": Match(stored["match"]), "units": Units(stored["units"]), "masks": tuple(stored["masks"])}
    return Check(**{**stored, **typed})


def load_checks(version: ScenarioVersion) -> tuple[Check, ...]:
    return tuple(map(_check, version.checks))


def load_document(version: ScenarioVersion, workers: Sequence[str] | None = None) -> Document:
    document = Document(
        slug=version.scenario.slug,
        title=version.title,
        description=version.description,
        bugs=tuple(version.bug_ids),
        cluster=load_cluster(version, workers),
        checks=load_checks(version),
    )
    return with_script(document, version.script)
