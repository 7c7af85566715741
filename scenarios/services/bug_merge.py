"""Which bug an incoming record is, and what it changes there."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from itertools import count

from django.db import transaction
from django.db.models import Q

from scenarios.models.bugs import Bug, BugConflict, BugFile
from scenarios.models.bulk import batches
from scenarios.records import ids
from scenarios.records.buglog import read_entry
from scenarios.records.dates import read_date
from scenarios.records.fields import DESCRIPTION, Record, Values, label_of
from scenarios.records.markdown import read_markdown
from scenarios.records.merge import merge
from scenarios.services import timeline
from scenarios.services.actor import Actor
from scenarios.services.bug_store import Draft, drafts_of, lock_ids, store
from scenarios.services.bugs import follow_scenarios


@dataclass(frozen=True)
class Origin:
    folder: str
    name: str
    shown: str = field(default="", compare=False)


@dataclass
class Outcome:
    source: str
    public_id: str
    result: str
    notes: list[str] = field(default_factory=list)
    changed: list[str] = field(default_factory=list)


@dataclass(eq=False)
class _Known:
    draft: Draft
    # By folder, the latest last.
    files: dict[str, BugFile] = field(default_factory=dict)
    conflicts: dict[str, BugConflict] = field(default_factory=dict)

    def logged(self) -> Values | None:
        return read_entry(json.loads(self.draft.log_entry)).values if self.draft.log_entry else None

    def filed(self, origin: Origin | None = None, text: str = "") -> Record | None:
        file = base_for(list(self.files.values()), origin.folder if origin else "", text)
        return read_markdown(file.text, file.name) if file else None


def base_for(files: Sequence[BugFile], folder: str = "", text: str = "") -> BugFile | None:
    """The base for a text found in a folder: that folder's, unless the text is a copy of a later one.

    `files` has the latest last, which serves for a folder that is new to the bug.
    """
    own = next((at for at, file in enumerate(files) if file.folder == folder), None)
    copy = next((file for file in files[own or 0 :] if file.text == text), None)
    return copy or (files[-1 if own is None else own] if files else None)


def store_files(files: Iterable[BugFile]) -> None:
    BugFile.objects.bulk_create(
        files, update_conflicts=True, unique_fields=["bug", "folder"], update_fields=["name", "text", "at"]
    )


def _moment(values: Values) -> object:
    return read_date(values.get("timestamp", "")) or values.get("timestamp")


class Merger:
    """Takes one batch a transaction. A dry run takes no lock, and keeps in memory what it would have stored."""

    def __init__(self, actor: Actor, origins: set[Origin], dry_run: bool) -> None:
        self.actor, self.origins, self.dry_run = actor, origins, dry_run
        self.by_key: dict[str, _Known] = {}
        self.families: defaultdict[str, list[_Known]] = defaultdict(list)
        self.files: dict[tuple[str, str], BugFile] = {}
        self.conflicts: dict[tuple[str, str], BugConflict] = {}
        self.links: list[tuple[Bug, list[str], list[str]]] = []

    def take_markdown(self, found: Sequence[tuple[Origin, Record]]) -> list[Outcome]:
        with self._transaction():
            self._load([record for _, record in found])
            outcomes = [self._take_file(origin, record) for origin, record in found]
            self._flush()
        return outcomes

    def take_log(self, origin: Origin, records: Sequence[Record]) -> list[Outcome]:
        with self._transaction():
            self._load(records)
            matches = self._match_entries(records)
            outcomes = [self._take_entry(origin, record, matches.get(at)) for at, record in enumerate(records)]
            self._flush()
        return outcomes

    def _transaction(self) -> AbstractContextManager[object]:
        return nullcontext() if self.dry_run else transaction.atomic()

    def _load(self, records: Sequence[Record]) -> None:
        if not self.dry_run:
            lock_ids()
        for families in batches(sorted({ids.family_of(record.id) for record in records})):
            bugs = Bug.objects.filter(Q(family__in=families) | Q(key__in=families))
            drafts = drafts_of(bugs, lock=not self.dry_run)
            fresh = {draft.bug.pk: self._add(draft) for draft in drafts if draft.bug.key not in self.by_key}
            for file in BugFile.objects.filter(bug__in=list(fresh)).order_by("at", "pk"):
                fresh[file.bug_id].files[file.folder] = file
            for conflict in BugConflict.objects.filter(bug__in=list(fresh)):
                fresh[conflict.bug_id].conflicts[conflict.field] = conflict

    def _add(self, draft: Draft) -> _Known:
        known = self.by_key[draft.bug.key] = _Known(draft)
        for family in {draft.bug.family, ids.family_of(draft.bug.key)}:
            self.families[family].append(known)
        return known

    def _flush(self) -> None:
        if self.dry_run:
            return
        for some in batches(list(self.by_key.values())):
            store([known.draft for known in some])
        store_files(self.files.values())
        BugConflict.objects.bulk_create(
            self.conflicts.values(),
            update_conflicts=True,
            unique_fields=["bug", "field"],
            update_fields=["theirs", "source"],
        )
        for bug, before, after in self.links:
            follow_scenarios(bug, before, after, self.actor)
        for held in (self.by_key, self.families, self.files, self.conflicts, self.links):
            held.clear()

    def _match_file(self, origin: Origin, record: Record) -> _Known | None:
        key, family = ids.key_of(record.id), self.families[ids.family_of(record.id)]
        for known in family:
            if (file := known.files.get(origin.folder)) and file.name == origin.name:
                return known
        for known in sorted(family, key=lambda known: known.draft.bug.key != key):
            file, base = known.files.get(origin.folder), known.filed()
            if file and Origin(file.folder, file.name) in self.origins and file.text != record.text:
                continue  # its own file is still there, beside this one
            has_id = key in (known.draft.bug.key, base and ids.key_of(base.id))
            moments = (_moment(known.draft.values), _moment(base.values if base else known.draft.values))
            if has_id and (known.draft.bug.bundled or _moment(record.values) in moments):
                return known
        return None

    def _take_file(self, origin: Origin, record: Record) -> Outcome:
        known, holder = self._match_file(origin, record), self.by_key.get(ids.key_of(record.id))
        if holder and origin.folder == BugFile.BUNDLED:
            return Outcome(origin.shown, record.id, "unchanged")
        file = known.files.get(origin.folder) if known else None
        if known is None:
            known, outcome = self._create(origin, record)
            if holder:
                self._dispute(holder, "id", known.draft.bug.public_id, origin)
                outcome.notes.append("to give it the id, renumber the other on the conflicts page")
        elif file and file.text == record.text:
            outcome = self._outcome(known, origin, [])
            if Origin(file.folder, file.name) in self.origins:
                return outcome
        else:
            base = known.filed(origin, record.text)
            # A summary that comes back from our own export, under its own title, is still a summary.
            is_real = not (
                base and (file or base.text == record.text) and base.values.get("title") == record.values.get("title")
            )
            outcome = self._merge(known, origin, record, base.values if base else known.logged() or {}, is_real)
        file = BugFile(bug=known.draft.bug, folder=origin.folder, name=origin.name, text=record.text)
        known.files.pop(origin.folder, None)
        known.files[origin.folder] = self.files[known.draft.bug.key, origin.folder] = file
        return outcome

    def _match_entries(self, records: Sequence[Record]) -> dict[int, _Known]:
        """By id, timestamp and message; then by id and timestamp, where both sides have one such; then summaries."""

        def identify(public_id: str, values: Values) -> tuple[object, ...]:
            return ids.family_of(public_id), _moment(values), values.get(DESCRIPTION)

        ours = {
            known: identify(known.draft.bug.family, known.logged() or known.draft.values)
            for known in self.by_key.values()
        }
        theirs = [identify(record.id, record.values) for record in records]
        our_pairs, their_pairs = (Counter(each[:2] for each in side) for side in (ours.values(), theirs))
        rules: list[tuple[int, Callable[[_Known], bool]]] = [
            (3, lambda known: True),
            (2, lambda known: our_pairs[ours[known][:2]] == their_pairs[ours[known][:2]] == 1),
            (1, lambda known: known.draft.bug.bundled),
        ]
        matches: dict[int, _Known] = {}
        for parts, applies in rules:
            free = defaultdict(list)
            for known in reversed(ours):
                if applies(known):
                    free[ours[known][:parts]].append(known)
            for at, identity in enumerate(theirs):
                if at not in matches and free.get(identity[:parts]):
                    matches[at] = free[identity[:parts]].pop()
                    del ours[matches[at]]
        return matches

    def _take_entry(self, origin: Origin, record: Record, known: _Known | None) -> Outcome:
        if known is None:
            known, outcome = self._create(origin, record)
        elif known.draft.log_entry == record.text:
            return self._outcome(known, origin, [])
        elif (base := known.logged()) is not None:
            outcome = self._merge(known, origin, record, base)
        elif known.draft.bug.bundled and (summary := known.filed()):
            outcome = self._merge(known, origin, record, summary.values)
            if not self.dry_run:
                known.draft.bug.files.filter(folder=BugFile.BUNDLED).delete()
        else:
            outcome = self._outcome(known, origin, [])  # it has a Markdown record, made from this entry
        known.draft.log_entry = record.text
        known.draft.changed.add("log_entry")
        return outcome

    def _create(self, origin: Origin, record: Record) -> tuple[_Known, Outcome]:
        public_id, notes = record.id, list(record.warnings)
        if ids.key_of(public_id) in self.by_key:
            stem = ids.without_suffix(record.id)
            first = max(2, len(self.families[ids.family_of(stem)]))
            public_id = next(each for n in count(first) if ids.key_of(each := f"{stem}~{n}") not in self.by_key)
            notes.append(f"another bug has the id {record.id}, so this one is {public_id}")
        draft = Draft.new(public_id, record.values, self.actor, "imported", origin.name)
        draft.bug.bundled = origin.folder == BugFile.BUNDLED
        if "scenarios" in record.values:
            self.links.append((draft.bug, [], record.values["scenarios"]))
        return self._add(draft), Outcome(origin.shown, public_id, "created", notes)

    def _merge(self, known: _Known, origin: Origin, record: Record, base: Values, is_real: bool = True) -> Outcome:
        draft = known.draft
        changes, conflicts = merge(base, draft.values, record.values, known.conflicts)
        changed = [label_of(name) for name in changes]
        if draft.bug.bundled and is_real:
            draft.bug.bundled, draft.bug.public_id = False, record.id
            draft.events.append(timeline.event(draft.bug, self.actor, "imported", new=origin.name))
            history = len(draft.events)
            draft.apply(changes, self.actor)
            del draft.events[history:]  # how the summary differed is not the bug's history
            draft.changed.add("id")
            draft.values = {name: draft.values[name] for name in record.values | draft.values if name in draft.values}
            changed = ["replaces the bundled summary"]
        else:
            draft.apply(changes, self.actor)
        if "scenarios" in changes:
            self.links.append((draft.bug, base.get("scenarios", []), changes["scenarios"] or []))
        for name in [name for name in known.conflicts if name != "id"]:
            if base.get(name) != record.values.get(name) == draft.values.get(name):
                self.conflicts.pop((draft.bug.key, name), None)
                if known.conflicts.pop(name) and not self.dry_run:
                    draft.bug.conflicts.filter(field=name).delete()
        for name, theirs in conflicts.items():
            self._dispute(known, name, theirs, origin)
        outcome = self._outcome(known, origin, changed)
        outcome.notes += record.warnings
        return outcome

    def _dispute(self, known: _Known, name: str, theirs: object, origin: Origin) -> None:
        conflict = BugConflict(bug=known.draft.bug, field=name, theirs=theirs, source=origin.name)
        known.conflicts[name] = self.conflicts[known.draft.bug.key, name] = conflict

    def _outcome(self, known: _Known, origin: Origin, changed: list[str]) -> Outcome:
        outcome = Outcome(origin.shown, known.draft.bug.public_id, "updated" if changed else "unchanged", [], changed)
        if disputed := [label_of(name) for name in known.conflicts if name != "id"]:
            outcome.result = "conflicting"
            outcome.notes.append(f"{', '.join(disputed)} changed on both sides; pick one on the conflicts page")
        return outcome
