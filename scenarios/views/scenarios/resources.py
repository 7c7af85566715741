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
from scenarios.views.base import Request
from scenarios.views.scenarios.viewing import Viewing

# Counting every worker that reports a resource would take a third of the page's time; the grid pages through them.
SHOWN_WORKERS = 20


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
    cluster = load_for_command(viewing.version, command, viewing.stages, frame=viewing.frame)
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
    cluster = load_for_command(version, Command(View.RESOURCE, definition.name), stages, frame=frame)
    reporting = worker_rows(version).filter(values__resource=viewing.scenario.resources.get(name=definition.name))
    workers = load_workers(version, reporting[: SHOWN_WORKERS + 1], [definition.name, definition.capacity_name])
    context = {
        "entry": _entry(cluster, definition, stages),
        "definition": definition,
        "lines": list(stages.describe(stages, cluster, definition)),
        "has_more": len(workers) > SHOWN_WORKERS,
        "rows": [(worker, cell(frame, definition, worker.values, stages)) for worker in workers[:SHOWN_WORKERS]],
    }
    return viewing.render("resource.html", context)
