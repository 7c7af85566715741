"""What each key of a query means."""

import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial

from django.db.models import Q
from django.utils import timezone

from scenarios.bugs.models import Bug, BugConflict, BugTerm, Duplicate
from scenarios.bugs.search.names import number_in
from scenarios.errors import InputError
from scenarios.records import ids
from scenarios.records.dates import read_date
from scenarios.records.fields import UNKNOWN, coerce
from scenarios.text import quoted, suggest

# A bug has one value of each, so two filters on one of these mean either.
COLUMNS = ("status", "severity", "component", "assignee", "verification")

_HAS: dict[str, Callable[[], Q]] = {
    "scenario": lambda: _among(scenario_links__isnull=False),
    "test": lambda: Q(pk__in=BugTerm.objects.filter(kind=BugTerm.Kind.TEST).values("bug")),
    "guard": lambda: _HAS["test"]() | _among(scenarios__archived=False),
    "gitea": lambda: Q(gitea_issue__isnull=False),
    "assignee": lambda: ~Q(assignee=""),
    "duplicates": lambda: Q(duplicate_count__gt=0),
    "original": lambda: Q(pk__in=Duplicate.objects.filter(original__isnull=False).values("bug")),
    "conflict": lambda: Q(pk__in=BugConflict.objects.values("bug")),
}
_IS: dict[str, Callable[[], Q]] = {
    "seen-again": lambda: Q(seen_again=True),
    "contradictory": lambda: Q(contradictory=True) | Q(pk__in=Duplicate.objects.filter(is_circular=True).values("bug")),
    "guarded": lambda: _among(guarded__isnull=False),
    "legacy": lambda: Q(legacy=True),
    "open": lambda: Q(status__in=["open", "in-progress"]),
    "closed": lambda: Q(status__in=["fixed", "wontfix", "duplicate"]),
}


def _passes_again() -> Q:
    return Q(verification="regressed") & ~Q(evidence="failing") & _among(regression__mended__isnull=False)


def _is_broken() -> Q:
    is_back = Q(verification="regressed") & ~_passes_again()
    return is_back | (Q(status="fixed") & (Q(evidence="failing") | Q(verification="failed")))


def _awaits_sign_off() -> Q:
    """Match the fixes that a tester can check. A scenario that has yet to run is one that they can run."""
    can_be_checked = _IS["guarded"]() | (Q(evidence="none") & _among(scenarios__archived=False))
    is_unchecked = Q(status="fixed", verification="unverified") & can_be_checked
    seems_fixed = _IS["open"]() & Q(evidence__in=["passing", "proven"]) & ~Q(verification="verified")
    return ~_is_broken() & (Q(verification="stale") | _passes_again() | is_unchecked | seems_fixed)


# A bug needs at most one of the first three.
_NEEDS: dict[str, Callable[[], Q]] = {
    "fix": _is_broken,
    "sign-off": _awaits_sign_off,
    "guard": lambda: Q(status="fixed") & ~_IS["guarded"]() & ~_is_broken() & ~_awaits_sign_off(),
    "correction": lambda: _HAS["conflict"]() | _IS["contradictory"](),
}


def _column(name: str, value: str) -> Q:
    if name == "verification":
        return _one_of(name, {word: partial(Q, verification=word) for word in Bug.Verification.values}, value)
    word = coerce(name, value) or UNKNOWN
    return Q((f"{name}__anycase", word))


def _one_of(key: str, choices: dict[str, Callable[[], Q]], value: str) -> Q:
    if value.casefold() not in choices:
        raise InputError(f"{key}: does not take {quoted(value)}{suggest(value, choices)}")
    return choices[value.casefold()]()


def _term(kind: str, lookup: str, value: str) -> Q:
    return Q(pk__in=BugTerm.objects.filter(Q((f"value__{lookup}", value.casefold())), kind=kind).values("bug"))


