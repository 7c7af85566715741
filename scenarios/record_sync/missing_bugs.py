"""The records of bugs that a project's scenarios name, and that the database does not have yet."""

from collections.abc import Sequence
from pathlib import Path

from scenarios.bugs.models import Bug
from scenarios.core.actor import Actor
from scenarios.formatters.comparison import listing
from scenarios.record_sync.importing import find_sources, import_sources
from scenarios.records.finding import find_records
from scenarios.records.ids import key_of


def import_missing_bugs(ids: Sequence[str], folder: Path, actor: Actor) -> list[str]:
    """Import the records of those bugs that are not here yet.

    A bug that is here already is left alone: merging its record is the business of `sync_bugs`.
    """
    missing = _missing(ids)
    if not missing:
        return []
    paths = find_records(missing, folder)
    if not paths:
        return []
    import_sources(find_sources(paths), actor)
    still_missing = _missing(missing)
    imported = [name for name in missing if name not in still_missing]
    if not imported:
        return []
    if len(imported) == 1:
        return [f"Imported the record of {listing(imported)} from {folder.name}."]
    return [f"Imported the records of {listing(imported)} from {folder.name}."]


def _missing(ids: Sequence[str]) -> list[str]:
    by_key = {key_of(name): name for name in ids}
    for key in Bug.objects.values_list("key", flat=True):
        by_key.pop(key, None)
    return list(by_key.values())
