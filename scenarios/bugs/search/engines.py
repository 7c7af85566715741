"""The SQL of each engine's full-text index. Words arrive as `words.spaced` gives them: only letters and digits."""

import sqlite3
from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from django.db import connection

from scenarios.bugs.search.words import Phrase
from scenarios.core.models.bulk import BATCH, batches, insert_rows
from scenarios.core.models.quick import fetch

Query = tuple[str, list[str]]
# A row of `bug_text`, less the bug's key.
TextRow = tuple[str, ...]


class IndexedBug(NamedTuple):
    title: str
    keywords: str
    body: str


class Engine(Protocol):
    indexed: str
    listed: str
    listed_texts: str

    def rows_of(self, bugs: Sequence[IndexedBug]) -> Sequence[TextRow]: ...

    def put(self, rows: Sequence[tuple[int, TextRow]]) -> None: ...

    def matching(self, phrases: Sequence[Phrase], any_of: bool) -> Query: ...

    def ranked(self, phrases: Sequence[Phrase], any_of: bool) -> Query: ...


def _joined(conditions: Iterable[str], any_of: bool) -> str:
    operator = " OR " if any_of else " AND "
    return operator.join(conditions)


class _Sqlite:
    indexed = "SELECT rowid FROM bug_text"
    listed = listed_texts = "SELECT value FROM json_each(%s)"

    def rows_of(self, bugs: Sequence[IndexedBug]) -> Sequence[TextRow]:
        return bugs

    def put(self, rows: Sequence[tuple[int, TextRow]]) -> None:
        # Each statement adds a segment to the index, which must later be merged, so fewer statements are less work.
        with connection.cursor() as cursor:
            at_once = min(BATCH, connection.connection.getlimit(sqlite3.SQLITE_LIMIT_VARIABLE_NUMBER) // 4)
            for start in range(0, len(rows), at_once):
                some: list[tuple[int | str, ...]] = [(pk, *row) for pk, row in rows[start : start + at_once]]
                values = ", ".join(["(%s, %s, %s, %s)"] * len(some))
                sql = f"INSERT OR REPLACE INTO bug_text (rowid, title, keywords, body) VALUES {values}"
                cursor.execute(sql, list(chain.from_iterable(some)))

    def matching(self, phrases: Sequence[Phrase], any_of: bool) -> Query:
        terms = []
        for phrase in phrases:
            term = " + ".join(f'"{word}"' for word in phrase.words)
            terms.append(f"{term}*" if phrase.prefix else term)
        return "SELECT rowid FROM bug_text WHERE bug_text MATCH %s", [_joined(terms, any_of)]

    def ranked(self, phrases: Sequence[Phrase], any_of: bool) -> Query:
        sql, parameters = self.matching(phrases, any_of)
        # The numbers weigh a word in the title, in the keywords and in the body.
        return f"{sql} ORDER BY bm25(bug_text, 10, 4, 1), rowid DESC", parameters


class _Postgres:
    """The text index on PostgreSQL.

    A tsvector keeps 255 places of a word, and none past the 16,383rd word, so it cannot be trusted with phrases. It
    finds the bugs that have a phrase's words, and the text that is stored beside it says if they stand together.
    """

    indexed = "SELECT id FROM bug_text"
    listed = "SELECT unnest(translate(%s, '[]', '{}')::bigint[])"
    listed_texts = "SELECT json_array_elements_text(%s::json)"
    # With their places, so many bytes of words stay below the 1 MB that a tsvector holds.
    _MOST_BYTES = 400_000
    # It takes a line for each bug, with a bar between its parts.
    _VECTORS = """
        SELECT (setweight(to_tsvector('simple', split_part(line, '|', 1)), 'A')
            || setweight(to_tsvector('simple', split_part(line, '|', 2)), 'B')
            || to_tsvector('simple', split_part(line, '|', 3)))::text
        FROM unnest(string_to_array(%s, chr(10))) WITH ORDINALITY AS lines (line, number) ORDER BY number
    """

    def rows_of(self, bugs: Sequence[IndexedBug]) -> Sequence[TextRow]:
        rows: list[TextRow] = []
        for some in batches(bugs):
            parts = [[" ".join(text.split()) for text in bug] for bug in some]
            lines = "\n".join("|".join(self._lexemes(self._fitted(words)) for words in own) for own in parts)
            for (vector,), own in zip(fetch(self._VECTORS, [lines]), parts, strict=True):
                # Each word has a space on either side, and no phrase reaches from one part into the next.
                rows.append((vector, "|".join(f" {words} " for words in own)))
        return rows

    def put(self, rows: Sequence[tuple[int, TextRow]]) -> None:
        with connection.cursor() as cursor:
            cursor.execute("DELETE FROM bug_text WHERE id = ANY(%s)", [[pk for pk, _ in rows]])
        insert_rows("bug_text", ("id", "words", "in_order"), [(pk, *row) for pk, row in rows])

    def matching(self, phrases: Sequence[Phrase], any_of: bool) -> Query:
        conditions, parameters = [], []
        for phrase in phrases:
            condition = "words @@ to_tsquery('simple', %s)"
            parameters.append(self._all_words(phrase))
            if len(phrase.words) > 1:
                condition += " AND strpos(in_order, %s) > 0"
                text = " ".join(phrase.words)
                parameters.append(f" {text}" if phrase.prefix else f" {text} ")
            conditions.append(f"({condition})")
        return f"SELECT id FROM bug_text WHERE {_joined(conditions, any_of)}", parameters

    def ranked(self, phrases: Sequence[Phrase], any_of: bool) -> Query:
        sql, parameters = self.matching(phrases, any_of)
        operator = " | " if any_of else " & "
        query = operator.join(map(self._all_words, phrases))
        return f"{sql} ORDER BY ts_rank(words, to_tsquery('simple', %s)) DESC, id DESC", [*parameters, query]

    def _all_words(self, phrase: Phrase) -> str:
        query = " & ".join(f"'{self._lexemes(word)}'" for word in phrase.words)
        return f"{query}:*" if phrase.prefix else query

    def _fitted(self, words: str) -> str:
        """Make a long text fit into a tsvector, by keeping each of its words once."""
        if len(words.encode()) <= self._MOST_BYTES:
            return words
        distinct = f"{' '.join(dict.fromkeys(words.split()))} ".encode()
        return distinct[: self._MOST_BYTES].rpartition(b" ")[0].decode()

    def _lexemes(self, words: str) -> str:
        """Put a letter before each word, since PostgreSQL would split the commit `1e5abc` into two."""
        return words and "w" + words.replace(" ", " w")


ENGINES: dict[str, Engine] = {"sqlite": _Sqlite(), "postgresql": _Postgres()}
