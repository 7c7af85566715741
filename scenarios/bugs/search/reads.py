"""The queries of the list and the bug page, as SQL: the ORM takes longer to build one than it takes to run."""

import json
from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from django.db import connection
from django.db.models import Aggregate, Func, QuerySet, TextField, Value
from django.db.models.expressions import RawSQL

from scenarios.bugs.models import Bug, BugEvent, SavedSearch
from scenarios.bugs.search.filters import COLUMNS
from scenarios.core.models.bulk import batches
from scenarios.core.models.quick import columns_of, fetch, instance, select
from scenarios.records.fields import Values

# How many bugs have each combination of the COLUMNS, and how many have each tag.
FacetCounts = tuple[list[tuple[list[str], int]], Counter[str]]
_TAB = " || '\t' || "


def _placeholders(values: Sequence[object]) -> str:
    return ", ".join(["%s"] * len(values)) or "NULL"


def bugs_by_pk(pks: Sequence[int]) -> list[Bug]:
    """Fetch bugs in the order of their keys."""
    found = {}
    for some in batches(pks):
        for bug in select(Bug, f"WHERE id IN ({_placeholders(some)})", some):
            found[bug.pk] = bug
    return [found[pk] for pk in pks if pk in found]


def bugs_by_key(keys: Sequence[str], or_related_to: str = "") -> dict[str, Bug]:
    if not keys and not or_related_to:
        return {}
    sql = (
        f'WHERE id IN (SELECT id FROM scenarios_bug WHERE "key" IN ({_placeholders(keys)})'
        " UNION SELECT bug_id FROM scenarios_bugterm WHERE kind = 'related' AND value = %s)"
    )
    return {bug.key: bug for bug in select(Bug, sql, [*keys, or_related_to])}


def count_facets(listed: RawSQL) -> FacetCounts:
    """Count the facets of the listed bugs. Joining their rows into two texts takes half the time of GROUP BY."""
    join = _joining_function()
    line = _TAB.join(COLUMNS)
    sql = f"SELECT {join}({line}, '\n'), {join}(tag_lines, '') FROM scenarios_bug WHERE id IN ({listed.sql})"
    [(lines, tags)] = fetch(sql, listed.params)
    return _count_lines(lines, tags)


def count_facets_of(bugs: QuerySet[Bug]) -> FacetCounts:
    """Count the facets as `count_facets` does, for bugs that the ORM picks."""
    join = _joining_function()
    line = Func(*COLUMNS, template="%(expressions)s", arg_joiner=_TAB, output_field=TextField())
    joined = bugs.aggregate(
        lines=Aggregate(line, Value("\n"), function=join, output_field=TextField()),
        tags=Aggregate("tag_lines", Value(""), function=join, output_field=TextField()),
    )
    return _count_lines(joined["lines"], joined["tags"])


def _joining_function() -> str:
    if connection.vendor == "postgresql":
        return "string_agg"
    return "group_concat"


def _count_lines(lines: str | None, tags: str | None) -> FacetCounts:
    """Count the facets in two joined texts.

    `lines` has a line of words for each bug, and `tags` one for each tag. Both are None if there is no bug.
    """
    if lines is None or tags is None:
        return [], Counter()
    combinations = [(line.split("\t"), count) for line, count in Counter(lines.split("\n")).items()]
    return combinations, Counter(tags.casefold().split("\n"))


def count_all_facets(most_tags: int) -> FacetCounts:
    """Count the facets of the whole log, which an index and the stored counts of tags hold ready."""
    columns = ", ".join(COLUMNS)
    groups = fetch(f"SELECT {columns}, COUNT(*) FROM scenarios_bug GROUP BY {columns}", [])
    tags = fetch("SELECT tag, bugs FROM scenarios_tagcount ORDER BY bugs DESC, tag LIMIT %s", [most_tags])
    return [(words, count) for *words, count in groups], Counter(dict(tags))


def values_by_pk(pks: Sequence[int]) -> dict[int, Values]:
    rows = fetch(f"SELECT bug_id, fields FROM scenarios_bugrecord WHERE bug_id IN ({_placeholders(pks)})", pks)
    return {pk: dict(json.loads(fields)) for pk, fields in rows}


class BugInFull(NamedTuple):
    """A bug and its values. It `has_results` if anything was ever run, signed off, bisected or proven for it."""

    bug: Bug
    values: Values
    has_scenarios: bool
    has_conflicts: bool
    has_results: bool


def bug_in_full(key: str) -> BugInFull | None:
    """Fetch a bug with all that tells which parts of its page need a query, as of one moment."""
    sql = f"""
        SELECT {columns_of(Bug, "bug")}, record.fields,
            EXISTS (SELECT 1 FROM scenarios_scenariolink WHERE bug_id = bug."key"),
            EXISTS (SELECT 1 FROM scenarios_bugconflict WHERE bug_id = bug.id),
            EXISTS (SELECT 1 FROM scenarios_outcome WHERE bug_id = bug.id)
                OR EXISTS (SELECT 1 FROM scenarios_signoff WHERE bug_id = bug.id)
                OR EXISTS (SELECT 1 FROM scenarios_bisection WHERE bug_id = bug.id)
                OR EXISTS (SELECT 1 FROM scenarios_keptproof WHERE bug_id = bug.id)
        FROM scenarios_bug bug JOIN scenarios_bugrecord record ON record.bug_id = bug.id WHERE bug."key" = %s
    """
    rows = fetch(sql, [key])
    if not rows:
        return None
    *row, pairs, has_scenarios, has_conflicts, has_results = rows[0]
    flags = map(bool, (has_scenarios, has_conflicts, has_results))
    return BugInFull(instance(Bug, row), dict(json.loads(pairs)), *flags)


def latest_events(bug: Bug, count: int) -> list[BugEvent]:
    """Fetch the last events, oldest first. `status_updated` is left out, since a change shows its own date."""
    sql = "WHERE bug_id = %s AND (field <> 'status_updated' OR via = 'import') ORDER BY at DESC, id DESC LIMIT %s"
    return select(BugEvent, sql, [bug.pk, count])[::-1]


def searches_of(owner: object) -> list[SavedSearch]:
    """Fetch the saved searches of the user with this primary key."""
    return select(SavedSearch, "WHERE owner_id = %s ORDER BY name", [owner])
