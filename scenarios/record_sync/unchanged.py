"""Telling that a file holds nothing new without parsing it. In most syncs that is true of nearly every file."""

from collections import defaultdict
from collections.abc import Mapping

from scenarios.bugs.models import BugConflict, BugFile, FileNote, RecordText
from scenarios.record_sync.checkouts import Checkouts, Place
from scenarios.record_sync.files import Origin

# Git is asked what changed since a file's commit, so that commit must not fall too far behind.
_MOST_COMMITS_BEHIND = 200


def find_unchanged(texts: Mapping[Origin, str], checkouts: Checkouts, dry_run: bool) -> dict[Origin, str]:
    """Find the files that need no parsing, since neither they nor their history has changed, with their bugs' ids."""
    on_disk = [origin for origin in texts if origin.is_on_disk]
    files = (
        BugFile.objects.filter(name__in={origin.name for origin in on_disk})
        .exclude(bug__in=BugConflict.objects.exclude(field="id").values("bug"))
        .exclude(bug__in=FileNote.objects.filter(kind=FileNote.Kind.DELETED).values("bug"))
        .filter(folder__in={origin.folder for origin in on_disk})
    )
    columns = ("pk", "folder", "name", "text", "commit", "standing", "moves", "bug__public_id")
    unchanged = {}
    lagging = defaultdict(list)
    for pk, folder, name, text, commit, git_status, moves, public_id in files.values_list(*columns):
        origin = Origin(folder, name)
        if texts.get(origin) != text:
            continue
        place = checkouts.place(folder, name)
        if place is None or place.is_untouched_since(commit):
            unchanged[origin] = public_id
            if place and _lags(place, commit, git_status, moves):
                lagging[commit, place.checkout].append(pk)
    if not dry_run and lagging:
        checkouts.disk.require_answers()
        for (commit, checkout), pks in lagging.items():
            BugFile.objects.filter(pk__in=pks, commit=commit).update(commit=checkout.head, moves=len(checkout.moves))
    return unchanged


def _lags(place: Place, commit: str, git_status: str, moves: int) -> bool:
    """Whether it is worth a write to note that the file is still there."""
    if git_status != RecordText.GitStatus.COMMITTED:
        return moves != len(place.checkout.moves)  # It has outlived whatever the reflog tells of.
    return len(place.history.commits_since([commit])) > _MOST_COMMITS_BEHIND
