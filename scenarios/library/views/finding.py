"""The workers that an address asks for. The grid, the map, the trace and Trim all read it in this way."""

from collections.abc import Iterable
from typing import Any

from django.core.paginator import Page

from scenarios.cluster import Worker
from scenarios.core.views.base import PAGE_SIZE, paginate
from scenarios.library.snapshots import load_workers, load_workers_by_key
from scenarios.library.surveys import Ordering, Selection
from scenarios.library.views.viewing import Viewing
from scenarios.readers.worker_search import read_search


def selection_of(viewing: Viewing) -> Selection:
    query, frame = viewing.request.GET, viewing.frame
    return Selection(
        viewing.version,
        frame,
        search=read_search(query.get("q", ""), frame),
        doubtful="doubtful" in query,
        ordering=Ordering.of(frame, query.get("sort", ""), descending=query.get("dir") == "desc"),
    )


def page_of_workers(
    viewing: Viewing, selection: Selection, size: int = PAGE_SIZE, resources: Iterable[str] | None = None
) -> tuple["Page[Any]", list[Worker]]:
    version = viewing.version
    if selection.is_filtered or selection.ordering.computed:
        # Every worker has to be looked at, so one pass serves both the count and the page.
        page = paginate(viewing.request, selection.keys(), size)
        return page, load_workers_by_key(version, list(page), resources)
    page = paginate(viewing.request, range(version.worker_count), size)
    start = (page.number - 1) * size
    return page, load_workers(version, selection.rows()[start : start + size], resources)


def ticked_names(viewing: Viewing) -> list[str]:
    """List the names of the workers that were ticked in the grid."""
    return list(dict.fromkeys((viewing.request.POST or viewing.request.GET).getlist("worker")))
