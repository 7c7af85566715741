"""The attachments in a bug's timeline, and the box that takes new ones."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from django import template

from scenarios.bugs.attachments import storing
from scenarios.bugs.models import Bug
from scenarios.text import MAX_FILE_BYTES, MEGABYTE

register = template.Library()


@register.simple_tag
def with_attachments(bug: Bug, entries: Sequence[Mapping[str, Any]]) -> list[dict[str, Any]]:
    """Return the timeline's entries, each with its `attachments`. Where none can have any, it costs no query."""
    by_event = defaultdict(list)
    if any(entry["event"].kind in ("commented", storing.ATTACHED) for entry in entries):
        for attachment in storing.attachments_of(bug):
            by_event[attachment.event_id].append(attachment)
    scenarios = bug.scenarios.filter(archived=False).order_by("slug") if by_event else ()
    return [{**entry, "attachments": by_event.get(entry["event"].pk), "scenarios": scenarios} for entry in entries]


@register.simple_tag
def attachment_limits() -> dict[str, int]:
    return {
        "files": storing.MAX_FILES,
        "megabytes": storing.MAX_BYTES // MEGABYTE,
        "bytes": storing.MAX_BYTES,
        "total_bytes": MAX_FILE_BYTES,
    }
