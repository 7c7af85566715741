"""Look-ups that ignore case in every alphabet: `title__contains_anycase` and `component__anycase`.

Django's `icontains` and `iexact` know only ASCII on SQLite, and on PostgreSQL only what the database's locale knows.
These spell out each letter's cases in a pattern, so `émile` becomes `[Éé][Mm][Ii][Ll][Ee]`.
"""

import re
from collections.abc import Callable
from typing import Any

from django.db.backends.base.base import BaseDatabaseWrapper
from django.db.models import CharField, Lookup, TextField
from django.db.models.lookups import IContains, IExact
from django.db.models.sql.compiler import SQLCompiler

# Both engines refuse a pattern that is very long.
_LONGEST = 1000


def _cases(character: str) -> str:
    upper = character.upper()
    forms = {character, upper, character.lower(), upper.lower()}
    if upper == "Σ":
        forms.add("ς")  # The same letter, at the end of a word.
    return "".join(sorted(form for form in forms if len(form) == 1))


def _pattern(text: str, escape: Callable[[str], str]) -> str:
    parts = []
    for character in text[:_LONGEST]:
        cases = _cases(character)
        parts.append(f"[{cases}]" if len(cases) > 1 else escape(character))
    return "".join(parts)


def _escape_glob(character: str) -> str:
    return f"[{character}]" if character in "*?[" else character


class _AnyCase(Lookup):  # type: ignore[type-arg]
    lookup_name = "anycase"
    for_ascii: Any = IExact
    glob = "{}"
    regex = "^{}$"

    def as_sql(self, compiler: SQLCompiler, connection: BaseDatabaseWrapper) -> Any:
        if self.rhs.isascii():  # The engine's own way is right for it, and quicker.
            return compiler.compile(self.for_ascii(self.lhs, self.rhs[:_LONGEST]))
        column, parameters = self.process_lhs(compiler, connection)
        if connection.vendor == "sqlite":
            return f"{column} GLOB %s", [*parameters, self.glob.format(_pattern(self.rhs, _escape_glob))]
        return f"{column} ~ %s", [*parameters, self.regex.format(_pattern(self.rhs, re.escape))]


class _ContainsAnyCase(_AnyCase):
    lookup_name = "contains_anycase"
    for_ascii = IContains
    glob = "*{}*"
    regex = "{}"


for _field in (CharField, TextField):
    _field.register_lookup(_AnyCase)
    _field.register_lookup(_ContainsAnyCase)
