"""Taking records in, a batch at a time: planned without a lock, then stored in one short transaction."""

from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import count

from django.db import transaction
from django.utils import timezone

from scenarios.bugs import timeline
from scenarios.bugs.models import Bug, BugConflict, BugFile
from scenarios.bugs.search.index import listed_texts
from scenarios.bugs.store import Draft, prepare
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import batches
from scenarios.core.transactions import commit_so_far
from scenarios.errors import InputError
from scenarios.library.saving import follow_scenarios
from scenarios.record_sync import stored_bugs
from scenarios.record_sync.changes import Seen, base_under_summary, merge_into
from scenarios.record_sync.checkouts import Checkouts
from scenarios.record_sync.deletion import forget_deletions
from scenarios.record_sync.disk import Disk
from scenarios.record_sync.files import Origin
from scenarios.record_sync.identity import EntryKey, match_entries, match_file
from scenarios.record_sync.logs import note_reading, old_entries
from scenarios.record_sync.notes import note_edits, side_branch
from scenarios.record_sync.placing import ancestry_of, place_text, vacated_files
from scenarios.record_sync.stored_bugs import StoredBug, file_of, stamp_at
from scenarios.records import ids
from scenarios.records.ancestry import Stamps
from scenarios.records.fields import Record, Values, label_of
from scenarios.records.markdown import read_markdown
from scenarios.records.truncation import is_cut_short
from scenarios.text import storable

# How often a plan is made without the lock, before others are kept waiting while it is made.
_ATTEMPTS = 3


@dataclass
class Outcome:
    source: str
    public_id: str
    result: str
    notes: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)
    # Names the values that were replaced or disputed and those that came, so that a preview can be held to.
    stamp: str = field(default="", compare=False)


