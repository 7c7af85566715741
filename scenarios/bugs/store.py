"""The one way that a record is changed: load it as a draft, change the draft, store it."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple
from uuid import UUID

from django.db.models import Max, QuerySet

from scenarios.bugs import risk, timeline
from scenarios.bugs.duplicates import counting
from scenarios.bugs.events import bugs_created, records_changed
from scenarios.bugs.index import IndexEntry, entries_by_pk, entries_of, index_bugs
from scenarios.bugs.models import TERM_LENGTH, UNDATED, WORD_LENGTH, Bug, BugConflict, BugEvent, BugRecord
from scenarios.bugs.search import index
from scenarios.bugs.status_times import status_times
from scenarios.bugs.statuses import is_outdated_note
from scenarios.bugs.timeline import as_one_entry
from scenarios.core.actor import Actor, Via
from scenarios.core.models.bulk import Row, insert_ready, insert_rows, json_text, ready_rows
from scenarios.core.models.quick import fields_of
from scenarios.errors import RefusedError
from scenarios.records import fields, ids, kinds
from scenarios.records.dates import is_after, read_date
from scenarios.records.fields import DESCRIPTION, UNKNOWN, Values, as_text
from scenarios.records.paths import path_and_note
from scenarios.records.titles import whole_sentence
from scenarios.text import quoted

# Changes to these leave the search index as it is.
_UNINDEXED = {"status", "status_updated", "severity", "last_seen", "occurrences", "gitea_synced_status", "seen_again"}
_OCCURRENCE_DATES = {"last_seen", "status_updated"}
# The columns that follow from runs, sign-offs and other bugs, and not from the record.
_DERIVED = ("verification", "evidence", *risk.COLUMNS)
_RISK_FIELDS = {"id", "severity", "occurrences", "files"}


class _NewRows(NamedTuple):
    bug: Row
    fields: str
    entry: IndexEntry


@dataclass(eq=False)
class Draft:
    bug: Bug
    values: Values = field(default_factory=dict)
    log_entry: str = ""
    changed: set[str] = field(default_factory=set)
    events: list[BugEvent] = field(default_factory=list)
    # Dates in records are often whole days, so within one day only we can know which came first.
    seen_again: bool | None = None
    _rows: _NewRows | None = field(default=None, init=False, repr=False)

    @classmethod
    def new(cls, public_id: str, values: Values, actor: Actor, kind: str, source: str = "") -> "Draft":
        bug = Bug(public_id=public_id, key=ids.key_of(public_id), family=ids.family_of(public_id))
        return cls(bug, dict(values), changed={"id", *values}, events=[timeline.event(bug, actor, kind, new=source)])

    def apply(self, changes: Values, actor: Actor, batch: UUID | None = None) -> None:
        if "status" in changes and is_outdated_note(self.values.get("status_note", ""), changes["status"] or ""):
            changes = changes | {"status_note": changes.get("status_note")}
        for name, value in changes.items():
            old = self.values.get(name)
            if (value or None) == old:
                continue
            if value:
                self.values[name] = value
            else:
                del self.values[name]
            self.changed.add(name)
            if name == "gitea_synced_status":
                continue  # the sync's own bookkeeping
            before, after = as_text(name, old), as_text(name, value or None)
            self.events.append(
                timeline.event(self.bug, actor, "changed", field=name, old=before, new=after, batch=batch)
            )


def next_id() -> str:
    return f"bug-{(Bug.objects.aggregate(highest=Max('number'))['highest'] or 0) + 1}"


def claim_id(wanted: str | None) -> str:
    """Return the id asked for, or else the next. Call it in a transaction. `1800` is short for `bug-1800`."""
    public_id = ids.spelled_out(ids.checked(wanted or next_id()))
    if Bug.objects.filter(key=ids.key_of(public_id)).exists():
        raise RefusedError(f"the id {quoted(public_id)} is taken; the next free one is {next_id()}")
    return public_id


def drafts_of(bugs: QuerySet[Bug]) -> list[Draft]:
    """Load bugs with their records. To store the drafts, load them inside the same transaction."""
    found = list(bugs.order_by("pk"))
    records = BugRecord.objects.in_bulk([bug.pk for bug in found])
    return [Draft(bug, dict(records[bug.pk].fields), records[bug.pk].log_entry) for bug in found]


def _fill_columns(draft: Draft, status_time: str = "") -> None:
    """Set the bug's columns from its record. `status_time` is a more exact `status_updated`, if one is known."""
    bug, values = draft.bug, draft.values
    bug.key, bug.sort_key = ids.key_of(bug.public_id), ids.sort_key(bug.public_id)
    bug.number = ids.number_of(bug.public_id)
    title = values.get("title") or fields.headline(values.get(DESCRIPTION, "")) or bug.public_id
    bug.title = fields.headline(title, 300)
    for name in ("status", "severity"):
        setattr(bug, name, values.get(name, UNKNOWN)[:WORD_LENGTH])
    for name in ("component", "assignee", "gitea_synced_status"):
        setattr(bug, name, values.get(name, "")[:WORD_LENGTH])
    bug.tag_lines = "".join(f"{tag}\n" for tag in values.get("tags", ()))
    bug.reported = read_date(values.get("timestamp", "")) or UNDATED
    bug.last_seen = read_date(values.get("last_seen", "")) or bug.reported
    bug.occurrences = values.get("occurrences", 0)
    bug.legacy = values.get("legacy", False)
    bug.gitea_issue = values.get("gitea_issue")
    bug.contradictory = bool(fields.contradiction(values))
    if draft.seen_again is not None:
        bug.own_seen_again = draft.seen_again
    elif draft.changed & _OCCURRENCE_DATES:
        bug.own_seen_again = is_after(values.get("last_seen", ""), status_time or values.get("status_updated", ""))
    bug.duplicate_of = values.get("duplicate_of", "")[:120]
    bug.seen_again = bug.own_seen_again and not bug.duplicate_of  # A duplicate's occurrences are its original's.
    if draft.changed - _UNINDEXED:
        _fill_description(bug, values)


