"""The queries behind the scenario list and the worker grid."""

from typing import NamedTuple

from django.db.models import Count, Exists, F, FilteredRelation, OuterRef, Q, QuerySet
from django.db.models.functions import Lower

from scenarios.models import Bug, Scenario, ScenarioLink, ScenarioVersion, Worker, WorkerValue
from scenarios.services.snapshots import worker_rows


class LinkedBug(NamedTuple):
    """`bug` is None until a record of that id arrives."""

    name: str
    bug: Bug | None


def current_versions(*, archived: bool = False, search: str = "") -> QuerySet[ScenarioVersion]:
    """Each scenario, as its current version, by slug."""
    scenarios = Scenario.objects.filter(archived=archived)
    for word in search.split()[:10]:
        linked = ScenarioLink.objects.filter(bug__key__contains=word.casefold()).values("scenario")
        named = Q(slug__contains_anycase=word) | Q(title__contains_anycase=word)
        scenarios = scenarios.filter(named | Q(pk__in=linked))
    versions = ScenarioVersion.objects.filter(scenario__in=scenarios, number=F("scenario__version_number"))
    versions = versions.select_related("scenario").defer("checks", "description")
    return versions.annotate(resource_count=Count("definitions")).order_by("scenario__slug")


def linked_bugs(versions: list[ScenarioVersion]) -> dict[int, list[LinkedBug]]:
    """By the version's primary key."""
    bugs = Bug.objects.in_bulk({name.casefold() for each in versions for name in each.bug_ids}, field_name="key")
    return {each.pk: [LinkedBug(name, bugs.get(name.casefold())) for name in each.bug_ids] for each in versions}


def find_workers(version: ScenarioVersion, search: str = "", doubtful: bool = False) -> QuerySet[Worker]:
    """Each word of `search` must be in the worker's name or in one of its string values."""
    rows = worker_rows(version)
    if words := search.split()[:10]:
        strings = list(version.definitions.filter(valtype="string").values_list("resource", flat=True))
    for word in words:
        matching = WorkerValue.objects.filter(worker=OuterRef("pk"), resource__in=strings, text__contains_anycase=word)
        rows = rows.filter(Q(name__contains_anycase=word) | Exists(matching))
    return rows.filter(finding_count__gt=0) if doubtful else rows


def sort_workers(version: ScenarioVersion, rows: QuerySet[Worker], key: str, descending: bool) -> QuerySet[Worker]:
    """By a resource's value, or else by `name` or `findings`. Amounts sort as numbers, and gaps come last."""
    if definition := version.definitions.filter(resource__name=key).values_list("resource", "valtype").first():
        rows = rows.alias(cell=FilteredRelation("values", condition=Q(values__resource=definition[0])))
        column = F("cell__sort_key") if definition[1] == "numeric" else Lower("cell__text")
    elif key in ("name", "findings"):
        column = F("sort_name" if key == "name" else "finding_count")
    else:
        return rows
    return rows.order_by(column.desc(nulls_last=True) if descending else column.asc(nulls_last=True), "position")
