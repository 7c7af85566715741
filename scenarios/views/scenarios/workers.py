"""The worker grid, one worker, and the trace."""

from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple

from django.core.paginator import Page
from django.http import HttpResponse
from django.views.decorators.http import require_safe

from scenarios.cluster import Definition, Worker
from scenarios.formatters.cells import cell
from scenarios.formatters.commands import Command, View, render, trace_line, worker_lines
from scenarios.services.listings import find_workers, sort_workers
from scenarios.services.snapshots import load_workers, worker_rows
from scenarios.views.access import reader_view
from scenarios.views.base import PAGE_SIZE, Request, paginate
from scenarios.views.scenarios.viewing import Viewing

DEFAULT_COLUMNS = 6
TRACED_WORKERS = 10


class Heading(NamedTuple):
    """`order` is the column's aria-sort, and `next_direction` what a click asks for."""

    key: str
    order: str
    next_direction: str | None


def _page_of_workers(
    viewing: Viewing, size: int = PAGE_SIZE, resources: Iterable[str] | None = None
) -> tuple["Page[Any]", list[Worker]]:
    query, version = viewing.request.GET, viewing.version
    order = query.get("sort", ""), query.get("dir") == "desc"
    rows = sort_workers(version, find_workers(version, query.get("q", ""), doubtful="doubtful" in query), *order)
    if query.get("q") or "doubtful" in query:
        # Searching reads every string, so one pass serves both the count and the page.
        page = paginate(viewing.request, list(rows.values_list("pk", flat=True)), size)
        shown = sort_workers(version, worker_rows(version).filter(pk__in=page.object_list), *order)[:size]
    else:
        page = paginate(viewing.request, range(version.worker_count), size)
        shown = rows[max(page.start_index() - 1, 0) : page.end_index()]
    return page, load_workers(version, shown, resources)


def _columns(definitions: Sequence[Definition], chosen: Sequence[str]) -> list[Definition]:
    """By default the hosts' consumables, which have meters, and then whatever is defined first."""
    if not chosen:
        ranked = sorted(
            definitions, key=lambda each: (each.cluster_wide, each not in definitions[:2], not each.consumable)
        )
        chosen = [each.name for each in ranked[:DEFAULT_COLUMNS]]
    return [each for each in definitions if each.name in chosen]


def _heading(request: Request, key: str) -> Heading:
    if request.GET.get("sort") != key:
        return Heading(key, "", None)
    return Heading(key, "descending", None) if request.GET.get("dir") == "desc" else Heading(key, "ascending", "desc")


@reader_view
@require_safe
def worker_list(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, stages = viewing.frame, viewing.stages
    if viewing.as_terminal:
        page, workers = _page_of_workers(viewing)
        lines = render(viewing.with_workers(workers), Command(View.WORKER), stages)
        return viewing.render("worker_list.html", {"page": page, "lines": lines})
    columns = _columns(frame.definitions, request.GET.getlist("col"))
    needed = [name for each in columns for name in (each.name, each.capacity_name)]
    page, workers = _page_of_workers(viewing, resources=needed)
    shown = worker_rows(viewing.version).filter(name__in=[worker.name for worker in workers])
    findings = dict(shown.values_list("name", "finding_count"))
    context = {
        "page": page,
        "columns": columns,
        "headings": [(each, _heading(request, each.name)) for each in columns],
        "by_name": _heading(request, "name"),
        "by_findings": _heading(request, "findings"),
        "rows": [
            (worker, [cell(frame, each, worker.values, stages) for each in columns], findings[worker.name])
            for worker in workers
        ],
    }
    return viewing.render("worker_list.html", context)


@reader_view
@require_safe
def worker_detail(request: Request, slug: str, name: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    frame, worker = viewing.frame, viewing.worker(viewing.item_name(name))
    cells = [cell(frame, definition, worker.values, viewing.stages) for definition in frame.definitions]
    context = {
        "worker": worker,
        "groups": [
            ("Resources", [each for each in cells if not each.definition.load_metric]),
            ("Load metrics", [each for each in cells if each.definition.load_metric]),
        ],
        "findings": [finding for each in cells for finding in each.findings],
        "lines": worker_lines(frame, worker, viewing.stages),
    }
    return viewing.render("worker.html", context)


@reader_view
@require_safe
def trace(request: Request, slug: str) -> HttpResponse:
    viewing = Viewing.of(request, slug)
    page, workers = _page_of_workers(viewing, TRACED_WORKERS)
    rows = [
        (worker.name, name, value, trace_line(worker.name, name, value) if viewing.stages.traced(value) else None)
        for worker in workers
        for name in viewing.frame.definitions_by_name
        if (value := worker.values.get(name))
    ]
    return viewing.render("trace.html", {"page": page, "rows": rows, "lines": [row[3] for row in rows if row[3]]})
