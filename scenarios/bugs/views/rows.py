"""The rows of the triage list, and the cache of their HTML.

Drawing the rows is a quarter of a list's time, and after a key most of them are just as they were.
`tests/benchmarks/list_shortcuts.py` measures what the cache saves.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter
from typing import Any

from django.db.models import prefetch_related_objects
from django.template import Engine, RequestContext
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from scenarios.bugs import risk
from scenarios.bugs.models import Bug
from scenarios.bugs.search.groups import Group
from scenarios.bugs.search.query import Term, unparse
from scenarios.bugs.search.results import RISK, Marked, Search
from scenarios.bugs.views.facets import address_of
from scenarios.core.models.quick import fields_of
from scenarios.core.views.base import Request

_columns_of = attrgetter(*(each.attname for each in fields_of(Bug)))


@dataclass(frozen=True)
class BugRow:
    """All that `bugs/_row.html` is given. Equal rows have the same HTML, so a cached row cannot go stale."""

    dom_id: str
    bug: Bug = field(compare=False)
    # Django compares bugs by primary key alone, so their columns are compared in their place.
    columns: tuple[object, ...]
    title: Marked
    snippet: Marked
    risk_reasons: tuple[str, ...]
    issue_chip: str
    can_edit: bool
    is_ticked: bool


@lru_cache(maxsize=2048)
def draw_row(row: BugRow) -> SafeString:
    return render_to_string("bugs/_row.html", vars(row))


def dom_id(group: Group, search: Search) -> str:
    """Name a row. A kind keeps its name, and so the cursor, whichever of its reports are left."""
    return f"row-kind-{group.first.kind}" if search.is_grouped else f"row-{group.first.pk}"


def draw_rows(request: Request, search: Search, groups: list[Group], ticked: Collection[int]) -> SafeString:
    """Draw a page's rows. Those of groups, and the chips of Gitea issues, change too easily to be cached."""
    alone = [group.first for group in groups if len(group.pks) == 1]
    chips, snippets = _issue_chips(request, alone), search.snippets(alone)
    can_edit = getattr(request.user, "can_edit", False)
    rows = []
    for group in groups:
        bug = group.first
        shared: dict[str, Any] = {
            "dom_id": dom_id(group, search),
            "bug": bug,
            "title": search.mark(bug.whole_title),
            "risk_reasons": tuple(risk.reasons(bug)) if search.sort == RISK else (),
            "can_edit": can_edit,
            "is_ticked": bug.pk in ticked,
        }
        if len(group.pks) > 1:
            members = address_of(unparse([*search.terms, Term.filter("kind", bug.public_id)]), "")
            rows.append(render_to_string("bugs/_group.html", {"group": group, "members": members, **shared}))
        else:
            snippet, chip = snippets.get(bug.pk, ()), chips.get(bug.pk, "")
            rows.append(draw_row(BugRow(columns=_columns_of(bug), snippet=snippet, issue_chip=chip, **shared)))
    return SafeString("".join(rows))


def _issue_chips(request: Request, bugs: list[Bug]) -> dict[int, SafeString]:
    linked = [bug for bug in bugs if bug.gitea_issue]
    if not linked:
        return {}
    prefetch_related_objects(linked, "issue_link__issue")
    # They share one context, so that the state of the sync is read once.
    template, context = Engine.get_default().get_template("gitea/_chip.html"), RequestContext(request)
    chips = {}
    with context.bind_template(template):
        for bug in linked:
            with context.push(bug=bug):
                chips[bug.pk] = template.render(context)
    return chips
