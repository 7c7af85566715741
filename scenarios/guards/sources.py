"""What the source of each guarding test is on the main line, as the checkout of its latest build has told."""

from collections.abc import Iterable, Mapping

from scenarios.bugs.models import BugTerm
from scenarios.core.models.bulk import batches
from scenarios.guards.models import GuardSource
from scenarios.guards.series import main_series
from scenarios.runs.history.order import in_order, main_ranks
from scenarios.runs.models.runs import Build


def guard_names() -> list[str]:
    """Return the `tests` of all bugs, as terms."""
    return sorted(set(BugTerm.objects.filter(kind=BugTerm.Kind.TEST).values_list("value", flat=True)))


def sources_of(terms: Iterable[str]) -> dict[str, GuardSource]:
    return {row.name: row for batch in batches(list(terms)) for row in GuardSource.objects.filter(name__in=batch)}


def keep_sources(build: Build, digests: Mapping[str, str]) -> None:
    """Keep the digests that came with a main-line build's results, unless a later build has results."""
    if not _is_latest(build):
        return
    stored = dict(GuardSource.objects.values_list("name", "digest"))
    changed = [name for name in guard_names() if name in digests and digests[name] != stored.get(name)]
    for batch in batches(changed):
        GuardSource.objects.filter(name__in=batch).delete()
    GuardSource.objects.bulk_create(
        GuardSource(name=name, digest=digests[name], edited_in=build.pk if name in stored else None) for name in changed
    )


def _is_latest(build: Build) -> bool:
    last = in_order([series.steps[-1] for series in main_series().values()], main_ranks())
    return bool(last) and last[-1].build == build.pk
