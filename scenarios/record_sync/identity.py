"""Which bug an incoming record is. An id alone does not say: two people can give out the same one."""

from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from typing import NamedTuple

from scenarios.bugs.models import BugFile
from scenarios.errors import InputError
from scenarios.record_sync.disk import Disk
from scenarios.record_sync.files import Origin, way_to
from scenarios.record_sync.stored_bugs import StoredBug
from scenarios.records import ids
from scenarios.records.dates import read_date
from scenarios.records.fields import DESCRIPTION, Record, Values
from scenarios.records.markdown import read_stored

_SAME_TIMESTAMP_AND_TITLE = 2


def _moment(values: Values) -> datetime | str | None:
    return read_date(values.get("timestamp", "")) or values.get("timestamp")


def likeness(stored: StoredBug, record: Record) -> int:
    """Count how many of its timestamp and title a record shares with the bug, now or in any of its texts: 0, 1 or 2.

    It is 0 for a record with an id that the bug never had.
    """
    records = [stored.read(text) for text in stored.texts()]
    keys = {stored.bug.key, stored.bug.family, *(ids.key_of(each.id) for each in records)}
    if ids.key_of(record.id) not in keys:
        return 0
    versions = [stored.draft.values, *(each.values for each in records)]
    has_timestamp = any(_moment(values) == _moment(record.values) for values in versions)
    has_title = "title" in record.values and any(values.get("title") == record.values["title"] for values in versions)
    return has_timestamp + has_title


def as_record_of(stored: StoredBug, text: str | None, name: str) -> Record | None:
    """Read a text as a record of this bug. Return None if it is unreadable, or another bug's."""
    if text is None:
        return None
    try:
        record = read_stored(text, name)
    except InputError:
        return None
    return record if likeness(stored, record) else None


def files_nearby(stored: StoredBug, origin: Origin) -> list[BugFile]:
    """List the bug's other files in the folder that is being read, or below it."""
    if not origin.is_on_disk:
        return []
    below = [file for file in stored.files.values() if way_to(file.folder, origin.root or origin.folder) is not None]
    return [file for file in below if Origin(file.folder, file.name) != origin]


def is_still_there(stored: StoredBug, file: BugFile, disk: Disk) -> bool:
    text = disk.text(file.folder, file.name)
    return text == file.text or as_record_of(stored, text, file.name) is not None


def _is_its_place(stored: StoredBug, origin: Origin) -> bool:
    file = stored.files.get(origin.folder)
    return file is not None and file.name == origin.name


class Match(NamedTuple):
    stored: StoredBug
    # The bug's own file, if the record is a second file of the same bug beside it.
    original: BugFile | None = None


def match_file(
    origin: Origin, record: Record, family: Iterable[StoredBug], origins: set[Origin], disk: Disk
) -> Match | None:
    """Find which of the bugs with its id a Markdown record is. `origins` are all the files being read."""
    key = ids.key_of(record.id)

    def rank(stored: StoredBug) -> tuple[int, bool, bool]:
        return likeness(stored, record), _is_its_place(stored, origin), stored.bug.key == key

    for stored in sorted(family, key=rank, reverse=True):
        if stored.bug.bundled and stored.bug.key == key:
            return Match(stored)  # A summary stands in for whichever record has its id.
        shared = likeness(stored, record)
        if _is_its_place(stored, origin) and (shared or "title" not in record.values):
            return Match(stored)  # What is left of a file that lost its title is no other bug.
        if not shared:
            continue
        beside = [file for file in files_nearby(stored, origin) if Origin(file.folder, file.name) in origins]
        original = next((file for file in beside if is_still_there(stored, file, disk)), None)
        if original is None:
            return Match(stored)
        if shared == _SAME_TIMESTAMP_AND_TITLE or record.text == original.text:
            return Match(stored, original)
        # Otherwise someone copied that file to start another bug, and left the id as it was.
    return None


class EntryKey(NamedTuple):
    """What a log entry is known by. Logs reuse ids, so it takes all three."""

    family: str
    moment: datetime | str | None
    message: str | None

    @classmethod
    def of(cls, public_id: str, values: Values) -> "EntryKey":
        return cls(ids.family_of(public_id), _moment(values), values.get(DESCRIPTION))

    @property
    def without_message(self) -> "EntryKey":
        return self._replace(message=None)


def match_entries(
    entries: Sequence[EntryKey], bugs: Iterable[StoredBug], messages: Counter[EntryKey]
) -> dict[int, StoredBug]:
    """Find the bug of each entry of a log, by the entry's position. A bug is matched once at most.

    `messages` counts the different messages of each id and timestamp, in all the logs that are being read.
    """
    unmatched = {stored: EntryKey.of(stored.bug.family, stored.logged() or stored.draft.values) for stored in bugs}
    ours = Counter(key.without_message for key in unmatched.values())
    theirs = Counter(key.without_message for key in entries)
    matches: dict[int, StoredBug] = {}

    def pair_off(candidates: Iterable[StoredBug], view: Callable[[EntryKey], object]) -> None:
        waiting = defaultdict(list)
        for stored in candidates:
            waiting[view(unmatched[stored])].append(stored)
        for position, key in enumerate(entries):
            if position not in matches and waiting.get(view(key)):
                matches[position] = waiting[view(key)].pop(0)
                del unmatched[matches[position]]

    def may_be_reworded(stored: StoredBug) -> bool:
        key = unmatched[stored].without_message
        return isinstance(key.moment, datetime) and ours[key] == theirs[key] == messages[key] == 1

    # The same id, timestamp and message.
    pair_off(unmatched, lambda key: key)
    # The same id and timestamp, where no other bug or entry has them: the message was reworded.
    pair_off(filter(may_be_reworded, unmatched), lambda key: key.without_message)
    # A summary stands in for whichever entry has its id.
    pair_off((stored for stored in unmatched if stored.bug.bundled), lambda key: key.family)
    return matches
