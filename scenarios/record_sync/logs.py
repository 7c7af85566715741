"""A buglog.json in git. Xceweb never writes one, so all it must know is which entries are an old copy."""

from collections.abc import Iterable

from scenarios.bugs.models import LogReading
from scenarios.errors import InputError
from scenarios.record_sync.checkouts import Place
from scenarios.records.buglog import read_buglog


def old_entries(place: Place | None, entries: Iterable[str]) -> set[str]:
    """Pick the entries, as text, that nobody has changed since a commit which xceweb is already past."""
    old = set(entries)
    if place is None or not old:
        return set()
    commits = list(LogReading.objects.filter(path=place.path).values_list("commit", flat=True))
    if not commits:
        return set()
    versions = place.history.versions(place.path, commits, lambda path, changes: None)
    if not any(version.is_known for version in versions):
        return set()
    for version in versions:
        try:
            old &= {record.text for record in read_buglog(place.text_of(version.blob) or "[]")}
        except InputError:
            continue  # It was broken for a while.
        if not old:
            break
    return old


def note_reading(place: Place | None, folder: str) -> None:
    if place is None or place.blob is None:
        return
    head, readings = place.checkout.head, list(LogReading.objects.filter(path=place.path))
    if any(reading.commit == head for reading in readings):
        return
    LogReading.objects.create(folder=folder, path=place.path, commit=head)
    behind = [reading.pk for reading in readings if place.history.is_ancestor(reading.commit, head)]
    LogReading.objects.filter(pk__in=behind).delete()
