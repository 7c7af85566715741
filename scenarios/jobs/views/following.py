"""How a page follows its job. It asks again and again, and no thread waits for the answer."""

from collections.abc import Mapping
from typing import Any

from scenarios.client.jobs import JobState
from scenarios.core.views.base import Request
from scenarios.jobs.models import Job
from scenarios.jobs.starting import online_runners

_STALLED_PACE = "2s"


def following(job: Job, pace: str) -> dict[str, Any]:
    """Return what the page needs in order to ask again: how often, and a `stamp` of all that it now shows."""
    has_no_runner = job.state == JobState.WAITING and not online_runners().exists()
    if has_no_runner or job.has_lost_its_runner:
        pace = _STALLED_PACE
    stamp = f"{job.revision}-{has_no_runner:d}{job.has_lost_its_runner:d}-{pace}"
    return {"job": job, "has_no_runner": has_no_runner, "pace": pace, "stamp": stamp}


def unchanged(request: Request, context: Mapping[str, Any]) -> bool:
    return bool(request.htmx) and request.GET.get("seen") == context["stamp"]
