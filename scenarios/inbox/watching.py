"""Who hears of a bug's changes."""

from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping

from scenarios.bugs.models import Bug, Duplicate
from scenarios.bugs.search.index import listed
from scenarios.core.models.accounts import User
from scenarios.core.models.bulk import batches
from scenarios.core.models.quick import fetch
from scenarios.inbox.models import Watch
from scenarios.inbox.rules import account_key


def set_watching(user: User, bug: Bug, is_on: bool) -> None:
    Watch.objects.bulk_create(
        [Watch(bug=bug, user=user, cause=Watch.Cause.CHOSEN, is_on=is_on)],
        update_conflicts=True,
        unique_fields=["bug", "user"],
        update_fields=["cause", "is_on"],
    )


def start_watching(watches: Iterable[Watch]) -> None:
    """Store these watches, except where the person has chosen already."""
    Watch.objects.bulk_create(watches, ignore_conflicts=True)


def why_watching(user: User, bug: Bug) -> Watch.Cause | None:
    """Say why someone watches a bug, or give None if they do not. It is SQL, since every bug page asks."""
    sql = "SELECT cause, is_on FROM scenarios_watch WHERE bug_id = %s AND user_id = %s"
    for cause, is_on in fetch(sql, [bug.pk, user.pk]):
        if not is_on:
            return None
        return Watch.Cause(cause)
    if account_key(bug.assignee) == account_key(user.username):
        return Watch.Cause.ASSIGNED
    return None


def watchers_of(bugs: Collection[int], people: Mapping[str, int]) -> dict[int, set[int]]:
    """Find the keys of each bug's watchers. `people` has the keys of the active accounts, by `account_key`."""
    active = set(people.values())
    watchers = defaultdict(set)
    for some in batches(list(bugs)):
        for bug, assignee in Bug.objects.filter(pk__in=some).exclude(assignee="").values_list("pk", "assignee"):
            if account_key(assignee) in people:
                watchers[bug].add(people[account_key(assignee)])
        for bug, user, is_on in Watch.objects.filter(bug__in=some).values_list("bug", "user", "is_on"):
            if is_on and user in active:
                watchers[bug].add(user)
            else:
                watchers[bug].discard(user)
    return watchers


def watchers_of_duplicates(bugs: Collection[int], people: Mapping[str, int]) -> dict[int, set[int]]:
    """Find who watches a duplicate of each of these bugs, less those who have chosen not to watch the bug itself."""
    originals = dict(Duplicate.objects.filter(original__in=listed(list(bugs))).values_list("bug", "original"))
    if not originals:
        return {}
    watchers: dict[int, set[int]] = defaultdict(set)
    for duplicate, users in watchers_of(originals, people).items():
        watchers[originals[duplicate]] |= users
    for bug, user in Watch.objects.filter(bug__in=listed(list(watchers)), is_on=False).values_list("bug", "user"):
        watchers[bug].discard(user)
    return watchers
