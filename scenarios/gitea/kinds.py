"""The kinds of work for Gitea that wait in the outbox."""

from datetime import timedelta

from scenarios.bugs.models import Bug
from scenarios.core.outbox import Kind
from scenarios.gitea.models.issue_comments import IssuePost
from scenarios.gitea.models.issues import IssueRequest
from scenarios.gitea.models.pull_requests import CommitReport

# The key of both is the bug's.
CREATE = Kind("create", IssueRequest)
RECONCILE = Kind("reconcile", Bug)
OF_BUGS = (CREATE, RECONCILE)

POST = Kind("post", IssuePost)

# After this nobody waits for news of a commit, and connecting Gitea must not flood old pull requests.
KEPT_FOR = timedelta(days=7)
HISTORY = Kind("history", CommitReport, "read the commits before it", KEPT_FOR)
STATUS = Kind("status", CommitReport, "set its commit status", KEPT_FOR)
COMMENT = Kind("comment", CommitReport, "comment on its pull request", KEPT_FOR)
# In the order of sending. History comes first, since it may change what the others say.
OF_COMMITS = (HISTORY, STATUS, COMMENT)

ALL = (*OF_BUGS, POST, *OF_COMMITS)
LABELS = {kind.name: kind.label for kind in OF_COMMITS}
