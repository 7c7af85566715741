"""The tables. Each module is also importable by its own name."""

from scenarios.models import (
    bisections,
    bugs,
    clones,
    forms,
    gate,
    gitea,
    guards,
    history,
    inbox,
    issue_comments,
    pulls,
    runs,
)
from scenarios.models.accounts import ApiToken, Invitation, Role, User
from scenarios.models.bugs import Bug
from scenarios.models.clusters import Resource, ResourceDefinition, SharedValue, Worker, WorkerValue
from scenarios.models.scenarios import Scenario, ScenarioLink, ScenarioVersion

__all__ = [
    "ApiToken",
    "Bug",
    "Invitation",
    "Resource",
    "ResourceDefinition",
    "Role",
    "Scenario",
    "ScenarioLink",
    "ScenarioVersion",
    "SharedValue",
    "User",
    "Worker",
    "WorkerValue",
    "bisections",
    "bugs",
    "clones",
    "forms",
    "gate",
    "gitea",
    "guards",
    "history",
    "inbox",
    "issue_comments",
    "pulls",
    "runs",
]
