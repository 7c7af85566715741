"""Telling a database that has only the bundled examples from one that holds a team's own data."""

from typing import Any

from django.db.models import QuerySet

from scenarios.bugs.models import Bug, BugEvent, BugFile
from scenarios.core.actor import Via
from scenarios.gitea.models.issues import Issue
from scenarios.guards.models import UnitTest
from scenarios.jobs.models import Job
from scenarios.library.models.scenarios import BUNDLED_NOTE, ScenarioVersion
from scenarios.runs.models.runs import Build, Run


def holds_only_examples() -> bool:
    """Say whether nothing has been imported, written, run or synced since the examples were installed."""
    own_data: list[QuerySet[Any]] = [
        Bug.objects.filter(bundled=False),
        BugFile.objects.exclude(folder=BugFile.BUNDLED),
        BugEvent.objects.exclude(actor="xceweb", via=Via.IMPORT),
        ScenarioVersion.objects.exclude(note=BUNDLED_NOTE, number=1),
        Build.objects.all(),
        Run.objects.all(),
        UnitTest.objects.all(),
        Issue.objects.all(),
        Job.objects.all(),
    ]
    return not any(rows.exists() for rows in own_data)
