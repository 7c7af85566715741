"""When a bug's status was set, which decides whether an occurrence is news."""

from collections.abc import Mapping

from scenarios.bugs.models import BugEvent
from scenarios.bugs.search import index
from scenarios.core.actor import Via
from scenarios.records.dates import write_date
from scenarios.records.fields import Values


def status_times(records: Mapping[int, Values]) -> dict[int, str]:
    """Give each bug's `status_updated`, by primary key. Where that is only a day, the timeline may add the time."""
    times: dict[int, str] = {pk: values.get("status_updated", "") for pk, values in records.items()}
    if not times:
        return times
    # An import's event says when the file was read, and not when its author set the status.
    changes = BugEvent.objects.filter(bug__in=index.listed(list(records)), kind="changed", field="status")
    for pk, status, at in changes.exclude(via=Via.IMPORT).order_by("pk").values_list("bug", "new", "at"):
        if (status, str(at.date())) == (records[pk].get("status"), records[pk].get("status_updated")):
            times[pk] = write_date(at)
    return times
