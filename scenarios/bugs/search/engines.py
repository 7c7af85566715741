"""The SQL of each engine's full-text index. Words arrive as `words.spaced` gives them: only letters and digits."""

from collections.abc import Iterable, Sequence
from itertools import chain
from typing import NamedTuple, Protocol

from django.db import connection

from scenarios.bugs.search.words import Phrase

Query = tuple[str, list[str]]


class IndexedBug(NamedTuple):
    pk: int
    title: str
    keywords: str
    body: str


class Engine(Protocol):
    indexed: str
    listed: str

    def put(self, entries: Sequence[IndexedBug]) -> None: ...

    def matching(self, phrases: Sequence[Phrase], any_of: bool) -> Query: ...

    def ranked(self, phrases: Sequence[Phrase], any_of: bool) -> Query: ...


def _joined(conditions: Iterable[str], any_of: bool) -> str:
    operator = " OR " if any_of else " AND "
    return operator.join(conditions)


class _Sqlite:
    indexed = "SELECT rowid FROM bug_text"
    listed = "SELECT value FROM json_each(%s)"
    # Four parameters each, of the 999 that a statement may have.
    _ENTRIES_AT_ONCE = 200

    def put(self, entries: Sequence[IndexedBug]) -> None:
        with connection.cursor() as cursor:
            for start in range(0, len(entries), self._ENTRIES_AT_ONCE):
                some = entries[start : start + self._ENTRIES_AT_ONCE]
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

    def put(self, entries: Sequence[IndexedBug]) -> None:
        rows: list[tuple[int | str, ...]] = []
        for pk, *texts in entries:
            parts = [text.split() for text in texts]
            # Each word has a space on either side, and no phrase reaches from one part into the next.
            in_order = "|".join(f" {' '.join(words)} " for words in parts)
            rows.append((pk, *(" ".join(self._lexemes(words)) for words in parts), in_order))
        with connection.cursor() as cursor:
            cursor.executemany(
                "INSERT INTO bug_text (id, words, in_order) VALUES (%s, setweight(to_tsvector('simple', %s), 'A')"
                " || setweight(to_tsvector('simple', %s), 'B') || to_tsvector('simple', %s), %s)"
                " ON CONFLICT (id) DO UPDATE SET words = excluded.words, in_order = excluded.in_order",
                rows,
            )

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
        query = " & ".join(f"'{lexeme}'" for lexeme in self._lexemes(phrase.words))
        return f"{query}:*" if phrase.prefix else query

    def _lexemes(self, words: Iterable[str]) -> list[str]:
        """Put a letter before each word, since PostgreSQL would split the commit `1e5abc` into two."""
        return [f"w{word}" for word in words]


ENGINES: dict[str, Engine] = {"sqlite": _Sqlite(), "postgresql": _Postgres()}
