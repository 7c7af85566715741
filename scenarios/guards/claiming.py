"""Giving a test to a bug, from the page of its result."""

from django.db import transaction

from scenarios.bugs.editing import create_bug
from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor
from scenarios.errors import RefusedError
from scenarios.guards.fitting import fitting_tests, term_of
from scenarios.guards.listing import bugs_guarded_by
from scenarios.guards.models import UnitTest
from scenarios.records.unit_tests import split_tests


def name_for(test: UnitTest) -> str:
    """Choose what a record should call a test: its own name, and its group too where that tells it from other tests."""
    names = [_as_one_item(test.name), _as_one_item(str(test))]
    fitting = fitting_tests(map(term_of, names))
    usable = [name for name in names if test.pk in fitting[term_of(name)]]
    if not usable:
        raise RefusedError("a record cannot hold this test's name; give the test a plainer one")
    return min(usable, key=lambda name: len(fitting[term_of(name)]))


def _as_one_item(name: str) -> str:
    """Drop the commas outside brackets from a name, since in a record they would start another name."""
    return " ".join(split_tests([name]))


@transaction.atomic
def open_bug_for(test: UnitTest, title: str, description: str, severity: str, actor: Actor) -> Bug:
    claimants = bugs_guarded_by({test.pk}).get(test.pk)
    if claimants:
        raise RefusedError(f"this test guards {claimants[0].public_id} already, so no bug was opened")
    sections = {"Description": description}
    return create_bug(actor, title=title, sections=sections, severity=severity, tests=[name_for(test)])
