"""Keeping a bug's assignee in step with those of the issue that it drives."""

from scenarios.gitea.assignees import Reassignment, after_our_change, after_their_change
from scenarios.gitea.client import Client, RemoteIssue
from scenarios.gitea.issues.accounts import Accounts
from scenarios.gitea.models.issues import IssueLink


def reassignment_for(link: IssueLink, accounts: Accounts) -> Reassignment | None:
    """Work out how a link's assignees are to change.

    Return None if neither side has changed since they were last compared.
    """
    bug, issue = link.bug, link.issue
    if bug.assignee == link.seen_assignee and issue.assignees == link.seen_assignees:
        return None
    ours, theirs = accounts.named_by(bug.assignee), accounts.names_here(issue.assignees)
    if bug.assignee != link.seen_assignee:
        # Someone who has been switched off gets no more issues, but still has to leave this one.
        before = accounts.everyone.named_by(link.seen_assignee)
        if before == accounts.everyone.named_by(bug.assignee):
            before = ours
        return after_our_change(ours, before, accounts.everyone.names_here(issue.assignees))
    if link.seen_assignees is None:
        # Both may have had an assignee for years, and nothing tells which is the later word.
        return Reassignment()
    return after_their_change(ours, theirs, accounts.names_here(link.seen_assignees))


def reassign_issue(client: Client, issue: RemoteIssue, change: Reassignment) -> tuple[RemoteIssue, bool]:
    """Change an issue's assignees, and return the issue as it then is, and whether Gitea took the new one.

    Gitea removes whoever is not named before it checks those who are. So adding is a request of its own.
    """
    accounts, is_taken = Accounts(with_switched_off=True), True
    if change.add:
        with_one_more = client.add_assignee(issue, accounts.login_of(change.add))
        is_taken = with_one_more is not None
        issue = with_one_more or issue
    if change.remove:
        staying = [login for key, login in issue.assignees if accounts.name_here(key, login) != change.remove]
        issue = client.set_assignees(issue.number, staying)
    return issue, is_taken
