"""Writing one new version of a scenario. Callers hold a transaction."""

from collections.abc import Collection, Mapping
from dataclasses import asdict, replace

from django.db.models import Count, Max, Sum
from django.utils import timezone

from scenarios.cluster import Cluster, Document
from scenarios.cluster.findings import pool_findings
from scenarios.cluster.snapshot import check_count
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import batches, create_with_keys
from scenarios.library.models import clusters
from scenarios.library.models.clusters import Resource, ResourceDefinition, SharedValue
from scenarios.library.models.scenarios import Scenario, ScenarioLink, ScenarioVersion
from scenarios.library.scenario_sync.digests import digest_with
from scenarios.library.snapshots import load_document
from scenarios.library.staging import Staged
from scenarios.library.stored_steps import script_of, store_files
from scenarios.library.stored_workers import NewWorkers, Row, in_steps, plan_rows, summarise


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
    current = clusters.Worker.objects.filter(scenario=scenario, removed=None)
    if staged:
        summaries = staged.summaries
    else:
        summaries = summarise(cluster)
    plan = plan_rows(current, summaries, replacing)
    if plan.new == plan.old and scenario.version_number and _same_apart_from_workers(scenario, document):
        if not scenario.is_proposed:
            return None
        version = scenario.current_version()
    else:
        number = _next_number(scenario)
        for names in batches(plan.outdated()):
            current.filter(name__in=names).update(removed=number)
        version = ScenarioVersion(scenario=scenario, number=number, author=actor.name, via=actor.via, note=note)
        if replacing is None:
            version.digest = digest_with(document, [(name, row.digest) for name, row in plan.new.items()])
        _write(version, document, plan.needed(), staged)
    _make_current(scenario, version)
    return version


def write_aside(scenario: Scenario, document: Document, actor: Actor, note: str, staged: Staged) -> ScenarioVersion:
    """Store a version that leaves the current one, and every link, alone.

    A scenario needs a current version, so the first one of all becomes that, and the scenario is only proposed.
    """
    document = store_files(scenario, document)
    rows = plan_rows(clusters.Worker.objects.none(), staged.summaries).new
    version = ScenarioVersion(scenario=scenario, number=_next_number(scenario), author=actor.name, via=actor.via)
    version.note, version.is_aside = note, version.number > 1
    version.digest = digest_with(document, [(name, row.digest) for name, row in rows.items()])
    _write(version, document, rows, staged)
    if not version.is_aside:
        scenario.title, scenario.version_number, scenario.is_proposed = version.title, version.number, True
        scenario.save(update_fields=["title", "version_number", "is_proposed"])
    return version


def promote(scenario: Scenario, version: ScenarioVersion) -> None:
    """Make current a version that is aside, and whose number is higher than the current one's."""
    rows = clusters.Worker.objects.filter(scenario=scenario)
    rows.filter(removed=None).update(removed=version.number)
    rows.filter(added=version.number).update(removed=None)
    version.is_aside = False
    version.save(update_fields=["is_aside"])
    _make_current(scenario, version)


def _next_number(scenario: Scenario) -> int:
    last: int = scenario.versions.aggregate(last=Max("number", default=0))["last"]
    return last + 1


def _write(version: ScenarioVersion, document: Document, needed: Mapping[str, Row], staged: Staged | None) -> None:
    """Fill in and save the version, with those of its workers that have no row yet."""
    scenario, number, cluster = version.scenario, version.number, document.cluster
    removed = None
    if version.is_aside:
        removed = number + 1  # Its workers live in this version alone.
    adopted = set()
    if staged:
        adopted = staged.adopt(scenario, number, needed, removed)
    resources = _resource_ids(scenario, cluster)
    missing = needed.keys() - adopted
    for workers in in_steps([worker for worker in cluster.workers if worker.name in missing]):
        NewWorkers(workers, needed, resources, scenario_id=scenario.pk, added=number, removed=removed).write()
    totals = clusters.Worker.objects.in_version(version).aggregate(
        workers=Count("pk"), values=Sum("value_count", default=0), findings=Sum("finding_count", default=0)
    )
    check_count("definitions", len(cluster.definitions))
    check_count("workers", totals["workers"])
    check_count("values", totals["values"])
    version.title, version.description = document.title, document.description
    version.bug_ids = list(document.bugs)
    version.checks = [asdict(check) for check in document.checks]
    version.script = script_of(document)
    version.worker_count, version.value_count = totals["workers"], totals["values"]
    version.finding_count = totals["findings"] + len(pool_findings(cluster))
    version.save()
    _add_frame(version, cluster, resources)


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
    scenario.is_proposed = False
    scenario.save(update_fields=["title", "version_number", "updated", "is_proposed"])
    keys = {bug.casefold() for bug in version.bug_ids}
    scenario.links.exclude(bug__in=keys).delete()
    ScenarioLink.objects.bulk_create([ScenarioLink(scenario=scenario, bug_id=k) for k in keys], ignore_conflicts=True)
