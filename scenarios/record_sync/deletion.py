"""Whether a bug's file was deleted from a folder, or the branch that is checked out never had it."""

from scenarios.bugs.models import BugFile, FileNote, RecordText
from scenarios.record_sync.checkouts import Place
from scenarios.record_sync.files import way_to
from scenarios.record_sync.placing import TrackedFile, outcome_of_text
from scenarios.record_sync.stored_bugs import StoredBug


def was_deleted(stored: StoredBug, own: BugFile | None, place: Place | None) -> bool:
    """Say whether the file that is missing at `place` was deleted, rather than never on this branch.

    `own` is what it was when it was last seen there, if it ever was.
    """
    if place is None:
        return own is not None
    file = TrackedFile(stored, place, own)
    head = place.checkout.head
    for note in _deletions(stored):
        if note.commit and note.path == place.path and place.history.is_ancestor(note.commit, head):
            return True

    anchors = [text.commit for text in file.anchored_texts()]
    if own is None and not anchors:
        return False
    if own and own.commit and not anchors:
        anchors = [own.commit]  # It was untracked then, so the history before that need not be read.
    versions = file.versions(anchors)
    if any(file.read(version.blob) for version in versions):
        return True  # This branch had it.
    if own is None:
        return False

    if not any(version.is_known for version in versions):
        # The history is cut off or unknown. It was deleted, unless it lives on another branch.
        return not any(file.read(f"{tip}:{place.path}") for tip in place.checkout.refs.values())
    if own.standing != RecordText.GitStatus.UNTRACKED:
        return False
    # It was never committed here. If no commit, switch or stash took it away, a person did.
    outcome = outcome_of_text(own, place)
    return outcome.is_in_place and not outcome.was_reset


def _deletions(stored: StoredBug) -> list[FileNote]:
    return [note for note in stored.notes if note.kind == FileNote.Kind.DELETED]


def note_deletion(stored: StoredBug, folder: str, name: str, place: Place | None) -> None:
    note = FileNote(bug=stored.bug, kind=FileNote.Kind.DELETED, place=folder, path=place.path if place else name)
    if place is not None and place.blob is None:
        note.commit = place.checkout.head
    for earlier in _deletions(stored):
        if earlier.place == folder:
            if earlier.commit or not note.commit:
                return
            stored.drop_note(earlier)  # The deletion has been committed since.
    stored.notes.append(note)


def forget_deletions(stored: StoredBug, root: str) -> None:
    """Drop the notes of deletion for the folder `root`, now that the bug has a file in it or below it again."""
    for note in _deletions(stored):
        if way_to(note.place, root) is not None or way_to(root, note.place) is not None:
            stored.drop_note(note)
