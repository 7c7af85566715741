"""The worker grid, one worker, a few side by side, and the trace."""

from collections.abc import Sequence
from typing import NamedTuple

from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster import Definition, Value, Worker
from scenarios.core.views.access import reader_view
from scenarios.core.views.base import Request
from scenarios.formatters.cells import ValueCell, worker_cell
from scenarios.formatters.commands import Command, View, render, trace_line, worker_lines
from scenarios.formatters.comparison import listing
from scenarios.formatters.lines import Line
from scenarios.library.snapshots import load_workers, worker_rows
from scenarios.library.surveys import BY_FINDINGS, BY_NAME
from scenarios.library.views import grid
from scenarios.library.views.finding import page_of_workers, selection_of, ticked_names
from scenarios.library.views.viewing import Viewing

TRACED_WORKERS = 10
COMPARED_WORKERS = 50


@reader_view
@require_safe
def worker_list(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, selection = viewing.frame, selection_of(viewing)
    ticked = ticked_names(viewing)
    if viewing.as_terminal:
        page, workers = page_of_workers(viewing, selection)
        lines = render(viewing.with_workers(workers), Command(View.WORKER), viewing.stages)
        shown = {"selection": selection, "page": page, "lines": lines, "ticked_elsewhere": ticked}
        return viewing.render("library/worker_list.html", shown)

    ordering = selection.ordering
    definitions = grid.shown_definitions(frame.definitions, request.GET.getlist("col"))
    if "col" not in request.GET:
        # What the rows are sorted or chosen by should be in view.
        names = [each.name for each in definitions] + [each.definition.name for each in selection.measures]
        definitions = grid.shown_definitions(frame.definitions, names)
    columns = [grid.column_for(frame, definition, ordering) for definition in definitions]

    needed = [name for each in definitions for name in (each.name, each.capacity_name)]
    page, workers = page_of_workers(viewing, selection, resources=needed)
    on_this_page = {worker.name for worker in workers}
    context = {
        "selection": selection,
        "page": page,
        "columns": definitions,
        "headings": columns,
        "heading_rows": 2 if any(column.parts for column in columns) else 1,
        "by_name": grid.heading_for(ordering, BY_NAME, "Worker", "Sort by worker name"),
        "by_findings": grid.heading_for(ordering, BY_FINDINGS, "Findings", "Sort by findings", highest_first=True),
        "rows": grid.rows_for(viewing, workers, columns),
        "ticked": ticked,
        "most_compared": COMPARED_WORKERS,
        "ticked_elsewhere": [name for name in ticked if name not in on_this_page],
    }
    return viewing.render("library/worker_list.html", context)


@reader_view
@require_safe
def worker_detail(request: Request, slug: str, name: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, worker = viewing.frame, viewing.worker(viewing.item_name(name))
    cells = [worker_cell(frame, definition, worker.values, viewing.stages) for definition in frame.definitions]
    context = {
        "worker": worker,
        "command": str(Command.about(View.WORKER, worker.name)),
        "groups": [
            ("Resources", [each for each in cells if not each.definition.load_metric]),
            ("Load metrics", [each for each in cells if each.definition.load_metric]),
        ],
        "findings": [finding for each in cells for finding in each.findings],
        "lines": worker_lines(frame, worker, viewing.stages),
    }
    return viewing.render("library/worker.html", context)


class ComparedResource(NamedTuple):
    """One resource across the workers that are compared. `cells` has one for each worker."""

    definition: Definition
    cells: list[ValueCell]

    @property
    def differs(self) -> bool:
        """Whether the stored values differ, as they may in a wire tag, or by less than is printed."""
        values = {_with_used_spelled_out(each.value) for each in self.cells}
        return len(values) > 1

    @property
    def wires_differ(self) -> bool:
        return len({each.value.wire for each in self.cells if each.value}) > 1


def _with_used_spelled_out(value: Value | None) -> Value | None:
    if value is None:
        return None
    return value._replace(used_text=value.used_text or "0")


@reader_view
@require_safe
def side_by_side(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, version = viewing.frame, viewing.version
    ticked = ticked_names(viewing)
    names = ticked[:COMPARED_WORKERS]
    workers = load_workers(version, worker_rows(version).filter(name__in=names))
    found = {worker.name for worker in workers}

    resources = []
    for definition in frame.definitions:
        if any(definition.name in worker.values for worker in workers):
            cells = [worker_cell(frame, definition, worker.values, viewing.stages) for worker in workers]
            resources.append(ComparedResource(definition, cells))
    differing = [each for each in resources if each.differs]
    context = {
        "workers": workers,
        "unknown": listing(name for name in names if name not in found),
        "left_out": len(ticked) - len(names),
        "resource_count": len(resources),
        "differing_count": len(differing),
        "rows": differing if "differing" in request.GET else resources,
        "lines": render(viewing.with_workers(workers), Command(View.WORKER), viewing.stages),
    }
    return viewing.render("library/side_by_side.html", context)


class TracedValue(NamedTuple):
    """A value with its trace line. `line` is None where the revision logs nothing."""

    worker: str
    resource: str
    value: Value
    line: Line | None


def _traced_values(viewing: Viewing, workers: Sequence[Worker]) -> list[TracedValue]:
    traced = []
    for worker in workers:
        for name in viewing.frame.definitions_by_name:
            value = worker.values.get(name)
            if value is None:
                continue
            line = trace_line(worker.name, name, value) if viewing.stages.traced(value) else None
            traced.append(TracedValue(worker.name, name, value, line))
    return traced


@reader_view
@require_safe
def trace(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    selection = selection_of(viewing)
    page, workers = page_of_workers(viewing, selection, TRACED_WORKERS)
    rows = _traced_values(viewing, workers)
    context = {"selection": selection, "page": page, "rows": rows, "lines": [row.line for row in rows if row.line]}
    return viewing.render("library/trace.html", context)
