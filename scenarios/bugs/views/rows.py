"""The rows of the triage list, and the cache of their HTML.

Drawing the rows is a quarter of a list's time, and after a key most of them are just as they were.
`tests/benchmarks/list_shortcuts.py` measures what the cache saves.
"""

from collections.abc import Collection
from dataclasses import dataclass, field
from functools import lru_cache
from operator import attrgetter

from django.db.models import prefetch_related_objects
from django.template.loader import render_to_string
from django.utils.safestring import SafeString

from scenarios.bugs import risk
from scenarios.bugs.models import Bug
from scenarios.bugs.search.groups import Group
from scenarios.bugs.search.query import Term, unparse
from scenarios.bugs.search.results import RISK, Marked, Search
from scenarios.bugs.views.facets import address_of
from scenarios.core.models.quick import fields_of

_columns_of = attrgetter(*(each.attname for each in fields_of(Bug)))


@dataclass(frozen=True)
class BugRow:
    """All that `bugs/_row.html` is given. Equal rows have the same HTML, so a cached row cannot go stale."""

    bug: Bug = field(compare=False)
    # Django compares bugs by primary key alone, so their columns are compared in their place.
    columns: tuple[object, ...]
    title: Marked
    snippet: Marked
    risk_reasons: tuple[str, ...]
    can_edit: bool
    is_ticked: bool


@lru_cache(maxsize=2048)
def draw_row(row: BugRow) -> SafeString:
    return render_to_string("bugs/_row.html", vars(row))


@dataclass
class GroupRow:
    """Several reports of one kind."""

    group: Group
    title: Marked
    is_ticked: bool
    # The address that lists them one by one.
    members: str


def dom_id(group: Group, search: Search) -> str:
    """Name a row. A kind keeps its name, and so the cursor, whichever of its reports are left."""
    return f"row-kind-{group.first.kind}" if search.is_grouped else f"row-{group.first.pk}"


def rows_of(
    search: Search, groups: list[Group], ticked: Collection[int], can_edit: bool
) -> list[tuple[str, Bug, SafeString | None, GroupRow | None]]:
    """Give each row's id and first bug, with the HTML of a single bug or the facts of a group."""
    alone = [group.first for group in groups if len(group.pks) == 1]
    prefetch_related_objects([bug for bug in alone if bug.gitea_issue], "issue_link__issue")
    snippets = search.snippets(alone)
    rows: list[tuple[str, Bug, SafeString | None, GroupRow | None]] = []
    for group in groups:
        bug = group.first
        title, is_ticked = search.mark(bug.whole_title), bug.pk in ticked
        if len(group.pks) > 1:
            members = address_of(unparse([*search.terms, Term.filter("kind", bug.public_id)]), "")
            rows.append((dom_id(group, search), bug, None, GroupRow(group, title, is_ticked, members)))
        else:
            reasons = tuple(risk.reasons(bug)) if search.sort == RISK else ()
            row = BugRow(bug, _columns_of(bug), title, snippets.get(bug.pk, ()), reasons, can_edit, is_ticked)
            rows.append((dom_id(group, search), bug, draw_row(row), None))
    return rows