def _id(value: str) -> Q:
    """Match a bug by its id. A number alone stands for any id with that number."""
    number = number_in(value)
    if number is None:
        return Q(key=ids.key_of(value))
    return Q(key=ids.key_of(value)) | Q(number=number)


def _related(value: str) -> Q:
    terms = BugTerm.objects.filter(kind=BugTerm.Kind.RELATED)
    named = Q(value__in=[value.casefold(), ids.spelled_out(value)])
    named |= Q(value__in=Bug.objects.filter(_id(value)).values("key"))
    return Q(pk__in=terms.filter(named).values("bug"))


def _file(value: str) -> Q:
    """Match any part of a path.

    A record's paths mostly start at the top of the repository, with no `/` or `./` before them.
    """
    wanted = _term("file", "contains", value)
    from_the_top = re.sub(r"^\.?/", "", value)
    if from_the_top and from_the_top != value:
        wanted |= _term("file", "startswith", from_the_top)
    return wanted


def _kind(value: str) -> Q:
    return Q(kind__in=Bug.objects.filter(_id(value)).values("kind"))


def _duplicate_of(value: str) -> Q:
    originals = Bug.objects.filter(_id(value))
    return Q(pk__in=Duplicate.objects.filter(Q(original__in=originals) | Q(named__in=originals)).values("bug"))


def _among(**related: object) -> Q:
    """Match the bugs that have such a related row. A subquery, unlike a join, lists each bug once."""
    return Q(pk__in=Bug.objects.filter(**related).values("pk"))


def _watcher(value: str) -> Q:
    """Match the bugs that someone watches. An assignee watches, unless they have chosen not to."""
    name = value.removeprefix("@")
    has_chosen = _among(watches__user__username__anycase=name)
    is_assigned = Q(assignee__anycase=name) | Q(assignee__anycase=f"@{name}")
    return _among(watches__user__username__anycase=name, watches__is_on=True) | (is_assigned & ~has_chosen)


def _moment(value: str) -> datetime:
    """Read an age in days or weeks, or a date. A year or a month stands for its first day."""
    age = re.fullmatch(r"([0-9]{1,4})([dw])", value.lower())
    if age:
        days_each = 7 if age[2] == "w" else 1
        return timezone.now() - timedelta(days=int(age[1]) * days_each)
    date = value
    if re.fullmatch(r"\d{4}", value):
        date += "-01-01"
    elif re.fullmatch(r"\d{4}-\d\d", value):
        date += "-01"
    moment = read_date(date)
    if moment:
        return moment
    raise InputError(f"{quoted(value)} is not a date; write one like 2026-09-24, 2026-09, 30d or 2w")


FILTERS: dict[str, Callable[[str], Q]] = {
    **{name: partial(_column, name) for name in COLUMNS},
    "tag": partial(_term, "tag", "exact"),
    "file": _file,
    "related": _related,
    "test": partial(_term, "test", "contains"),
    "evidence": partial(_one_of, "evidence", {word: partial(Q, evidence=word) for word in Bug.Evidence.values}),
    "id": _id,
    "kind": _kind,
    "duplicate_of": _duplicate_of,
    "watcher": _watcher,
    "legacy": lambda value: Q(legacy=coerce("legacy", value)),
    "since": lambda value: Q(reported__gte=_moment(value)),
    "seen": lambda value: Q(last_seen__gte=_moment(value)),
    "has": partial(_one_of, "has", _HAS),
    "is": partial(_one_of, "is", _IS),
    "needs": partial(_one_of, "needs", _NEEDS),
}
# The list shows a tag as #repl and an assignee as @zed, so that is how people type them.
_SIGNS = {"tag": "#", "assignee": "@"}


def condition_for(key: str, value: str, is_quoted: bool) -> Q:
    condition = FILTERS[key](value)
    bare = value.removeprefix(_SIGNS.get(key, ""))
    if bare and bare != value and not is_quoted:
        condition |= FILTERS[key](bare)
    return condition
