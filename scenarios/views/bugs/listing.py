"""The triage list, and the bulk edits made from it."""

from typing import Any
from urllib.parse import urlencode

from django.db.models import prefetch_related_objects
from django.http import HttpResponse
from django.shortcuts import redirect
from django.urls import reverse
from django.utils import timezone
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_POST

from scenarios.errors import UserError
from scenarios.models.bugs import Bug
from scenarios.search import reads
from scenarios.search.query import unparse
from scenarios.search.queues import CONFLICTS, QUEUES
from scenarios.search.results import SORTS, Search
from scenarios.services import bug_bulk
from scenarios.services.saved_searches import forget_search, save_search
from scenarios.views.access import member_view, reader_view
from scenarios.views.base import Request, paginate, render_page, user_of
from scenarios.views.bugs import bulk
from scenarios.views.bugs.facets import Links
from scenarios.views.errors import status_of

ROWS = 20
_QUEUE_LINKS = [(name, query, f"?{urlencode({'q': query})}") for name, query in QUEUES.items()]


def search_of(request: Request) -> Search:
    return Search(request.GET.get("q", ""), request.GET.get("sort", ""))


@reader_view
@cache_control(no_store=True)  # or Back shows the list as it was
def bug_list(request: Request) -> HttpResponse:
    context: dict[str, Any] = {}
    ticked = []
    status = 200
    if request.method == "POST":
        try:
            context = bulk.change(request, search_of(request))
        except UserError as error:
            context = {"error": str(error), "typed": request.POST}
            ticked, status = bulk.ticked(request), status_of(error)
    context["as_of"] = timezone.now().isoformat()
    search = search_of(request)
    facets = search.facets()
    page = paginate(request, range(facets.total), ROWS)
    bugs = search.page((page.number - 1) * ROWS, page.number * ROWS)
    prefetch_related_objects([bug for bug in bugs if bug.gitea_issue], "issue_link__issue")
    snippets = search.snippets(bugs)
    links = Links(search.terms, f"&sort={search.sort}" if request.GET.get("sort") in SORTS else "")
    query, saved = request.GET.get("q", ""), reads.saved_searches(request.user.pk)
    # The home page opens a queue with or without its legacy bugs.
    queue = unparse([term for term in search.terms if term.key != "legacy"])
    if "undone" in context:
        context["restored"] = next((f"row-{bug.pk}" for bug in bugs if bug.pk in context["result"].bugs), "")
    context |= {
        "query": query,
        "queue": queue,
        "lists_conflicts": bugs and queue == CONFLICTS,
        "search": search,
        "page": page,
        "rows": [(bug, search.mark(bug.title), snippets.get(bug.pk, []), bug.pk in ticked) for bug in bugs],
        "filters": links.removals(),
        "facets": links.facets(facets),
        "sorts": {name: label for name, (label, _) in SORTS.items() if name != "best" or search.phrases},
        "actions": bug_bulk.ACTIONS,
        "queues": _QUEUE_LINKS,
        "saved": saved,
        "can_save": query.strip() and all(text.split() != query.split() for _, text in saved),
        "is_empty": not bugs and not Bug.objects.exists(),
    }
    return render_page(request, "bugs/list.html", context, partial="results", status=status)


@member_view
@require_POST
def saved_searches(request: Request) -> HttpResponse:
    query = request.POST.get("q", "")
    if "forget" in request.POST:
        forget_search(user_of(request), request.POST["forget"])
    else:
        save_search(user_of(request), request.POST.get("name", ""), query)
    return redirect(f"{reverse('bug-list')}?{urlencode({'q': query})}")
