"""The full-text index: FTS5 on SQLite, a tsvector on PostgreSQL. It can always be rebuilt from the records."""

import json
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from django.db import connection
from django.db.models.expressions import RawSQL

from scenarios.records.fields import EXTRA, SECTION, Values, as_text
from scenarios.search.words import Phrase, spaced

# A tsvector holds 1 MB at most.
INDEXED_CHARACTERS = 200_000
_KEYWORDS = ("tags", "files", "component", "assignee")


@dataclass(frozen=True)
class _Dialect:
    put: str
    match: str
    ranked: str
    listed: str
    quote: str
    follows: str
    prefix: str
    both: str
    either: str

    def expression(self, phrases: Iterable[Phrase], any_of: bool) -> str:
        return (self.either if any_of else self.both).join(
            self.follows.join(f"{self.quote}{word}{self.quote}" for word in phrase.words) + self.prefix * phrase.prefix
            for phrase in phrases
        )


_DIALECTS = {
    "sqlite": _Dialect(
        put="INSERT OR REPLACE INTO bug_text (rowid, title, keywords, body) VALUES (%s, %s, %s, %s)",
        match="SELECT rowid FROM bug_text WHERE bug_text MATCH %s",
        ranked="SELECT rowid FROM bug_text WHERE bug_text MATCH %s ORDER BY bm25(bug_text, 10, 4, 1), rowid DESC",
        listed="SELECT value FROM json_each(%s)",
        quote='"',
        follows=" + ",
        prefix="*",
        both=" AND ",
        either=" OR ",
    ),
    "postgresql": _Dialect(
        put="INSERT INTO bug_text VALUES (%s, setweight(to_tsvector('simple', %s), 'A')"
        " || setweight(to_tsvector('simple', %s), 'B') || to_tsvector('simple', %s))"
        " ON CONFLICT (id) DO UPDATE SET words = excluded.words",
        match="SELECT id FROM bug_text WHERE words @@ to_tsquery('simple', %s)",
        ranked="SELECT id FROM bug_text, to_tsquery('simple', %s) query WHERE words @@ query"
        " ORDER BY ts_rank(words, query) DESC, id DESC",
        listed="SELECT unnest(translate(%s, '[]', '{}')::bigint[])",
        quote="'",
        follows=" <-> ",
        prefix=":*",
        both=" & ",
        either=" | ",
    ),
}


def _dialect() -> _Dialect:
    return _DIALECTS[connection.vendor]


def prose_of(values: Values) -> str:
    return "\n".join(
        value for name, value in values.items() if name.startswith((SECTION, EXTRA)) or name == "status_note"
    )


def put(bugs: Iterable[tuple[int, str, Values]]) -> None:
    """Index each (primary key, public id, values), replacing what was there."""
    rows = [
        (
            pk,
            spaced(f"{public_id} {values.get('title', '')}"[:2000]),
            spaced(" ".join(as_text(name, values.get(name)) for name in _KEYWORDS)[:10_000]),
            spaced(prose_of(values)[:INDEXED_CHARACTERS])[: INDEXED_CHARACTERS * 2],
        )
        for pk, public_id, values in bugs
    ]
    with connection.cursor() as cursor:
        cursor.executemany(_dialect().put, rows)


def clear() -> None:
    with connection.cursor() as cursor:
        cursor.execute("DELETE FROM bug_text")


def ranked(phrases: Sequence[Phrase], any_of: bool = False, limit: int | None = None) -> list[int]:
    """Primary keys, best match first."""
    dialect = _dialect()
    with connection.cursor() as cursor:
        cursor.execute(dialect.ranked + (f" LIMIT {limit:d}" if limit else ""), [dialect.expression(phrases, any_of)])
        return [pk for (pk,) in cursor.fetchall()]


def matching(phrases: Sequence[Phrase], any_of: bool = False) -> RawSQL:
    """A subquery for `pk__in`."""
    dialect = _dialect()
    return RawSQL(dialect.match, [dialect.expression(phrases, any_of)])


def listed(pks: Sequence[int]) -> RawSQL:
    """A subquery for `pk__in` that takes any number of keys as one parameter."""
    return RawSQL(_dialect().listed, [json.dumps(pks)])