class Merger:
    """Merges records into bugs, one batch a transaction. A dry run keeps in memory what it would have stored."""

    def __init__(self, actor: Actor, origins: set[Origin], dry_run: bool, disk: Disk | None = None) -> None:
        self.actor, self.origins, self.dry_run = actor, origins, dry_run
        self.checkouts = Checkouts(disk)
        self._disk = self.checkouts.disk
        self.by_key: dict[str, StoredBug] = {}
        self.families: defaultdict[str, list[StoredBug]] = defaultdict(list)
        self.links: list[tuple[Bug, list[str], list[str]]] = []
        self._began = timezone.now()

    def take_markdown(self, found: Sequence[tuple[Origin, Record]]) -> list[Outcome]:
        records = [record for _, record in found]
        return self._take_batch(records, lambda: [self._take_file(origin, record) for origin, record in found])

    def take_logs(self, logs: Sequence[tuple[Origin, Sequence[Record]]]) -> list[Outcome]:
        """Import logs, each in its own transaction.

        Each log has its own transaction. Of an entry that stands in several, the last log has the say.
        """
        last_log = {EntryKey.of(record.id, record.values): origin for origin, records in logs for record in records}
        outcomes = []
        for origin, records in logs:
            outcomes += self._take_batch(records, partial(self._take_log, origin, records, last_log))
            if not self.dry_run:
                note_reading(self.checkouts.place(origin.folder, origin.name), origin.folder)
        return outcomes

    def _take_batch(self, records: Sequence[Record], plan: Callable[[], list[Outcome]]) -> list[Outcome]:
        families = sorted({ids.family_of(record.id) for record in records})
        commit_so_far()
        for _ in range(_ATTEMPTS):
            self._start(families)
            outcomes = plan()
            if self.dry_run:
                return outcomes
            self._disk.require_answers()
            if not any(stored.is_changed for stored in self.by_key.values()):
                return outcomes
            prepare(stored.draft for stored in self.by_key.values())
            with transaction.atomic():
                if self._is_current(families):
                    self._save()
                    return outcomes
        with transaction.atomic():
            self._start(families)
            outcomes = plan()
            self._disk.require_answers()
            self._save()
        return outcomes

    def _start(self, families: Sequence[str]) -> None:
        self.checkouts.refresh()
        if not self.dry_run:
            self.by_key, self.families, self.links = {}, defaultdict(list), []
        for stored in _load(families, with_formers=True):
            if stored.bug.key not in self.by_key:
                self._add(stored)

    def _is_current(self, families: Sequence[str]) -> bool:
        """Say whether the bugs and the checkout are still as the plan found them. Call it in a transaction."""
        current = {stored.bug.pk: stored.signature for stored in _load(families)}
        planned = {stored.bug.pk: stored.signature for stored in self.by_key.values() if stored.bug.pk}
        return current == planned and not self.checkouts.have_moved()

    def _save(self) -> None:
        stored_bugs.save(self.by_key.values())
        for bug, before, after in self.links:
            follow_scenarios(bug, before, after, self.actor)

    def _add(self, stored: StoredBug) -> StoredBug:
        self.by_key[stored.bug.key] = stored
        for family in {stored.bug.family, ids.family_of(stored.bug.key)}:
            self.families[family].append(stored)
        return stored

    def _take_file(self, origin: Origin, record: Record) -> Outcome:
        family = self.families[ids.family_of(record.id)]
        if origin.folder == BugFile.BUNDLED and ids.key_of(record.id) in self.by_key:
            return Outcome(origin.shown, record.id, "unchanged")
        if family and origin.is_on_disk:
            try:
                record = _as_it_is_now(origin, record, self._disk)
            except InputError as error:
                return Outcome(origin.shown, record.id, "refused", [error.reason])
        match = match_file(origin, record, family, self.origins, self._disk)
        if match is None:
            return self._create_from_file(origin, record)
        if match.original:
            return _second_file(match.stored, origin, record, match.original)
        if origin.folder == BugFile.UPLOADED:
            origin = _file_behind_upload(match.stored, origin, record, self._disk)
        return self._merge_file(match.stored, origin, record)

    def _create_from_file(self, origin: Origin, record: Record) -> Outcome:
        holder = self.by_key.get(ids.key_of(record.id))
        stored, outcome = self._create(origin, record)
        if holder:
            clash = BugConflict(bug=holder.bug, field="id", theirs=stored.bug.public_id, source=origin.name)
            holder.conflicts.append(clash)
            outcome.notes.append("to give it the id, renumber the other on the conflicts page, or with renumber_bug")
        place = self.checkouts.place(origin.folder, origin.name)
        stored.put_file(file_of(origin, record, Stamps({"": stamp_at(timezone.now())}), place))
        note_edits(stored, place, {}, {}, [""])
        return outcome

    def _merge_file(self, stored: StoredBug, origin: Origin, record: Record) -> Outcome:
        place = self.checkouts.place(origin.folder, origin.name)
        own = stored.files.get(origin.folder)
        is_as_it_was = own is not None and (own.name, own.text) == (origin.name, record.text) and origin.is_on_disk
        if own and is_as_it_was and (place is None or place.is_untouched_since(own.commit)):
            forget_deletions(stored, origin.root or origin.folder)
            return _outcome(stored, origin)
        if _is_cut_short(stored, origin, record):
            note = "it has been cut short since it was last read; restore the rest"
            return Outcome(origin.shown, stored.bug.public_id, "refused", [note])

        ancestry = ancestry_of(stored)
        if _replaces_summary(stored, record):
            outcome = self._replace_summary(stored, origin, record)
            stamps = Stamps({"": ancestry.now})
        else:
            lineage = place_text(stored, ancestry, origin, record, self.checkouts)
            behind = ancestry.left_behind(lineage)
            outcome = self._merge(stored, origin, record, lineage.base, ancestry.answered(lineage))
            if behind and not is_as_it_was:
                outcome.notes.append(_old_copy_note(behind, is_edited=bool(lineage.edits())))
            stamps = ancestry.stamps_once_read(lineage)

        file = file_of(origin, record, stamps, place)
        for vacated in vacated_files(stored, origin, self._disk):
            if vacated.folder != origin.folder:
                stored.drop_file(vacated, file.moves)
        stored.put_file(file)
        if origin.is_on_disk:
            forget_deletions(stored, origin.root or origin.folder)
        return outcome

    def _take_log(self, origin: Origin, records: Sequence[Record], last_log: dict[EntryKey, Origin]) -> list[Outcome]:
        keys = [EntryKey.of(record.id, record.values) for record in records]
        messages = Counter(key.without_message for key in last_log)
        matches = match_entries(keys, self.by_key.values(), messages)
        differing = [
            records[at].text for at, stored in matches.items() if stored.draft.log_entry not in ("", records[at].text)
        ]
        old = old_entries(self.checkouts.place(origin.folder, origin.name), differing)
        outcomes = []
        for position, record in enumerate(records):
            stored = matches.get(position)
            if stored and last_log[keys[position]] != origin:
                outcomes.append(_outcome(stored, origin))
            elif stored and record.text in old:
                outcomes.append(_outcome(stored, origin))
                outcomes[-1].notes.append("it is an old copy, so it changes nothing")
            else:
                outcomes.append(self._take_entry(origin, record, stored))
        return outcomes

    def _take_entry(self, origin: Origin, record: Record, stored: StoredBug | None) -> Outcome:
        if stored is None:
            stored, outcome = self._create(origin, record)
        elif stored.draft.log_entry == record.text:
            return _outcome(stored, origin)
        elif (base := stored.logged()) is not None:
            outcome = self._merge(stored, origin, record, base, list(base.items()))
        elif stored.bug.bundled:
            outcome = self._replace_summary(stored, origin, record)
        else:
            outcome = _outcome(stored, origin)  # It has a Markdown record, made from this entry.
        stored.draft.log_entry = record.text
        stored.draft.changed.add("log_entry")
        return outcome

    def _create(self, origin: Origin, record: Record) -> tuple[StoredBug, Outcome]:
        public_id, notes = record.id, list(record.warnings)
        if ids.key_of(public_id) in self.by_key:
            public_id = self._free_id(ids.without_suffix(record.id))
            notes.append(f"another bug has the id {record.id}, so this one is {public_id}")
        draft = Draft.new(public_id, record.values, self.actor, "imported", origin.name)
        draft.events[0].at = self._began  # The same for all, so that bugs which came together can be told.
        draft.bug.bundled = origin.folder == BugFile.BUNDLED
        if "scenarios" in record.values:
            self.links.append((draft.bug, [], record.values["scenarios"]))
        outcome = Outcome(origin.shown, public_id, "created", notes, stamp=ids.digest(record.text))
        return self._add(StoredBug(draft)), outcome

    def _free_id(self, stem: str) -> str:
        first = max(2, len(self.families[ids.family_of(stem)]))
        candidates = (f"{stem}~{number}" for number in count(first))
        return next(each for each in candidates if ids.key_of(each) not in self.by_key)

    def _merge(self, stored: StoredBug, origin: Origin, record: Record, base: Values, seen: Seen = ()) -> Outcome:
        before = dict(stored.draft.values)
        place = self.checkouts.place(origin.folder, origin.name)
        branch = side_branch(place)
        source = f"{origin.name} on {branch}" if branch else origin.name
        changes = merge_into(stored, base, record.values, seen, source, self.actor)
        if place and not origin.name.lower().endswith(".json"):
            note_edits(stored, place, base, record.values, changes)
        if "scenarios" in changes:
            self.links.append((stored.bug, before.get("scenarios", []), changes["scenarios"] or []))
        outcome = _outcome(stored, origin, [label_of(name) for name in changes])
        outcome.notes += record.warnings
        at_stake = sorted([*changes, *stored.disputed])
        outcome.stamp = ids.digest(repr([(name, before.get(name), record.values.get(name)) for name in at_stake]))
        return outcome

    def _replace_summary(self, stored: StoredBug, origin: Origin, record: Record) -> Outcome:
        draft = stored.draft
        file = stored.files.get(BugFile.BUNDLED)
        summary = stored.read(file).values if file else {}
        outcome = self._merge(stored, origin, record, base_under_summary(summary, draft.values, record.values))
        # How the summary differed is not the bug's history.
        proposals = [event for event in draft.events if event.kind != "changed"]
        draft.events = [timeline.event(draft.bug, self.actor, "imported", new=origin.name), *proposals]
        draft.bug.bundled, draft.bug.public_id = False, record.id
        draft.changed.add("id")
        draft.values = {name: draft.values[name] for name in record.values | draft.values if name in draft.values}
        if file:
            stored.forget_file(file)
        outcome.public_id, outcome.changed = record.id, ["replaces the bundled summary"]
        if outcome.result == "unchanged":
            outcome.result = "updated"
        return outcome


