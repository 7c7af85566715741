"""The queries behind the scenario list and the worker grid."""

from collections.abc import Sequence
from typing import NamedTuple

from django.db.models import Count, Exists, F, FilteredRelation, OuterRef, Q, QuerySet
from django.db.models.functions import Lower

from scenarios.bugs.models import Bug
from scenarios.bugs.search.index import listed
from scenarios.library.models.clusters import Worker, WorkerValue
from scenarios.library.models.scenarios import Scenario, ScenarioLink, ScenarioVersion
from scenarios.library.snapshots import worker_rows
from scenarios.readers.name_ranges import find_hosts, is_host_list

_OWN_COLUMNS = {"name": "sort_name", "findings": "finding_count"}


class LinkedBug(NamedTuple):
    """A bug that a scenario names. `bug` is None until a record of that id arrives."""

    name: str
    bug: Bug | None


def current_versions(*, archived: bool = False, search: str = "") -> QuerySet[ScenarioVersion]:
    """List the current version of each scenario, by slug."""
    scenarios = Scenario.objects.filter(archived=archived)
    for word in search.split()[:10]:
        linked = ScenarioLink.objects.filter(bug__key__contains=word.casefold()).values("scenario")
        named = Q(slug__contains_anycase=word) | Q(title__contains_anycase=word)
        scenarios = scenarios.filter(named | Q(pk__in=linked))
    versions = ScenarioVersion.objects.filter(scenario__in=scenarios, number=F("scenario__version_number"))
    versions = versions.select_related("scenario").defer("checks", "description")
    return versions.annotate(resource_count=Count("definitions")).order_by("scenario__slug")


def linked_bugs(versions: list[ScenarioVersion]) -> dict[int, list[LinkedBug]]:
    """List the bugs that each version names, by the version's primary key."""
    bugs = Bug.objects.in_bulk({name.casefold() for each in versions for name in each.bug_ids}, field_name="key")
    return {each.pk: [LinkedBug(name, bugs.get(name.casefold())) for name in each.bug_ids] for each in versions}


def find_workers(version: ScenarioVersion, search: str = "", doubtful: bool = False) -> QuerySet[Worker]:
    """Find the workers that have each word of `search` in their name or in a string value."""
    return workers_with_words(version, search.split(), doubtful)


def workers_with_words(version: ScenarioVersion, words: Sequence[str], doubtful: bool = False) -> QuerySet[Worker]:
    rows = worker_rows(version)
    if doubtful:
        rows = rows.filter(finding_count__gt=0)
    if not words:
        return rows
    strings = list(version.definitions.filter(valtype="string").values_list("resource", flat=True))
    for word in words[:10]:
        matching = WorkerValue.objects.filter(worker=OuterRef("pk"), resource__in=strings, text__contains_anycase=word)
        found = Q(name__contains_anycase=word) | Q(Exists(matching))
        if is_host_list(word):
            keys = dict(worker_rows(version).values_list("name", "pk"))
            found |= Q(pk__in=listed([keys[name] for name in find_hosts(word, keys)]))
        rows = rows.filter(found)
    return rows


def sort_by_own_column(rows: QuerySet[Worker], key: str, descending: bool) -> QuerySet[Worker]:
    """Sort workers by `name` or `findings`."""
    return _sorted(rows, F(_OWN_COLUMNS[key]), descending)


def sort_by_value(version: ScenarioVersion, rows: QuerySet[Worker], name: str, descending: bool) -> QuerySet[Worker]:
    """Sort workers by one resource. Amounts sort as numbers, and gaps come last."""
    definition = version.definitions.filter(resource__name=name).values_list("resource", "valtype").first()
    if definition is None:
        return rows
    resource, valtype = definition
    rows = rows.alias(cell=FilteredRelation("values", condition=Q(values__resource=resource)))
    if valtype == "numeric":
        return _sorted(rows, F("cell__sort_key"), descending)
    return _sorted(rows, Lower("cell__text"), descending)


def _sorted(rows: QuerySet[Worker], column: F | Lower, descending: bool) -> QuerySet[Worker]:
    if descending:
        return rows.order_by(column.desc(nulls_last=True), "position")
    return rows.order_by(column.asc(nulls_last=True), "position")
