"""The words in a record's Fix and Verification that may be the names of unit tests."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from scenarios.records import ids
from scenarios.records.fields import SECTION, Values

HEADINGS = ("Fix", "Verification")
_CONTEXT = 60
_CLAUSE_END = re.compile(r"[.;!?](?=\s)|\s--\s|\s[—–]\s|\n\s*\n|\n(?=\s*(?:[-*+]|\d+\.)\s)")
_WORD = re.compile(r"\w+(?:(?:::?|[./-])\w+)*(?:\[[^\]\s]{1,200}\])?")
# A plain word, such as `queue`, is prose even where a test happens to be called so.
_IDENTIFIER = re.compile(r"\w_\w|[a-z][A-Z]|\w(?:::?|\.)[A-Za-z]|^test-")
_SOURCE_FILE = re.compile(r"\.(?:c|cc|cpp|h|py|go|sh)(?::[\d-]+)?$")
_TEST_FILE = re.compile(r"(?:.*/)?(test[_-][\w-]+|[\w-]+[_-]tests?)\.\w+(?::[\d-]+)?", re.IGNORECASE)
_BUG = re.compile(r"\bbug-\d+\b", re.IGNORECASE)


class Mention(NamedTuple):
    """A test's name in a record's prose.

    `before` and `after` are the words around it in its clause, and `other_bug` is one that they name. One that
    `is_program` was written as a source file, and is named after that.
    """

    name: str
    heading: str
    before: str
    after: str
    other_bug: str
    is_program: bool = False


def mentions_in(public_id: str, values: Values) -> list[Mention]:
    """List the tests that a record's prose names, each once: where it first stands with no other bug beside it, or else
    where it first stands.
    """
    found: dict[str, Mention] = {}
    for heading in HEADINGS:
        for clause in _CLAUSE_END.split(values.get(SECTION + heading, "")):
            for mention in _in_clause(" ".join(clause.split()), heading, public_id):
                known = found.setdefault(mention.name.casefold(), mention)
                if known.other_bug and not mention.other_bug:
                    found[mention.name.casefold()] = mention
    return list(found.values())


def _in_clause(clause: str, heading: str, public_id: str) -> Iterator[Mention]:
    for word in _WORD.finditer(clause):
        start, end = word.span()
        is_quoted = clause[start - 1 : start] == "`" == clause[end : end + 1]
        name, is_file = word[0], bool(_SOURCE_FILE.search(word[0]))
        if is_file and (test_file := _TEST_FILE.fullmatch(name)):
            name = test_file[1]
        elif is_file or not (is_quoted or _IDENTIFIER.search(name)):
            continue
        before, after = clause[max(start - _CONTEXT, 0) : start], clause[end : end + _CONTEXT]
        if start > _CONTEXT:
            before = "…" + before.partition(" ")[2]
        if end + _CONTEXT < len(clause):
            after = after.rpartition(" ")[0] + "…"
        others = [bug for bug in _BUG.findall(f"{before} {after}") if ids.key_of(bug) != ids.key_of(public_id)]
        yield Mention(name, heading, before, after, next(iter(others), ""), is_file)
