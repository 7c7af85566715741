"""All that xceweb holds on a bug. Plans are made on it without a lock, and stored only if it is still current."""

import hashlib
import json
from collections import defaultdict
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta

from django.db.models import QuerySet
from django.utils import timezone

from scenarios.bugs import timeline
from scenarios.bugs.models import Bug, BugConflict, BugFile, FileNote, FormerText
from scenarios.bugs.store import Draft, drafts_of, store
from scenarios.core.models.bulk import batches, insert_new
from scenarios.record_sync.checkouts import Place
from scenarios.record_sync.files import Origin, former, store_files
from scenarios.records.ancestry import Stamps, State
from scenarios.records.buglog import read_entry
from scenarios.records.fields import Record, Values
from scenarios.records.markdown import read_stored

Text = BugFile | FormerText
_EPOCH = datetime(1970, 1, 1, tzinfo=UTC)
_TICK = timedelta(microseconds=1)


def stamp_at(moment: datetime) -> int:
    return (moment - _EPOCH) // _TICK


def stamps_of(text: Text) -> Stamps:
    return Stamps(text.stamps or {"": stamp_at(text.at)})


def digest_of(public_id: str, values: Values) -> str:
    """Digest what a file holds, which spares parsing it. Digests are stored, so this form must not change."""
    return hashlib.sha256(json.dumps([public_id, values], sort_keys=True).encode()).hexdigest()


def file_of(origin: Origin, record: Record, stamps: Stamps, place: Place | None) -> BugFile:
    """Make the row for a text that was just read or written."""
    file = BugFile(
        folder=origin.folder,
        subfolder=origin.subfolder,
        name=origin.name,
        text=record.text,
        stamps=stamps.compact(),
        at=_EPOCH + max(stamps.values(), default=0) * _TICK,
        digest=digest_of(record.id, record.values),
    )
    if place is not None:
        place.mark(file)
    return file


@dataclass(eq=False)
class StoredBug:
    draft: Draft
    # By folder.
    files: dict[str, BugFile] = field(default_factory=dict)
    conflicts: list[BugConflict] = field(default_factory=list)
    notes: list[FileNote] = field(default_factory=list)
    # None until they are needed.
    formers: list[FormerText] | None = None
    # How it stood when it was loaded.
    signature: object = None
    _records: dict[str, Record] = field(default_factory=dict)
    _changed_folders: set[str] = field(default_factory=set)
    _dropped: list[BugFile | BugConflict | FileNote] = field(default_factory=list)

    @property
    def bug(self) -> Bug:
        return self.draft.bug

    @property
    def latest_file(self) -> BugFile | None:
        return max(reversed(self.files.values()), key=lambda file: file.at, default=None)

    @property
    def disputed(self) -> list[str]:
        return list(dict.fromkeys(conflict.field for conflict in self.conflicts if conflict.field != "id"))

    def logged(self) -> Values | None:
        return read_entry(json.loads(self.draft.log_entry)).values if self.draft.log_entry else None

    def _formers(self) -> list[FormerText]:
        if self.formers is None:
            self.formers = list(self.bug.former_texts.order_by("pk")) if self.bug.pk else []
        return self.formers

    def texts(self) -> list[Text]:
        """List every text that its files have had, the latest last. A summary counts only until it is replaced."""
        files = [file for file in self.files.values() if self.bug.bundled or file.folder != BugFile.BUNDLED]
        texts: list[Text] = [*self._formers(), *files]
        return sorted(texts, key=lambda text: text.at)

    def read(self, text: Text) -> Record:
        if text.text not in self._records:
            self._records[text.text] = read_stored(text.text, text.name)
        return self._records[text.text]

    def state_of(self, text: Text) -> State:
        return State(self.read(text).values, stamps_of(text))

    def next_stamp(self) -> int:
        """Return the time now, or one later than all known stamps if a clock was put back."""
        stamps = [stamp for text in self.texts() for stamp in stamps_of(text).values()]
        return max(stamp_at(timezone.now()), max(stamps, default=0) + 1)

    def put_file(self, file: BugFile) -> None:
        """Make a file the bug's own in its folder."""
        file.bug = self.bug
        if previous := self.files.get(file.folder):
            file.pk = previous.pk
            if previous.text != file.text:
                self._keep_as_former(previous, file.moves)
        self.files[file.folder] = file
        self._changed_folders.add(file.folder)

    def drop_file(self, file: BugFile, moves: int) -> None:
        """Forget a file that has moved, and keep its text as a former one."""
        self._keep_as_former(file, moves)
        self.forget_file(file)

    def forget_file(self, file: BugFile) -> None:
        self._dropped.append(self.files.pop(file.folder))
        self._changed_folders.discard(file.folder)

    def _keep_as_former(self, file: BugFile, moves: int) -> None:
        file.bug = self.bug
        text = former(file)
        text.moves_when_gone = moves
        self._formers().append(text)

    def drop_conflict(self, conflict: BugConflict) -> None:
        self.conflicts = [each for each in self.conflicts if each is not conflict]
        self._dropped.append(conflict)

    def drop_note(self, note: FileNote) -> None:
        self.notes = [each for each in self.notes if each is not note]
        self._dropped.append(note)

    @property
    def is_changed(self) -> bool:
        has_new_rows = any(not each.pk for each in self.conflicts) or any(not each.pk for each in self.notes)
        return bool(self.draft.changed or self.draft.events or self._changed_folders or self._dropped or has_new_rows)


