"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. It can always be rebuilt from the records."""

import json
from collections.abc import Collection, Iterable, Sequence

from django.db import connection
from django.db.models.expressions import RawSQL

from scenarios.bugs.search.engines import ENGINES, Engine, IndexedBug, TextRow
from scenarios.bugs.search.words import Phrase, spaced
from scenarios.core.models.quick import fetch
from scenarios.records.fields import EXTRA, SECTION, Values, as_text

_KEYWORDS = ("tags", "files", "component", "assignee", "related", "duplicate_of")


def _engine() -> Engine:
    return ENGINES[connection.vendor]


def prose_of(values: Values) -> str:
    return "\n".join(
        value for name, value in values.items() if name.startswith((SECTION, EXTRA)) or name == "status_note"
    )


def rows_of(bugs: Iterable[tuple[str, Values]]) -> Sequence[TextRow]:
    """Make the index's row for each (public id, values). It is most of the work of indexing, and needs no lock."""
    entries = [
        IndexedBug(
            title=spaced(f"{public_id} {values.get('title', '')}"[:2000]),
            keywords=spaced(" ".join(as_text(name, values.get(name)) for name in _KEYWORDS)[:10_000]),
            body=spaced(prose_of(values)),
        )
        for public_id, values in bugs
    ]
    return _engine().rows_of(entries)


def put(rows: Sequence[tuple[int, TextRow]]) -> None:
    """Store each (primary key, row), replacing what was there."""
    _engine().put(rows)


def clear() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM bug_text")


def ranked(phrases: Sequence[Phrase], any_of: bool = False, limit: int | None = None) -> list[int]:
    """Search the index, and give primary keys, best match first."""
    sql, parameters = _engine().ranked(phrases, any_of)
    if limit:
        sql += f" LIMIT {limit:d}"
    return [pk for (pk,) in fetch(sql, parameters)]


def matching(phrases: Sequence[Phrase], any_of: bool = False) -> RawSQL:
    """Make a subquery for `pk__in`, of the bugs that have these phrases."""
    return RawSQL(*_engine().matching(phrases, any_of))


def indexed() -> RawSQL:
    """Make a subquery for `pk__in`, of every bug in the index."""
    return RawSQL(_engine().indexed, [])


def listed(pks: Sequence[int]) -> RawSQL:
    """Make a subquery for `pk__in` that takes any number of keys as one parameter."""
    return RawSQL(_engine().listed, [json.dumps(pks)])


def listed_texts(texts: Collection[str]) -> RawSQL:
    """Make a subquery like `listed`, for a column of text."""
    return RawSQL(_engine().listed_texts, [json.dumps(list(texts))])