def _load(families: Sequence[str], with_formers: bool = False) -> list[StoredBug]:
    listed, every_pk = listed_texts(families), Bug.objects.values_list("pk", flat=True)
    pks = sorted(every_pk.filter(family__in=listed).union(every_pk.filter(key__in=listed)))
    found = []
    for some in batches(pks):
        found += stored_bugs.load(Bug.objects.filter(pk__in=some), with_formers=with_formers)
    return found


def _as_it_is_now(origin: Origin, record: Record, disk: Disk) -> Record:
    """Read a record's file again, since another sync may have rewritten it before its bug was loaded."""
    text = disk.text(origin.folder, origin.name)
    if text is None or text == record.text:
        return record
    current = read_markdown(storable(text), origin.name)
    if current.id != record.id or current.text != text:
        raise InputError("it changed while it was being read; try again")
    return current


def _file_behind_upload(stored: StoredBug, origin: Origin, record: Record, disk: Disk) -> Origin:
    """Find the synced file in which someone has just saved an upload's very text, so that git can place it."""
    if all(text.text != record.text for text in stored.texts()):
        for file in stored.files.values():
            if disk.text(file.folder, file.name) == record.text:
                root = file.folder.removesuffix("/" + file.subfolder.rstrip("/"))
                return Origin(file.folder, file.name, origin.shown, root)
    return origin


