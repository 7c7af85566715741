"""The resource list and one resource. Only a past revision's own text ever shows a sum over workers."""

from typing import NamedTuple

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster import Cluster, Definition
from scenarios.formatters.cells import Cell, cell
from scenarios.formatters.commands import ALL, Command, View, render
from scenarios.formatters.lines import Role
from scenarios.formatters.stages import Stages
from scenarios.services.snapshots import load_for_command, load_workers, worker_rows
from scenarios.views.access import reader_view
from scenarios.views.base import Request, paginate
from scenarios.views.scenarios.viewing import Viewing


class Entry(NamedTuple):
    """`printed` is None for a resource that the revision prints no value of."""

    definition: Definition
    printed: Cell | None


def _entry(cluster: Cluster, definition: Definition, stages: Stages) -> Entry:
    if not stages.describes_from_workers:
        return Entry(definition, cell(cluster, definition, cluster.shared, stages) if definition.cluster_wide else None)
    fields = next(line.fields for line in stages.describe(stages, cluster, definition) if line.role is Role.VALUE)
    return Entry(definition, Cell(definition, None, fields, None, []))


@reader_view
@require_safe
def resource_list(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    command = Command(View.RESOURCE, ALL)
    cluster = load_for_command(viewing.version, command, viewing.stages)
    entries = [_entry(cluster, definition, viewing.stages) for definition in cluster.definitions]
    context = {
        "shared": [entry for entry in entries if entry.definition.cluster_wide],
        "host_based": [entry for entry in entries if not entry.definition.cluster_wide],
        "lines": render(cluster, command, viewing.stages),
    }
    return viewing.render("resource_list.html", context)


@reader_view
@require_safe
def resource_detail(request: Request, slug: str, name: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    version, frame, stages = viewing.version, viewing.frame, viewing.stages
    definition = frame.definition(viewing.item_name(name))
    cluster = load_for_command(version, Command(View.RESOURCE, definition.name), stages)
    reporting = worker_rows(version).filter(values__resource=viewing.scenario.resources.get(name=definition.name))
    page = paginate(request, reporting)
    workers = load_workers(version, page.object_list, [definition.name, definition.capacity_name])  # type: ignore[arg-type]
    context = {
        "entry": _entry(cluster, definition, stages),
        "definition": definition,
        "lines": list(stages.describe(stages, cluster, definition)),
        "page": page,
        "rows": [(worker, cell(frame, definition, worker.values, stages)) for worker in workers],
    }
    return viewing.render("resource.html", context)
