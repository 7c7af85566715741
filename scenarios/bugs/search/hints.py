"""What to say of a filter that is well formed, but whose value no bug has."""

from collections.abc import Iterable

from scenarios.bugs.models import Bug, BugTerm
from scenarios.bugs.search.filters import condition_for
from scenarios.bugs.search.query import Term
from scenarios.records.fields import SEVERITIES, STATUSES, UNKNOWN, coerce
from scenarios.text import quoted, suggest

# No bug need have one of these for it to be no slip.
_OUR_WORDS = {"status": (*STATUSES, UNKNOWN), "severity": (*SEVERITIES, UNKNOWN)}
_LACKS = {
    "status": "no bug has the status",
    "severity": "no bug has the severity",
    "component": "no bug has the component",
    "assignee": "no bug is assigned to",
    "tag": "no bug has the tag",
    "file": "no bug names a file with",
    "related": "no bug is related to",
    "id": "there is no bug",
    "kind": "there is no bug",
}


def unused_values(terms: Iterable[Term], found_nothing: bool) -> list[str]:
    """Hint at each filter whose value no bug has.

    A status or severity is always checked. Other values cost a query each, so they are checked only when the list is
    empty.
    """
    hints = []
    for term in terms:
        if term.key not in _LACKS or not (found_nothing or term.key in _OUR_WORDS):
            continue
        for value in term.values:
            if not term.means_me(value) and _is_unused(term, value):
                mend = suggest(value.lstrip("#@"), _in_use(term.key))
                hints.append(f"{_LACKS[term.key]} {quoted(value)}{mend}")
    return hints


def _is_unused(term: Term, value: str) -> bool:
    if term.key in _OUR_WORDS and (coerce(term.key, value) or UNKNOWN) in _OUR_WORDS[term.key]:
        return False
    return not Bug.objects.filter(condition_for(term.key, value, term.quoted)).exists()


def _in_use(key: str) -> list[str]:
    if key == "tag":
        return list(BugTerm.objects.filter(kind=key).values_list("value", flat=True).distinct())
    if key in ("status", "severity", "component", "assignee"):
        used = Bug.objects.exclude(**{key: ""}).order_by(key).values_list(key, flat=True).distinct()
        return [*_OUR_WORDS.get(key, ()), *used]
    return []
