"""Which tests the names in a record's `tests` stand for."""

from collections.abc import Collection, Iterable

from scenarios.bugs.models import TERM_LENGTH, BugTerm
from scenarios.core.models.bulk import batches
from scenarios.guards.models import UnitTestName
from scenarios.readers.unit_names import spelling_of


def term_of(name: str) -> str:
    """Spell a test's name as a bug's terms have it."""
    return name.casefold()[:TERM_LENGTH]


def fitting_tests(names: Iterable[str]) -> dict[str, list[int]]:
    """Map each name as given to the keys of the tests that it fits. There are none until a result has named one."""
    terms = {name: spelling_of(name)[:TERM_LENGTH] for name in names}
    found: dict[str, list[int]] = {term: [] for term in terms.values()}
    for batch in batches(list(found)):
        for term, test in UnitTestName.objects.filter(name__in=batch).values_list("name", "test"):
            found[term].append(test)
    return {name: found[term] for name, term in terms.items()}


def guarding_tests(bugs: Collection[int] | None = None) -> dict[int, dict[str, list[int]]]:
    """Map each bug, and then each of its `tests` as a term, to the tests that it fits.

    By default it takes every bug with any.
    """
    terms = BugTerm.objects.filter(kind=BugTerm.Kind.TEST).values_list("bug", "value")
    if bugs is None:
        rows = list(terms)
    else:
        rows = [row for batch in batches(list(bugs)) for row in terms.filter(bug__in=batch)]
    fitting = fitting_tests(term for _, term in rows)
    guards: dict[int, dict[str, list[int]]] = {}
    for bug, term in rows:
        guards.setdefault(bug, {})[term] = fitting[term]
    return guards
