"""Noting, in the transaction that changed a bug, that its issue may need attention."""

from collections.abc import Iterable, Mapping

from django.db import transaction
from django.db.models import Q

from scenarios.bugs.models import Bug, BugEvent
from scenarios.bugs.search.index import listed
from scenarios.core import outbox
from scenarios.gitea import kinds
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import Issue, IssueLink

_BATCH = 900


def note_changes(bugs: Iterable[Bug]) -> None:
    """Make each saved bug's link follow its `gitea_issue`, and queue those that drive an issue.

    This does not ask whether Gitea is configured: the process that syncs may be another one, or a later one.
    """
    keys = [bug.pk for bug in bugs]
    for start in range(0, len(keys), _BATCH):
        concerned = Bug.objects.filter(
            Q(gitea_issue__gt=0) | Q(issue_link__isnull=False), pk__in=listed(keys[start : start + _BATCH])
        )
        rows = concerned.order_by("pk").values_list(
            *("pk", "gitea_issue", "issue_link__issue", "issue_link__drives"),
            *("gitea_synced_status", "status", "bundled"),
        )
        driving, outdated, wanted = [], [], {}
        # Where several records name one issue, a duplicate is the last to drive it.
        for key, number, linked, drives, seed, _, bundled in sorted(rows, key=lambda row: row[5] == "duplicate"):
            if linked == number:
                driving += [key] if drives else []
                continue
            if linked:
                outdated.append(key)
            # An example's own number is someone else's issue. One that a person gave it counts.
            if number and (not bundled or BugEvent.objects.filter(bug=key, field="gitea_issue").exists()):
                wanted[key] = (number, "" if linked or bundled else seed)
        _drop_links(outdated)
        outbox.queue(kinds.RECONCILE, driving)
        add_links(wanted)


def _drop_links(bugs: list[int]) -> None:
    """Delete the links of these bugs.

    The link may have been a mistake, so the issue's comments go with it, and nothing more is sent there.
    """
    if not bugs:
        return
    IssueLink.objects.filter(bug__in=bugs).delete()
    BugEvent.objects.filter(shown_comment__bug__in=bugs).delete()
    IssuePost.objects.filter(bug__in=bugs, sent_as=None).delete()


def add_links(wanted: Mapping[int, tuple[int, str]]) -> None:
    """Link bugs, given as {key: (issue number, base)}. The first to name an issue drives it."""
    if not wanted:
        return
    numbers = sorted({number for number, _ in wanted.values()})
    with transaction.atomic():
        Issue.objects.bulk_create([Issue(number=n, cued=True) for n in numbers], ignore_conflicts=True)
        driven = set(IssueLink.objects.filter(issue__in=numbers, drives=True).values_list("issue", flat=True))
        statuses = dict(Bug.objects.filter(pk__in=wanted).values_list("pk", "status"))
        links = []
        for key, (number, base) in wanted.items():
            link = IssueLink(bug_id=key, issue_id=number, base=base, status_when_linked=statuses[key])
            link.drives = number not in driven
            links.append(link)
            driven.add(number)
        IssueLink.objects.bulk_create(links)
        outbox.queue(kinds.RECONCILE, [link.bug_id for link in links if link.drives])
