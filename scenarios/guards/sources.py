"""What the source of each guarding test is on the main line, as the checkout of its latest build has told."""

from collections.abc import Iterable, Mapping

from django.db.models import Exists

from scenarios.bugs.models import BugTerm
from scenarios.core.models.bulk import batches
from scenarios.guards.models import GuardSource, UnitRun
from scenarios.guards.series import Series, main_series
from scenarios.runs.history.order import in_order, main_ranks
from scenarios.runs.models.runs import Build


def guard_names() -> list[str]:
    """Return the `tests` of all bugs, as terms."""
    return sorted(set(BugTerm.objects.filter(kind=BugTerm.Kind.TEST).values_list("value", flat=True)))


def sources_of(terms: Iterable[str]) -> dict[str, GuardSource]:
    return {row.name: row for batch in batches(list(terms)) for row in GuardSource.objects.filter(name__in=batch)}


def keep_sources(build: Build, digests: Mapping[str, str]) -> None:
    """Keep the digests that came with a main-line build's results, unless a later build has results."""
    series = main_series()
    if _latest_build(series) != build.pk:
        return
    # A digest is dated anew if its build has left the main line, or its results were withdrawn.
    builds = {step.build for own in series.values() for step in own.steps}
    rows = GuardSource.objects.values_list("name", "digest", "edited_in")
    stored = {name: digest for name, digest, edited_in in rows if edited_in in builds}
    changed = [name for name in guard_names() if name in digests and digests[name] != stored.get(name)]
    for batch in batches(changed):
        GuardSource.objects.filter(name__in=batch).delete()
    GuardSource.objects.bulk_create(
        GuardSource(name=name, digest=digests[name], edited_in=build.pk) for name in changed
    )


def latest_if_sourceless(series: Mapping[str, Series]) -> Build | None:
    """Return the latest build with results if none came from a checkout. Its tests may have been edited unseen."""
    latest = _latest_build(series)
    told = UnitRun.objects.official().filter(build=latest, has_source=True)
    return Build.objects.filter(pk=latest).exclude(Exists(told)).first() if latest else None


def _latest_build(series: Mapping[str, Series]) -> int | None:
    last = in_order([own.steps[-1] for own in series.values()], main_ranks())
    return last[-1].build if last else None