def load(bugs: QuerySet[Bug], *, with_formers: bool = False) -> list[StoredBug]:
    found = {draft.bug.pk: StoredBug(draft) for draft in drafts_of(bugs)}
    for file in BugFile.objects.filter(bug__in=list(found)).order_by("at", "pk"):
        found[file.bug_id].files[file.folder] = file
    for conflict in BugConflict.objects.filter(bug__in=list(found)).order_by("pk"):
        found[conflict.bug_id].conflicts.append(conflict)
    for note in FileNote.objects.filter(bug__in=list(found)).order_by("pk"):
        found[note.bug_id].notes.append(note)
    if with_formers:
        formers = defaultdict(list)
        for text in FormerText.objects.filter(bug__in=list(found)).order_by("pk"):
            formers[text.bug_id].append(text)
        for pk, stored in found.items():
            stored.formers = formers[pk]
    for stored in found.values():
        stored.signature = _signature(stored)
    return list(found.values())


def _signature(stored: StoredBug) -> object:
    bug, draft = stored.bug, stored.draft
    return (
        (bug.pk, bug.public_id, bug.family, bug.bundled, bug.seen_again, dict(draft.values), draft.log_entry),
        (bug.own_seen_again, bug.duplicate_count, bug.kind),
        [(file.pk, file.name, file.text, file.stamps) for file in stored.files.values()],
        [conflict.pk for conflict in stored.conflicts],
        [note.pk for note in stored.notes],
    )


def save(bugs: Iterable[StoredBug]) -> None:
    """Store the changed bugs, in the caller's transaction. Load them again before any further use."""
    for some in batches([stored for stored in bugs if stored.is_changed]):
        _delete([row for stored in some for row in stored._dropped])
        store([stored.draft for stored in some])
        timeline.write([event for stored in some for event in stored.draft.events])
        store_files(
            [stored.files[folder] for stored in some for folder in stored._changed_folders],
            [text for stored in some for text in stored.formers or () if not text.pk],
        )
        _insert_conflicts(some)
        insert_new([note for stored in some for note in stored.notes if not note.pk])


def _delete(rows: Collection[BugFile | BugConflict | FileNote]) -> None:
    for model in (BugFile, BugConflict, FileNote):
        for pks in batches([row.pk for row in rows if isinstance(row, model) and row.pk]):
            model.objects.filter(pk__in=pks).delete()


def _insert_conflicts(bugs: Sequence[StoredBug]) -> None:
    BugConflict.objects.bulk_create(conflict for stored in bugs for conflict in stored.conflicts if not conflict.pk)
