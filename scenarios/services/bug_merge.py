"""Which bug an incoming record is, and what it changes there."""

import json
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass, field
from datetime import datetime
from itertools import count

from django.db import transaction
from django.db.models import Q

from scenarios.models.bugs import Bug, BugConflict, BugFile, FormerText
from scenarios.models.bulk import batches
from scenarios.records import ids
from scenarios.records.buglog import read_entry
from scenarios.records.dates import read_date
from scenarios.records.fields import DESCRIPTION, Record, Values, label_of
from scenarios.records.lineage import differences, is_cut_short, likely_base
from scenarios.records.markdown import read_markdown
from scenarios.records.merge import merge
from scenarios.services import timeline
from scenarios.services.actor import Actor
from scenarios.services.bug_files import Origin, base_for, former, store_files, way_to
from scenarios.services.bug_store import Draft, drafts_of, lock_ids, store
from scenarios.services.bugs import follow_scenarios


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
    # By folder.
    files: dict[str, BugFile] = field(default_factory=dict)
    conflicts: dict[str, BugConflict] = field(default_factory=dict)
    # Replaced by this import, and not stored yet.
    replaced: list[FormerText] = field(default_factory=list)

    def logged(self) -> Values | None:
        return read_entry(json.loads(self.draft.log_entry)).values if self.draft.log_entry else None

    def filed(self) -> Record | None:
        file = max(self.files.values(), key=lambda file: file.at, default=None)
        return read_markdown(file.text, file.name) if file else None

    def history(self) -> list[BugFile | FormerText]:
        """Every text that its files have had, the latest last. A summary counts only until it is replaced."""
        bug = self.draft.bug
        files = [file for file in self.files.values() if bug.bundled or file.folder != BugFile.BUNDLED]
        stored = list(bug.former_texts.all()) if bug.pk else []
        texts: list[BugFile | FormerText] = [*stored, *self.replaced, *files]
        return sorted(texts, key=lambda each: each.at)


def _moment(values: Values) -> object:
    return read_date(values.get("timestamp", "")) or values.get("timestamp")


def _identify(public_id: str, values: Values) -> tuple[object, ...]:
    return ids.family_of(public_id), _moment(values), values.get(DESCRIPTION)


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

    def take_logs(self, logs: Sequence[tuple[Origin, Sequence[Record]]]) -> list[Outcome]:
        """Each log has its own transaction. Of an entry that stands in several, the last log has the say."""
        last = {_identify(record.id, record.values): origin for origin, records in logs for record in records}
        messages = Counter(identity[:2] for identity in last)
        outcomes = []
        for origin, records in logs:
            with self._transaction():
                self._load(records)
                identities = [_identify(record.id, record.values) for record in records]
                matches = self._match_entries(identities, messages)
                for at, record in enumerate(records):
                    if at in matches and last[identities[at]] != origin:
                        outcomes.append(self._outcome(matches[at], origin, []))
                    else:
                        outcomes.append(self._take_entry(origin, record, matches.get(at)))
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
                file.bug = fresh[file.bug_id].draft.bug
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
        store_files(self.files.values(), [text for known in self.by_key.values() for text in known.replaced])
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
        root = origin.root or origin.folder
        for known in sorted(family, key=lambda known: known.draft.bug.key != key):
            near = (file for file in known.files.values() if way_to(file.folder, root) is not None)
            beside = [file.text for file in near if Origin(file.folder, file.name) in self.origins]
            if beside and record.text not in beside:
                continue  # its own file is still there, beside this one
            base = known.filed()
            has_id = key in (known.draft.bug.key, base and ids.key_of(base.id))
            moments = (_moment(known.draft.values), _moment(base.values if base else known.draft.values))
            if has_id and (known.draft.bug.bundled or _moment(record.values) in moments):
                return known
        return None

    def _take_file(self, origin: Origin, record: Record) -> Outcome:
        known, holder = self._match_file(origin, record), self.by_key.get(ids.key_of(record.id))
        if holder and origin.folder == BugFile.BUNDLED:
            return Outcome(origin.shown, record.id, "unchanged")
        own = known.files.get(origin.folder) if known else None
        base: BugFile | FormerText | None = None
        if known is None:
            known, outcome = self._create(origin, record)
            if holder:
                self._dispute(holder, "id", known.draft.bug.public_id, origin)
                outcome.notes.append("to give it the id, renumber the other on the conflicts page")
        elif own and own.text == record.text:
            base, outcome = own, self._outcome(known, origin, [])
            if Origin(own.folder, own.name) in self.origins:
                return outcome
        else:
            base, outcome = self._merge_file(known, origin, record, own)
            if outcome.result == "refused":
                return outcome
            if own:
                known.replaced.append(former(own))
        file = BugFile(
            bug=known.draft.bug, folder=origin.folder, subfolder=origin.subfolder, name=origin.name, text=record.text
        )
        if own:
            file.pk = own.pk
        if base and base.text == record.text:
            file.at = base.at
        known.files[origin.folder] = self.files[known.draft.bug.key, origin.folder] = file
        return outcome

    def _merge_file(
        self, known: _Known, origin: Origin, record: Record, own: BugFile | None
    ) -> tuple[BugFile | FormerText | None, Outcome]:
        """Also gives the text that served as the base, if one is certain."""
        files = sorted(known.files.values(), key=lambda file: file.at)
        base: BugFile | FormerText | None = base_for(files, own, record.text)
        history = [] if base else known.history()
        base = base or next((each for each in reversed(history) if each.text == record.text), None)
        texts = {each.text: read_markdown(each.text, each.name).values for each in ([base] if base else history)}
        if any(is_cut_short(record.text, record.values, text, values) for text, values in texts.items()):
            note = "it has been cut short since it was last read; restore the rest"
            return None, Outcome(origin.shown, known.draft.bug.public_id, "refused", [note])
        logged = None if base else known.logged()
        values = likely_base([*texts.values(), *filter(None, [logged])], record.values)
        # A summary that comes back from our own export, under its own title, is still a summary.
        is_real = not (base and values.get("title") == record.values.get("title"))
        outcome = self._merge(known, origin, record, values, is_real)
        if not own and files and files[-1].text != record.text:
            latest = read_markdown(files[-1].text, files[-1].name).values
            kept = differences(known.draft.values, record.values) & differences(latest, record.values)
            if labels := sorted(label_of(name) for name in kept - known.conflicts.keys()):
                outcome.notes.append(f"it is taken for an older copy, so it does not change {', '.join(labels)}")
        return base, outcome

    def _match_entries(
        self, theirs: Sequence[tuple[object, ...]], messages: Counter[tuple[object, ...]]
    ) -> dict[int, _Known]:
        """By id, timestamp and message; then by id and timestamp, where both sides have one such; then summaries.

        `messages` counts the different messages of each id and timestamp in all the logs of the call.
        """
        ours = {
            known: _identify(known.draft.bug.family, known.logged() or known.draft.values)
            for known in self.by_key.values()
        }
        our_pairs, their_pairs = (Counter(each[:2] for each in side) for side in (ours.values(), theirs))

        def is_unique(pair: tuple[object, ...]) -> bool:
            return isinstance(pair[1], datetime) and our_pairs[pair] == their_pairs[pair] == messages[pair] == 1

        rules: list[tuple[int, Callable[[_Known], bool]]] = [
            (3, lambda known: True),
            (2, lambda known: is_unique(ours[known][:2])),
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
