"""An issue's comments as events in the timeline of each bug that is linked to it."""

from collections.abc import Sequence

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q

from scenarios.bugs import timeline
from scenarios.bugs.models import BugEvent
from scenarios.core.actor import Via
from scenarios.core.models.bulk import batches
from scenarios.gitea.issues.accounts import Accounts
from scenarios.gitea.models.issue_comments import IssueComment, IssuePost, ShownComment
from scenarios.gitea.models.issues import IssueLink
from scenarios.runs.verification_state import bugs_where


def show_new_comments() -> None:
    """Add to the timelines whichever comments they lack, so that a new link, a pause and a crash are all made up for in
    the same way.
    """
    accounts = Accounts()
    for some in batches(_not_shown_yet()):
        _show(some, accounts)


def _not_shown_yet() -> list[tuple[int, int]]:
    """List the keys of each bug and of each comment on its issue that its timeline lacks.

    One that was sent from that bug is there already.
    """
    pairs = IssueComment.objects.filter(is_notice=False).annotate(bug=F("issue__bug_links__bug")).exclude(bug=None)
    is_shown = Exists(ShownComment.objects.filter(bug=OuterRef("bug"), comment=OuterRef("pk")))
    is_its_own = Exists(IssuePost.objects.filter(bug=OuterRef("bug"), sent_as=OuterRef("pk")))
    return list(pairs.filter(~is_shown, ~is_its_own).order_by("pk", "bug").values_list("bug", "pk"))


@transaction.atomic
def _show(pairs: Sequence[tuple[int, int]], accounts: Accounts) -> None:
    # In one transaction, an unlink comes wholly before this or wholly after it.
    bugs = bugs_where(Q(pk__in={bug for bug, _ in pairs}))
    linked = dict(IssueLink.objects.filter(bug__in=bugs).values_list("bug", "issue"))
    comments = IssueComment.objects.in_bulk({key for _, key in pairs})
    events, showings = [], []
    for bug, key in pairs:
        comment = comments[key]
        if linked.get(bug) != comment.issue_id:
            continue
        actor = accounts.author(comment.author_id, comment.author)
        event = BugEvent(bug_id=bug, at=comment.created, actor=actor, via=Via.GITEA, kind="commented", new=comment.text)
        events.append(event)
        # Made before the event is written, so that the inbox can tell which comment the event stands for.
        showings.append(ShownComment(event=event, bug_id=bug, comment=comment))
    timeline.write_with_keys(events)
    ShownComment.objects.bulk_create(showings)
