"""What a bug's page says about its file: which branch an edit came from, until the main line has it too."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass

from django.conf import settings

from scenarios.bugs.models import Bug, FileNote
from scenarios.core.models.bulk import batches
from scenarios.core.models.quick import select
from scenarios.record_sync.checkouts import Checkouts, Place
from scenarios.record_sync.identity import as_record_of
from scenarios.record_sync.stored_bugs import StoredBug, load
from scenarios.records.fields import Values, label_of
from scenarios.records.merge import merge, possible
from scenarios.text import storable


def side_branch(place: Place | None) -> str | None:
    """Name the checkout's branch. Return None on the main line, and where there is no main line to wait for."""
    if place is None:
        return None
    checkout = place.checkout
    main = checkout.main_line(settings.MAIN_BRANCH)
    if main is None or checkout.branch == main:
        return None
    if checkout.branch:
        return storable(checkout.branch)
    return None if checkout.head in checkout.tips_of(main) else f"commit {checkout.head[:7]}"


def note_edits(stored: StoredBug, place: Place | None, base: Values, theirs: Values, names: Iterable[str]) -> None:
    """Note which edits came from a side branch, so that the bug's page can name it.

    `names` are the fields that were just taken from the file; the empty name stands for a new record.
    """
    branch = side_branch(place)
    for name in names:
        for note in stored.notes:
            if note.kind == FileNote.Kind.BRANCH and note.field == name:
                stored.drop_note(note)
        if place is None or branch is None or name == "status_updated":
            continue
        edit = {
            "before": possible(base.get(name))[0],
            "file": theirs.get(name),
            "merged": stored.draft.values.get(name),
        }
        note = FileNote(bug=stored.bug, kind=FileNote.Kind.BRANCH, place=branch, path=place.path, field=name, edit=edit)
        if not _is_on_main_line(stored, note, place):
            stored.notes.append(note)


def _is_on_main_line(stored: StoredBug, note: FileNote, place: Place) -> bool:
    checkout = place.checkout
    main = checkout.main_line(settings.MAIN_BRANCH)
    if not main:
        return False
    paths = {note.path, *(file.path for file in stored.files.values())}
    for tip in checkout.tips_of(main):
        for path in paths & checkout.files(tip).keys():
            blob = checkout.files(tip)[path]
            if not note.field and any(checkout.is_blob(file.text.encode(), blob) for file in stored.files.values()):
                return True
            record = as_record_of(stored, place.text_of(blob), path.rpartition("/")[2])
            if record and _has_edit(record.values, note):
                return True
    return False


def _has_edit(values: Values, note: FileNote) -> bool:
    """Say whether a record has an edit already, so that merging the edit into it would change nothing."""
    changes, conflicts = merge({note.field: note.edit["before"]}, values, {note.field: note.edit["file"]})
    return not changes and not conflicts


def _is_overtaken(note: FileNote, values: Values) -> bool:
    return bool(values.get(note.field) != note.edit["merged"])


def clear_arrived_edits(checkouts: Checkouts) -> None:
    """Forget the edits that have reached the main line of one of these checkouts, or were changed again."""
    places = checkouts.opened()
    if not places:
        return
    noted = FileNote.objects.filter(kind=FileNote.Kind.BRANCH).values_list("bug", flat=True)
    done = []
    for pks in batches(sorted(set(noted))):
        for stored in load(Bug.objects.filter(pk__in=pks), with_formers=True):
            for note in stored.notes:
                if note.kind != FileNote.Kind.BRANCH:
                    continue
                if _is_overtaken(note, stored.draft.values) or any(_is_on_main_line(stored, note, at) for at in places):
                    done.append(note.pk)
    checkouts.disk.require_answers()
    for pks in batches(done):
        FileNote.objects.filter(pk__in=pks).delete()


@dataclass
class FileNotes:
    # For each side branch, the labels of the fields that came from it. None at all if the whole record did.
    branches: list[tuple[str, list[str]]]
    deleted: list[FileNote]


def file_notes(bug: Bug, values: Values) -> FileNotes:
    """Collect what templates/record_sync/_file_notes.html shows of a bug's files."""
    notes = select(FileNote, "WHERE it.bug_id = %s ORDER BY it.id", [bug.pk])
    branches: dict[str, list[str]] = defaultdict(list)
    edits = [note for note in notes if note.kind == FileNote.Kind.BRANCH and not _is_overtaken(note, values)]
    for note in edits:
        branches[note.place].append(label_of(note.field))
    for note in edits:
        if not note.field:
            branches[note.place] = []
    return FileNotes(list(branches.items()), [note for note in notes if note.kind == FileNote.Kind.DELETED])
