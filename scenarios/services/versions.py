"""Writing one new version of a scenario. Callers hold the scenario's lock and a transaction."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace

from django.db.models import Count, Sum
from django.utils import timezone

from scenarios import models
from scenarios.cluster import Cluster, Document
from scenarios.cluster.findings import pool_findings
from scenarios.cluster.snapshot import check_count
from scenarios.models import Resource, ResourceDefinition, Scenario, ScenarioLink, ScenarioVersion, SharedValue
from scenarios.models.bulk import batches, create_with_keys
from scenarios.services.actor import Actor
from scenarios.services.snapshots import load_document
from scenarios.services.staging import Staged
from scenarios.services.stored_steps import script_of, store_files
from scenarios.services.stored_workers import NewWorkers, in_steps, natural_key, plan_rows, summarise

__all__ = ["natural_key", "write_version"]


def write_version(
    scenario: Scenario,
    document: Document,
    actor: Actor,
    note: str,
    replacing: Collection[str] | None = None,
    *,
    staged: Staged | None = None,
) -> ScenarioVersion | None:
    """Return None if nothing differs from the current version.

    The document's workers take the place of those named in `replacing`, or of all; the others stay as they are.
    `staged` is what was written ahead for this document.
    """
    document = store_files(scenario, document)
    cluster = document.cluster
    current = models.Worker.objects.filter(scenario=scenario, removed=None)
    plan = plan_rows(current, staged.summaries if staged else summarise(cluster), replacing)
    if plan.new == plan.old and scenario.version_number and _same_apart_from_workers(scenario, document):
        return None

    number = scenario.version_number + 1
    for names in batches(plan.outdated()):
        current.filter(name__in=names).update(removed=number)
    needed = plan.needed()
    adopted = staged.adopt(scenario, number, needed) if staged else set()
    resources = _resource_ids(scenario, cluster)
    missing = needed.keys() - adopted
    for workers in in_steps([worker for worker in cluster.workers if worker.name in missing]):
        NewWorkers(workers, needed, resources, scenario_id=scenario.pk, added=number).write()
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


def _resource_ids(scenario: Scenario, cluster: Cluster) -> dict[str, int]:
    ids = dict(scenario.resources.values_list("name", "pk"))
    missing = [Resource(scenario=scenario, name=name) for name in cluster.definitions_by_name if name not in ids]
    return ids | {resource.name: resource.pk for resource in create_with_keys(Resource, missing)}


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