def _fill_description(bug: Bug, values: Values) -> None:
    """Fill the columns that tell a bug apart from other reports, and that say what it has in common with them."""
    files = values.get("files", [])
    bug.file_count = len(files)
    bug.first_file = path_and_note(files[0])[0][:TERM_LENGTH] if files else ""
    bug.sentence = whole_sentence(values)
    bug.crash_signature = kinds.crash_signature(values)
    bug.kind = kinds.kind_of(bug.public_id, values, bug.crash_signature)


def take_known_crashes(drafts: Sequence[Draft]) -> None:
    """Give each bug whose record quotes no crash the kind of the first crash that a run showed for it."""
    waiting = {draft.bug.pk: draft for draft in drafts if not draft.bug.crash_signature}
    crashed = Bug.objects.filter(pk__in=list(waiting), crashes__isnull=False)
    for key, signature in crashed.values_list("pk", "crashes__signature").order_by("crashes__pk"):
        if draft := waiting.pop(key, None):
            bug = draft.bug
            bug.crash_signature, bug.kind = signature, kinds.kind_of(bug.public_id, draft.values, signature)
            bug.save(update_fields=["crash_signature", "kind"])


def prepare(drafts: Iterable[Draft]) -> None:
    """Do the part of storing new bugs that needs no lock. They must not be changed between this and `store`."""
    new = [draft for draft in drafts if not draft.bug.pk and not draft._rows]
    for draft in new:
        _fill_columns(draft)
        risk.score_new(draft.bug)
    bugs = ready_rows([draft.bug for draft in new])
    records = [json_text(list(draft.values.items())) for draft in new]
    entries = entries_of([(draft.bug, draft.values) for draft in new])
    for draft, rows in zip(new, map(_NewRows, bugs, records, entries), strict=True):
        draft._rows = rows


def _insert_new_bugs(drafts: Sequence[Draft]) -> dict[int, IndexEntry]:
    """Insert bugs with their records, set their primary keys, and return what the index is to hold of them."""
    if not drafts:
        return {}
    prepare(drafts)
    prepared = [(draft, draft._rows) for draft in drafts if draft._rows]
    insert_ready(Bug, [rows.bug for _, rows in prepared])
    keys = index.listed_texts([draft.bug.key for draft in drafts])
    pks = dict(Bug.objects.filter(key__in=keys).values_list("key", "pk"))
    for draft in drafts:
        draft.bug.pk = pks[draft.bug.key]
    records = [(draft.bug.pk, rows.fields, draft.log_entry) for draft, rows in prepared]
    insert_rows(BugRecord._meta.db_table, ("bug_id", "fields", "log_entry"), records)
    timeline.write([event for draft in drafts for event in draft.events])
    return {draft.bug.pk: rows.entry for draft, rows in prepared}


def _record_row(draft: Draft) -> BugRecord:
    return BugRecord(bug_id=draft.bug.pk, fields=list(draft.values.items()), log_entry=draft.log_entry)


@as_one_entry()
def store(drafts: Sequence[Draft]) -> None:
    """Write records with their columns, timeline, index and outbox, in the caller's transaction."""
    drafts = [draft for draft in drafts if draft.changed]
    if not drafts:
        return
    known = [draft for draft in drafts if draft.bug.pk]
    new = [draft for draft in drafts if not draft.bug.pk]
    entries = _insert_new_bugs(new)
    by_dates = [draft for draft in known if draft.seen_again is None and draft.changed & _OCCURRENCE_DATES]
    times = status_times({draft.bug.pk: draft.values for draft in by_dates})
    for draft in known:
        _fill_columns(draft, times.get(draft.bug.pk, ""))
    columns = [column.name for column in fields_of(Bug) if column.name not in ("id", *_DERIVED)]
    Bug.objects.bulk_create(
        [draft.bug for draft in known], update_conflicts=True, unique_fields=["id"], update_fields=columns
    )
    BugRecord.objects.bulk_create(
        [_record_row(draft) for draft in known],
        update_conflicts=True,
        unique_fields=["bug"],
        update_fields=["fields", "log_entry"],
    )
    reworded = [draft for draft in known if draft.changed - _UNINDEXED]
    take_known_crashes(reworded)
    timeline.write([entry for draft in known for entry in draft.events])
    named = index_bugs(entries | entries_by_pk([(draft.bug, draft.values) for draft in reworded]))
    risk.rescore([draft.bug.pk for draft in drafts if draft.changed & _RISK_FIELDS], named)
    _close_agreed_conflicts({draft.bug.pk: draft.values for draft in known})
    counting.recount([_change_of(draft) for draft in drafts])
    bugs_created.send([draft.bug for draft in new])
    records_changed.send({draft.bug: draft.changed for draft in drafts})
    for draft in drafts:
        draft.changed, draft.events, draft._rows = set(), [], None


def _change_of(draft: Draft) -> counting.Change:
    if draft.events:
        actor = Actor(draft.events[-1].actor, Via(draft.events[-1].via))
    else:
        actor = Actor("xceweb", Via.IMPORT)
    return counting.Change(draft.bug, draft.changed, actor, draft.seen_again)


def _close_agreed_conflicts(values: dict[int, Values]) -> None:
    conflicts = BugConflict.objects.filter(bug__in=list(values))
    agreed = [each.pk for each in conflicts if values[each.bug_id].get(each.field) == each.theirs]
    BugConflict.objects.filter(pk__in=agreed).delete()
