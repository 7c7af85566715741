"""Reading from Gitea the commits that a shallow clone could not tell."""

from collections.abc import Sequence

from django.db import transaction

from scenarios.core.actor import Actor, Via
from scenarios.core.branches import MAIN, line_for
from scenarios.gate.bases import official_suites, target_of
from scenarios.git.lines import ancestors
from scenarios.git.provenance import CommitFacts
from scenarios.gitea.client import Client
from scenarios.gitea.errors import if_allowed
from scenarios.gitea.models.pull_requests import CommitReport
from scenarios.gitea.pull_requests.reports import announce
from scenarios.runs.history.graph import current_history
from scenarios.runs.history.places import learn_commits
from scenarios.runs.models.history import Place
from scenarios.text import counted

# Each brings up to 50 commits.
MOST_REQUESTS = 10


def fill_gaps(client: Client, report: CommitReport) -> str:
    """Read back from a commit until every path meets a build of the line that it is compared with."""
    commit, suites = report.build.commit, list(official_suites(report.build))
    own_line = next(filter(None, (line_for(suite.branch) for suite in suites if not suite.pr)), None)
    places = Place.objects.filter(line=own_line or line_for(target_of(suites)) or MAIN)
    builds = set(places.values_list("build__commit", flat=True)) - {commit}
    parents: dict[str, Sequence[str]] = dict(current_history().parents)
    learnt: dict[str, CommitFacts] = {}
    asked: set[str] = set()
    with if_allowed():
        _learn_merge_base(client, report)
        while len(asked) < MOST_REQUESTS:
            reached = ancestors(parents, [commit], stop_at=builds) - builds
            gaps = [each for each in reached - asked if each not in parents]
            if not gaps:
                break
            gap = min(gaps)
            asked.add(gap)
            for sha, facts in client.commits_from(gap).items():
                if sha not in parents:
                    parents[sha] = facts.parents
                    learnt[sha] = facts
    if not learnt:
        return ""
    with transaction.atomic():
        learn_commits(learnt, Actor("Gitea", Via.GITEA))
        announce()
    return f"read {counted(len(learnt), 'commit')} of its history"


def _learn_merge_base(client: Client, report: CommitReport) -> None:
    """Ask for a pull request's merge base. A shallow clone cannot tell it, and a job's event may have an old one."""
    pull = client.pull(report.pr) if report.pr else None
    if pull and pull.head == report.build.commit and pull.merge_base:
        with transaction.atomic():
            if report.build.suites.exclude(merge_base=pull.merge_base).update(merge_base=pull.merge_base[:64]):
                announce(report.build)