def _is_cut_short(stored: StoredBug, origin: Origin, record: Record) -> bool:
    own = stored.files.get(origin.folder)
    texts = stored.texts()
    if any(text.text == record.text for text in texts):
        return False
    earlier = [own] if own and origin.is_on_disk else texts
    return any(is_cut_short(record.text, record.values, text.text, stored.read(text).values) for text in earlier)


def _replaces_summary(stored: StoredBug, record: Record) -> bool:
    """Say whether this is the real record of a bundled bug.

    A summary that comes back from our own export or download, under its own title, is still a summary.
    """
    if not stored.bug.bundled:
        return False
    ours = [text for text in stored.texts() if text.folder != BugFile.BUNDLED or text.text == record.text]
    return all(stored.read(text).values.get("title") != record.values.get("title") for text in ours)


def _second_file(stored: StoredBug, origin: Origin, record: Record, original: BugFile) -> Outcome:
    if any(text.text == record.text for text in stored.texts()):
        return _outcome(stored, origin)
    note = f"{original.subfolder}{original.name} holds the same bug; keep one of the two files"
    return Outcome(origin.shown, stored.bug.public_id, "refused", [note])


def _old_copy_note(names: set[str], is_edited: bool) -> str:
    if "status" in names:
        names = names - {"status_updated"}
    what = "an edit of an old copy" if is_edited else "an old copy"
    return f"it is {what}, so it does not change {', '.join(sorted(map(label_of, names)))}"


def _outcome(stored: StoredBug, origin: Origin, changed: Sequence[str] = ()) -> Outcome:
    outcome = Outcome(origin.shown, stored.bug.public_id, "updated" if changed else "unchanged", [], list(changed))
    if stored.disputed:
        outcome.result = "conflicting"
        labels = ", ".join(map(label_of, stored.disputed))
        outcome.notes.append(f"{labels} changed on both sides; pick one on the conflicts page")
    return outcome
