"""Django looks here for the app's tables. Each subject defines its own."""

from importlib import import_module

_MODULES = (
    "core.models.accounts",
    "core.models.anycase",
    "core.models.forms",
    "core.models.outbox",
    "bugs.models",
    "bugs.attachments.models",
    "library.models.clusters",
    "library.models.pull_requests",
    "library.models.scenarios",
    "runs.models.bisections",
    "runs.models.history",
    "runs.models.runs",
    "record_sync.models",
    "guards.models",
    "gate.models",
    "gitea.models.issue_comments",
    "gitea.models.issues",
    "gitea.models.pull_requests",
    "inbox.models",
    "jobs.models",
)

for _module in _MODULES:
    import_module(f"scenarios.{_module}")
