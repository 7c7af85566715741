"""What has to be reconciled with Gitea."""

from collections.abc import Iterable

from scenarios.models import Bug


def note_changes(bugs: Iterable[Bug]) -> None:
    pass
