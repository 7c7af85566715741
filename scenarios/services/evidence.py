"""Verification evidence, for the rest of the app."""

from collections.abc import Iterable

from scenarios.models import Bug


def signoff_blocks(bugs: Iterable[Bug]) -> dict[int, str]:
    return {}
