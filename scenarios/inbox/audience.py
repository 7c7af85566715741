"""Whom new lines of the timeline concern, and why."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

from scenarios.bugs.models import Bug, BugEvent, Duplicate
from scenarios.core.actor import Via
from scenarios.core.models.accounts import User
from scenarios.core.models.bulk import batches
from scenarios.gitea.issues.accounts import Accounts
from scenarios.inbox import rules
from scenarios.inbox.mentions import mentioned_in
from scenarios.inbox.rules import Reason, account_key
from scenarios.inbox.watching import watchers_of, watchers_of_duplicates

# The keys of the active accounts, by `account_key`.
People = Mapping[str, int]


class Notification(NamedTuple):
    """What an event means to one user."""

    user: int
    bug: int
    reason: Reason
    event: BugEvent


class _Happening(NamedTuple):
    bug: int
    reason: Reason
    event: BugEvent


def may_concern_anyone(event: BugEvent) -> bool:
    """Tell whether an event could be news, without a query. Most edits and imports end here."""
    if rules.watch_cause(event) or rules.new_assignee(event) or rules.reason_for_watchers(event):
        return True
    return rules.may_mention(event) or rules.adds_duplicates(event)


def active_people() -> People:
    return {account_key(name): key for name, key in User.objects.filter(is_active=True).values_list("username", "pk")}


def notifications_of(events: Sequence[BugEvent], people: People) -> list[Notification]:
    """Work out whom these events concern. Nobody is told what they know already."""
    notifications = [*_mentions(events, people), *_assignments(events, people), *_for_watchers(events, people)]
    return [each for each in notifications if not _knows_already(each, people)]


def _knows_already(notification: Notification, people: People) -> bool:
    """Tell whether the user did it themselves. A regression that a job finds with their token is still news."""
    event = notification.event
    if notification.reason == Reason.REGRESSED and event.via != Via.PAGE:
        return False
    return notification.user == people.get(account_key(event.actor))


def _mentions(events: Sequence[BugEvent], people: People) -> Iterator[Notification]:
    accounts = Accounts()
    for event in filter(rules.may_mention, events):
        named = people
        if event.via == Via.GITEA:
            named = _by_gitea_login(people, accounts)
        for name in mentioned_in(event.new, named):
            yield Notification(named[name], event.bug_id, Reason.MENTIONED, event)


def _by_gitea_login(people: People, accounts: Accounts) -> People:
    """Key the people by their Gitea logins.

    In a comment from Gitea, `@ada` is Gitea's ada, who may have another name here.
    """
    logins = {}
    for key, user in people.items():
        name = accounts.named_by(key)
        if name:
            logins[accounts.login_of(name).casefold()] = user
    return logins


def _assignments(events: Sequence[BugEvent], people: People) -> Iterator[Notification]:
    for event in events:
        user = people.get(rules.new_assignee(event))
        if user:
            yield Notification(user, event.bug.pk, Reason.ASSIGNED, event)


def _for_watchers(events: Sequence[BugEvent], people: People) -> Iterator[Notification]:
    happenings = []
    for event in events:
        reason = rules.reason_for_watchers(event)
        if reason:
            happenings.append(_Happening(event.bug.pk, reason, event))
    happenings += _occurrences_of_originals(happenings)
    happenings += _back_through_a_duplicate(events)

    watchers = watchers_of({each.bug for each in happenings}, people)
    reporters = watchers_of_duplicates({each.bug for each in happenings if each.reason == Reason.STATUS}, people)
    for bug, reason, event in happenings:
        users = watchers.get(bug, set())
        if reason == Reason.STATUS:
            users = users | reporters.get(bug, set())
        for user in users:
            yield Notification(user, bug, reason, event)


def _occurrences_of_originals(happenings: Sequence[_Happening]) -> list[_Happening]:
    """Count each occurrence of a duplicate as one of its original too."""
    occurrences = {each.bug: each.event for each in happenings if each.reason == Reason.RECURRED}
    found = []
    for some in batches(list(occurrences)):
        links = Duplicate.objects.filter(bug__in=some, original__isnull=False)
        for duplicate, original in links.values_list("bug", "original"):
            found.append(_Happening(original, Reason.RECURRED, occurrences[duplicate]))
    return found


def _back_through_a_duplicate(events: Sequence[BugEvent]) -> list[_Happening]:
    """Find the fixed bugs that a new report has put in Seen again. Merging old reports is no news."""
    gains = {event.bug.pk: event for event in events if rules.adds_duplicates(event)}
    found = []
    for some in batches(list(gains)):
        for key in Bug.objects.filter(pk__in=some, duplicates__is_news=True).values_list("pk", flat=True).distinct():
            found.append(_Happening(key, Reason.RECURRED, gains[key]))
    return found
