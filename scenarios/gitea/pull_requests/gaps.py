"""Reading from Gitea the commits that a shallow clone could not tell."""

from collections.abc import Sequence

from django.db import transaction

from scenarios.core.actor import Actor, Via
from scenarios.git.lines import ancestors
from scenarios.git.provenance import CommitFacts
from scenarios.gitea.client import Client
from scenarios.gitea.errors import if_allowed
from scenarios.gitea.models.pull_requests import SuiteReport
from scenarios.gitea.pull_requests.bases import line_to_compare_with
from scenarios.gitea.pull_requests.reports import note_commits
from scenarios.runs.history.graph import current_history
from scenarios.runs.history.places import learn_commits
from scenarios.runs.models.history import Place
from scenarios.text import counted

# Each brings up to 50 commits.
MOST_REQUESTS = 10


def fill_gaps(client: Client, report: SuiteReport) -> str:
    """Read back from a suite's commit until every path meets a build of the line that it is compared with."""
    commit = report.suite.build.commit
    places = Place.objects.filter(line=line_to_compare_with(report))
    builds = set(places.values_list("build__commit", flat=True)) - {commit}
    parents: dict[str, Sequence[str]] = dict(current_history().parents)
    learnt: dict[str, CommitFacts] = {}
    asked: set[str] = set()
    with if_allowed():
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
        note_commits()
    return f"read {counted(len(learnt), 'commit')} of its history"
