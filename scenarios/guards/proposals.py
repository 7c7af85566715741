"""Tests that a bug's own record names, and that a stored result has too. Only a person makes them its guards."""

from collections.abc import Iterable, Mapping, Sequence
from typing import NamedTuple

from django.db import transaction
from django.db.models import Q

from scenarios.bugs.editing import checked
from scenarios.bugs.models import Bug, BugEvent, BugRecord
from scenarios.bugs.store import drafts_of, store
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import batches
from scenarios.guards.fitting import fitting_tests, term_of
from scenarios.guards.models import UnitTest
from scenarios.records.fields import Values, coerce
from scenarios.records.mentions import Mention, mentions_in


class Proposal(NamedTuple):
    """A test that is proposed as a bug's guard. One with a `doubt` is shown with it, and is accepted only by itself."""

    mention: Mention
    doubt: str


def proposals_for(bug: Bug, values: Values) -> list[Proposal]:
    return _proposals({bug: values}).get(bug, [])


def all_proposals() -> dict[Bug, list[Proposal]]:
    """List the proposals of all bugs, the newest bug first.

    A duplicate needs no guard of its own, and neither does a bug that will not be fixed.
    """
    if not UnitTest.objects.exists():
        return {}
    records = BugRecord.objects.exclude(bug__status__in=("duplicate", "wontfix")).select_related("bug")
    return _proposals({record.bug: dict(record.fields) for record in records.order_by("-bug__sort_key")})


def _proposals(records: Mapping[Bug, Values]) -> dict[Bug, list[Proposal]]:
    mentions = {bug: mentions_in(bug.public_id, values) for bug, values in records.items()}
    names = {mention.name for own in mentions.values() for mention in own}
    if not names:
        return {}
    names.update(name for values in records.values() for name in values.get("tests", ()))
    fitting = fitting_tests(names)

    news = {bug: _not_covered(mentions[bug], values.get("tests", ()), fitting) for bug, values in records.items()}
    news = {bug: own for bug, own in news.items() if own}
    former = _former_tests([bug.pk for bug in news])
    return {bug: [Proposal(each, _doubt(each, bug, former)) for each in own] for bug, own in news.items()}


def _not_covered(mentions: Sequence[Mention], guards: Iterable[str], fitting: dict[str, list[int]]) -> list[Mention]:
    """Keep the mentions that fit a test which none of the bug's guards fits. A whole program is only a last resort."""
    covered = {test for name in guards for test in fitting[name]}
    if covered or any(fitting[each.name] for each in mentions if not (each.is_program or each.other_bug)):
        mentions = [each for each in mentions if not each.is_program]
    return [mention for mention in mentions if not covered.issuperset(fitting[mention.name])]


def _former_tests(bugs: Sequence[int]) -> set[tuple[int, str]]:
    """Collect (bug, term) for each test that a bug had before some change of its `tests`."""
    former = set()
    for batch in batches(bugs):
        changes = BugEvent.objects.filter(~Q(old=""), bug__in=batch, field="tests")
        for bug, old in changes.values_list("bug", "old"):
            former |= {(bug, term_of(name)) for name in coerce("tests", old)}
    return former


def _doubt(mention: Mention, bug: Bug, former: set[tuple[int, str]]) -> str:
    if (bug.pk, term_of(mention.name)) in former:
        return "It was a guard of this bug, and was taken off."
    if mention.other_bug:
        return f"It may be {mention.other_bug}'s, which is named beside it."
    return ""


def sure_names(proposals: Mapping[Bug, Sequence[Proposal]]) -> dict[int, list[str]]:
    """List, by bug, what "accept all" stands for."""
    names = {bug.pk: [each.mention.name for each in own if not each.doubt] for bug, own in proposals.items()}
    return {bug: own for bug, own in names.items() if own}


@transaction.atomic
def add_tests(names: Mapping[int, Sequence[str]], actor: Actor) -> int:
    """Add tests to whatever `tests` each bug has by now, and return how many were not there yet."""
    added = 0
    for batch in batches(sorted(names)):
        drafts = drafts_of(Bug.objects.filter(pk__in=batch))
        for draft in drafts:
            had = draft.values.get("tests", [])
            known = set(map(term_of, had))
            new = {term_of(name): name for name in coerce("tests", names[draft.bug.pk]) if term_of(name) not in known}
            draft.apply(checked({"tests": [*had, *new.values()]}, draft.values), actor)
            added += len(new)
        store(drafts)
    return added
