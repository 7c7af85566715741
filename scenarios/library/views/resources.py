"""The resource list and one resource. Only a past revision's own text ever shows a sum over workers."""

from typing import NamedTuple

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster import Cluster, Definition
from scenarios.cluster.measures import measures_of
from scenarios.cluster.spread import spread_of
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request
from scenarios.formatters.cells import ValueCell, cell
from scenarios.formatters.commands import ALL, Command, View, render
from scenarios.formatters.lines import Role
from scenarios.formatters.stages import Stages
from scenarios.library.snapshots import load_for_command, load_workers, worker_rows
from scenarios.library.surveys import survey
from scenarios.library.views.legends import Legend, legend_of
from scenarios.library.views.viewing import Viewing

# Counting every worker that reports a resource would take a third of the page's time; the grid pages through them.
SHOWN_WORKERS = 20
# The spread reads every worker. Above this many, the page comes first and then asks for it.
SPREAD_AT_ONCE = 500


class ListedResource(NamedTuple):
    """A row of the list of resources. `printed` is None for a resource that the revision prints no value of."""

    definition: Definition
    printed: ValueCell | None


def _listed(cluster: Cluster, definition: Definition, stages: Stages) -> ListedResource:
    if stages.describes_from_workers:
        fields = next(line.fields for line in stages.describe(stages, cluster, definition) if line.role is Role.VALUE)
        return ListedResource(definition, ValueCell(definition, None, fields, None, [], is_quirky=True))
    if definition.cluster_wide:
        return ListedResource(definition, cell(cluster, definition, cluster.shared, stages))
    return ListedResource(definition, None)


@reader_view
@require_safe
def resource_list(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    command = Command(View.RESOURCE, ALL)
    cluster = load_for_command(viewing.version, command, viewing.stages, frame=viewing.frame)
    entries = [_listed(cluster, definition, viewing.stages) for definition in cluster.definitions]
    context = {
        "shared": [entry for entry in entries if entry.definition.cluster_wide],
        "host_based": [entry for entry in entries if not entry.definition.cluster_wide],
        "lines": render(cluster, command, viewing.stages),
    }
    return viewing.render("library/resource_list.html", context)


@reader_view
@require_safe
def resource_detail(request: Request, slug: str, name: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    version, frame, stages = viewing.version, viewing.frame, viewing.stages
    definition = frame.definition(viewing.item_name(name))
    command = Command.about(View.RESOURCE, definition.name)
    cluster = load_for_command(version, command, stages, frame=frame)
    reporting = worker_rows(version).filter(values__resource=viewing.scenario.resources.get(name=definition.name))
    workers = load_workers(version, reporting[: SHOWN_WORKERS + 1], [definition.name, definition.capacity_name])

    has_spread = bool(workers) and not definition.cluster_wide
    is_spread_due = version.worker_count <= SPREAD_AT_ONCE or "spread" in request.GET
    context = {
        "entry": _listed(cluster, definition, stages),
        "definition": definition,
        "bound": frame.bound_of(definition),
        "most_telling": measures_of(frame, definition)[-1],
        "command": str(command),
        "lines": list(stages.describe(stages, cluster, definition)),
        "has_more": len(workers) > SHOWN_WORKERS,
        "rows": [(worker, cell(frame, definition, worker.values, stages)) for worker in workers[:SHOWN_WORKERS]],
        "has_spread": has_spread,
        "legends": _legends(viewing, definition) if has_spread and is_spread_due else [],
    }
    return viewing.render("library/resource.html", context)


def _legends(viewing: Viewing, definition: Definition) -> list[Legend]:
    frame = viewing.frame
    measures = measures_of(frame, definition)
    workers = survey(viewing.version, worker_rows(viewing.version), measures[-1].resources)
    legends = []
    for measure in reversed(measures):
        measurements = [measure.take(frame, worker.values) for worker in workers]
        legends.append(legend_of(viewing, spread_of(measure, measurements)))
    return legends
