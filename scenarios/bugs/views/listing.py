"""The triage list, and the bulk edits made from it."""

from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Page
from django.http import HttpResponse, QueryDict
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from scenarios.bugs import bulk as bug_bulk
from scenarios.bugs.models import Bug
from scenarios.bugs.saved_searches import NameTakenError, forget_search, save_search
from scenarios.bugs.search import reads
from scenarios.bugs.search.groups import Group, groups_of, kinds_of
from scenarios.bugs.search.query import Term, unparse
from scenarios.bugs.search.queues import CORRECTIONS, QUEUES, Queue
from scenarios.bugs.search.results import LARGEST, SORTS, Search
from scenarios.bugs.views import bulk
from scenarios.bugs.views.duplicates import choose_original
from scenarios.bugs.views.facets import Links, address_of, suffix_for
from scenarios.bugs.views.rows import dom_id, draw_rows
from scenarios.core.views.access import member_view, reader_view
from scenarios.core.views.base import Request, paginate, render_page, user_of
from scenarios.core.views.errors import status_of
from scenarios.errors import InputError, UserError

ROWS = 20


def search_of(request: Request) -> Search:
    asked = request.GET
    return Search(asked.get("q", ""), asked.get("sort", ""), bool(asked.get("group")), me=request.user.get_username())


@reader_view
@cache_control(no_store=True)  # or Back shows the list as it was
def bug_list(request: Request) -> HttpResponse:
    context: dict[str, Any] = {}
    ticked = []
    status = 200
    if request.method == "POST":
        if not request.htmx and bulk.needs_an_original(request.POST):
            return choose_original(request)
        try:
            context = bulk.change(request, search_of(request))
        except UserError as error:
            context = {"error": error.sentence, "typed": request.POST}
            ticked, status = bulk.ticked(request), status_of(error)
        if "question" in context:
            ticked, status = bulk.ticked(request), 409
    context["as_of"] = timezone.now().isoformat()
    search = search_of(request)
    facets = search.facets()
    page, groups = _page_of(request, search, facets.total)
    rows = draw_rows(request, search, groups, set(ticked))
    if "undone" in context:
        restored = (group for group in groups if context["result"].bugs.keys() & group.pks)
        context["restored"] = next((dom_id(group, search) for group in restored), "")

    # The order that was asked for, as opposed to the default, is kept by every link.
    sort = ""
    if request.GET.get("sort") == search.sort:
        sort = search.sort
    links = Links(search.terms, suffix_for(sort, search.is_grouped))
    queue = _queue_of(search)
    context |= _other_lists(request, search, sort) | {
        "queue": queue,
        "lists_conflicts": _has_conflicts(search, queue),
        "search": search,
        "hints": search.all_hints(facets.total),
        "total": facets.total,
        "page": page,
        "rows": rows,
        "filters": links.removals(),
        "facets": links.facets(facets),
        "actions": bug_bulk.ACTIONS,
        "is_empty": not rows and not Bug.objects.exists(),
    }
    return render_page(request, "bugs/list.html", context, partial="results", status=status)


def _queue_of(search: Search) -> Queue | None:
    """Find the queue that a search shows, perhaps only its legacy bugs or those of one file."""
    query = unparse([term for term in search.terms if term.key not in ("legacy", "file")])
    return next((queue for queue in QUEUES if queue.query == query), None)


def _has_conflicts(search: Search, queue: Queue | None) -> bool:
    """Tell whether the list should lead on to the page that settles conflicts."""
    asks = queue == CORRECTIONS or Term("has", "conflict") in search.terms
    return asks and search.bugs.filter(conflicts__isnull=False).exists()


def _page_of(request: Request, search: Search, total: int) -> tuple["Page[Any]", list[Group]]:
    """Fetch the page that was asked for. In a plain list, each bug is a group of one."""
    if search.is_grouped:
        kinds = paginate(request, kinds_of(search), ROWS)
        return kinds, groups_of(search, list(kinds))
    page = paginate(request, range(total), ROWS)
    bugs = search.page((page.number - 1) * ROWS, page.number * ROWS)
    return page, [Group([bug.pk], bug) for bug in bugs]


def _other_lists(request: Request, search: Search, sort: str) -> dict[str, Any]:
    """Make the links to the same search in another form, and to the queues and saved searches."""
    query = request.GET.get("q", "")
    grouping = suffix_for("", search.is_grouped)
    here = address_of(" ".join(query.split()), suffix_for(sort, search.is_grouped))
    saved = [
        (each.name, address_of(" ".join(each.query.split()), suffix_for(each.sort, each.is_grouped)))
        for each in reads.searches_of(request.user.pk)
    ]
    regrouped_sort = sort
    if sort == LARGEST:
        regrouped_sort = ""  # Only kinds have a size.
    return {
        "query": query,
        "sort": sort,
        "here": here,
        "grouping": grouping,
        "regrouped": address_of(query, suffix_for(regrouped_sort, not search.is_grouped)),
        "sort_label": SORTS[search.sort][0],
        "sorts": [(SORTS[name][0], address_of(query, suffix_for(name, search.is_grouped))) for name in search.sorts],
        "queues": [(queue, address_of(queue.query, suffix_for(queue.sort, search.is_grouped))) for queue in QUEUES],
        "saved": saved,
        "can_save": here != address_of("", "") and all(href != here for _, href in saved),
        "taken_name": request.GET.get("taken", ""),
        "forgotten": QueryDict(request.GET.get("forgotten", "")),
    }


@member_view
@require_POST
def saved_searches(request: Request) -> HttpResponse:
    form, owner = request.POST, user_of(request)
    query, sort, is_grouped = form.get("q", ""), form.get("sort", ""), bool(form.get("group"))
    back = reverse("bug-list") + address_of(query, suffix_for(sort, is_grouped))
    if "forget" in form:
        if gone := forget_search(owner, form["forget"]):
            undo = {"name": gone.name, "q": gone.query, "sort": gone.sort, "group": "kind" * gone.is_grouped}
            back += "&" + urlencode({"forgotten": urlencode(undo)})
        return redirect(back)

    name = form.get("name", "")
    try:
        # The question was about one name. If another has been typed since, it is asked again.
        save_search(owner, name, query, sort=sort, is_grouped=is_grouped, may_replace=form.get("replace") == name)
    except NameTakenError:
        back += "&" + urlencode({"taken": name})
    except InputError as error:
        messages.error(request, f"{error.sentence}.")
    return redirect(back)
