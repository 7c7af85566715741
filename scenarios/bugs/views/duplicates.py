"""The question "a duplicate of what?", and what a bug's page says of its original and its duplicates."""

from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse
from django.utils import timezone

from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search import index, originals, reads
from scenarios.bugs.search.query import Term
from scenarios.bugs.search.results import Search
from scenarios.bugs.views.bulk import selected
from scenarios.core.views.access import editor_view
from scenarios.core.views.base import Request, render_page
from scenarios.errors import InputError
from scenarios.text import storable

# Enough of a long selection to find its likely originals by.
_COMPARED = 200
_LISTED = 8


@editor_view
def choose_original(request: Request) -> HttpResponse:
    """Ask "a duplicate of what?". It stores nothing; a POST carries a selection too long for an address."""
    form = request.POST or request.GET
    pks = selected(form)
    if form.get("all"):
        pks = Search(request.GET.get("q", ""), me=request.user.get_username()).pks()
    bugs = reads.bugs_by_pk(pks[:_COMPARED])
    if not bugs:
        raise InputError("select some bugs first")

    wanted = storable(form.get("find", "")).strip()
    selection = Bug.objects.filter(pk__in=index.listed(pks))
    # The first answer has the key 1, so whether it is offered must not depend on what there is to merge.
    offers_merge = not wanted and (len(pks) > 1 or bool(request.GET.get("group")))
    merges = originals.merges_of(pks) if offers_merge else {}
    if not wanted:
        found = originals.likely_for(bugs)
    elif len(pks) == 1:
        found = originals.found_by(wanted, except_for=pks)
    else:
        found = originals.found_by(wanted, except_for=())
    # Someone who came from a bug's page sees that bug afterwards.
    list_query = request.GET.urlencode()
    if request.method != "POST":
        list_query = urlencode({"q": str(Term.filter("id", bugs[0].public_id))})
    context = {
        "first": bugs[0],
        "count": len(pks),
        "choices": [(likely, likely.bug.pk in pks) for likely in found],
        "find": wanted,
        "offers_merge": offers_merge,
        "merged": len(merges),
        "merged_into": len(set(merges.values())),
        "can_take_back": selection.exclude(duplicate_of="").exists(),
        "list_query": list_query,
        "carried": [(name, value) for name in ("bug", "all", "shown") for value in form.getlist(name)],
        "as_of": form.get("as_of") or timezone.now().isoformat(),
    }
    return render_page(request, "bugs/originals.html", context, partial="choices")


def family_of(bug: Bug) -> dict[str, Any]:
    """Fetch a bug's original and duplicates for its page. A bug that has neither costs no query."""
    family: dict[str, Any] = {}
    if bug.duplicate_of:
        family["link"] = Duplicate.objects.select_related("named", "original").filter(bug=bug).first()
    if bug.duplicate_count:
        duplicates = Bug.objects.filter(duplicate_link__original=bug).order_by("-last_seen", "-sort_key")
        family["duplicates"] = list(duplicates[:_LISTED])
    return family
