"""Placing a record's text: finding out, from git where there is one, what its author had seen."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from scenarios.bugs.models import BugFile, FormerText, RecordText
from scenarios.git.checkout import Change
from scenarios.git.history import Version
from scenarios.git.reflog import FileOutcome, outcome_of, outcome_since
from scenarios.record_sync.checkouts import Checkouts, Place
from scenarios.record_sync.disk import Disk, is_here
from scenarios.record_sync.files import Origin, base_for
from scenarios.record_sync.identity import as_record_of, files_nearby, is_still_there
from scenarios.record_sync.stored_bugs import StoredBug, Text
from scenarios.records.ancestry import Ancestry, Lineage, Stamps, State, differing
from scenarios.records.fields import Record, Values
from scenarios.records.merge import one_of

_TRACKED = (RecordText.GitStatus.COMMITTED, RecordText.GitStatus.MODIFIED)
# Finding which of a commit's deleted files was renamed means reading each.
_MOST_RENAMES = 200


def ancestry_of(stored: StoredBug) -> Ancestry:
    states = [stored.state_of(text) for text in stored.texts()]
    if not states and (logged := stored.logged()):
        states = [State(logged, Stamps())]  # The record was made from its log entry, by some other tool.
    return Ancestry(states, stored.draft.values, stored.next_stamp())


def vacated_files(stored: StoredBug, origin: Origin, disk: Disk) -> list[BugFile]:
    """List the bug's files nearby that are gone, now that it has turned up at `origin`."""
    return [file for file in files_nearby(stored, origin) if not is_still_there(stored, file, disk)]


def place_text(stored: StoredBug, ancestry: Ancestry, origin: Origin, record: Record, checkouts: Checkouts) -> Lineage:
    """Work out what a record's author had seen: from git's history, or else from what the file was before."""
    if not origin.is_on_disk:
        return ancestry.unplaced(record.values)
    candidates = vacated_files(stored, origin, checkouts.disk)
    if origin.folder in stored.files:
        candidates.append(stored.files[origin.folder])
    # What the file was when it was last read or written, perhaps under another name or in another subfolder.
    previous = max(candidates, key=lambda file: file.at, default=None)

    place = checkouts.place(origin.folder, origin.name)
    if place is not None:
        file = TrackedFile(stored, place, previous)
        if file.is_in_head:
            return _Placer(file, ancestry, checkouts).place(record) or ancestry.unplaced(record.values)
    elif previous and previous.commit:
        previous = None  # Git was there and cannot be asked now, so this could be any checkout.
    if previous is None:
        return ancestry.unplaced(record.values)
    # Without git, a file is an edit of what it was before, unless it is a copy of a later file.
    files = sorted(stored.files.values(), key=lambda each: each.at)
    base = base_for(files, previous, record.text) or previous
    return ancestry.edited(Lineage.of(stored.state_of(base)), record.values)


class TrackedFile:
    """A bug's file in a checkout, and its versions there."""

    def __init__(self, stored: StoredBug, place: Place, previous: BugFile | None) -> None:
        self.stored, self.place, self.previous = stored, place, previous
        self._records: dict[str | None, Record | None] = {}
        self._in_head = place.checkout.files(place.checkout.head)

    def read(self, blob: str | None) -> Record | None:
        """Read a blob as a record of this bug, or return None if it is none."""
        if blob not in self._records:
            name = self.place.path.rpartition("/")[2]
            self._records[blob] = as_record_of(self.stored, self.place.text_of(blob), name)
        return self._records[blob]

    @cached_property
    def path(self) -> str:
        """Return the file's path in HEAD, which is another if it was moved and that is not committed yet."""
        if self.place.path not in self._in_head:
            for text in reversed(self.stored.texts()):
                if text.path in self._in_head and not self.place.has_file(text.path):
                    return text.path
        return self.place.path

    @property
    def is_in_head(self) -> bool:
        return self.read(self._in_head.get(self.path)) is not None

    def anchored_texts(self) -> list[Text]:
        """List the texts that were read from this file, in any clone. xceweb is past their commits."""
        texts = [text for text in self.stored.texts() if text.standing in _TRACKED]
        # A second file of the bug in the same repository has a history of its own.
        return [text for text in texts if text.path in (self.path, self.place.path) or not self._is_twin(text.path)]

    def _is_twin(self, path: str) -> bool:
        return self.read(self._in_head.get(path)) is not None

    def versions(self, anchors: Sequence[str]) -> list[Version]:
        return self.place.history.versions(self.path, anchors, self._earlier_path)

    def _earlier_path(self, path: str, changes: dict[str, Change]) -> str | None:
        """Find the path that a commit moved the record from, by its identity and not by how alike the texts are."""
        name = path.rpartition("/")[2]
        likely = [text.path for text in self.stored.texts() if text.path in changes]
        if not any(self.read(changes[other].before) for other in likely):
            deleted = [other for other, change in changes.items() if change.after is None]
            likely = sorted(deleted, key=lambda other: not other.endswith(name))[:_MOST_RENAMES]
        return next((other for other in likely if self.read(changes[other].before)), None)


@dataclass
class _Sequel:
    """The version that was made, in some work tree, on top of a text that xceweb read or wrote there."""

    values: Values
    # The text is in a stash, so it was probably out of the way.
    was_stashed: bool


_SequelFinder = Callable[[Text], _Sequel | None]


def _was_made_on(state: State, sequel: _Sequel, start: Lineage, values: Values) -> bool:
    """Say whether the version with `values` is the `sequel` of the text with `state`, and its author saw that text."""
    ahead = start.lacks(state)
    # A rebase changes a commit's other fields, so it is recognised by those that the text or the sequel changed.
    telling = ahead | start.renewed_by(state) | differing(state.values, sequel.values)
    if telling & differing(values, sequel.values):
        return False
    # A stashed text was out of sight, unless some of what it changed is in the version.
    survivors = ahead - differing(state.values, values)
    return bool(survivors) or not sequel.was_stashed


class _Placer:
    """Follows a file from the commits that xceweb is past, through the new ones, to the work tree."""

    def __init__(self, file: TrackedFile, ancestry: Ancestry, checkouts: Checkouts) -> None:
        self.file, self.checkouts = file, checkouts
        self.stored, self.history = file.stored, file.place.history
        self.texts = [(text, self.stored.state_of(text)) for text in self.stored.texts() if not self._is_stranded(text)]
        self.ancestry = replace(ancestry, states=[state for _, state in self.texts])
        self.anchored = file.anchored_texts()
        self.anchors = [text.commit for text in self.anchored]
        # The states that are in git, each with a commit that has it.
        self.committed = [
            (text.commit, self.stored.state_of(text))
            for text in self.anchored
            if text.standing == RecordText.GitStatus.COMMITTED
        ]

    def _is_stranded(self, text: Text) -> bool:
        """Say whether the text is still uncommitted in another clone, so that git cannot have brought it here."""
        if text.standing != RecordText.GitStatus.MODIFIED:
            return False
        place = self.checkouts.place(text.folder, text.name)
        if place is None or place.checkout is self.file.place.checkout:
            return False
        return outcome_of(place.checkout, text.path, text.commit, text.moves).is_in_place

    def place(self, record: Record) -> Lineage | None:
        """Work out the lineage of the work tree's record. Return None if nothing in its history is known."""
        previous = self.file.previous
        is_as_it_was = previous is not None and previous.text == record.text
        if not self.anchors and is_as_it_was and not self.ancestry.unplaced(record.values).edits():
            return None  # It has nothing new whichever way it came, so the whole history need not be read.
        versions = self.file.versions(self.anchors)
        if not any(version.is_known for version in versions):
            self._find_anchors_by_text(versions)
            versions = self.file.versions(self.anchors)
        if not any(version.is_known for version in versions):
            return None

        lineages: dict[Version, Lineage | None] = {}
        for version in versions:
            parents = [lineage for parent in version.parents if (lineage := lineages[parent])]
            lineages[version] = self._lineage_of(version, parents)
        head = lineages[versions[-1]]
        if head is None:
            return None
        if previous and self._was_moved_on_by_hand(previous, head):
            moved = self.stored.state_of(previous)
            head = head.with_values_of(moved, head.lacks(moved))
        if not differing(head.values, record.values):
            return head
        lineage = self._next_version(head, record.values, partial(self._sequel_in_work_tree, values=record.values))
        for name in differing(head.values, record.values):
            if self._may_be_typed_afresh(name, record.values.get(name), head):
                lineage.base[name] = one_of([lineage.base.get(name), head.base.get(name)])
        return lineage

    def _may_be_typed_afresh(self, name: str, value: object, head: Lineage) -> bool:
        """Say whether xceweb knows this value only from files that may still lie uncommitted on another machine."""
        holders = []
        for text, state in self.texts:
            if state.values.get(name) == value and state.stamps[name] > head.stamps[name]:
                holders.append(text)
        return bool(holders) and all(map(self._is_out_of_reach, holders))

    def _is_out_of_reach(self, text: Text) -> bool:
        if text.standing != RecordText.GitStatus.MODIFIED or is_here(text.folder):
            return False
        return self.checkouts.place(text.folder, text.name) is None

    def _was_moved_on_by_hand(self, previous: BugFile, head: Lineage) -> bool:
        """Say whether someone moved and edited the file without committing, and has moved it again, perhaps back.

        That is believed only if it cannot cost anyone else's work: all that the file had over HEAD was theirs.
        """
        if previous.standing != RecordText.GitStatus.UNTRACKED or previous.path == self.file.place.path:
            return False
        outcome = outcome_of_text(previous, self.file.place)
        others_work = any(head.lacks(state) for text, state in self.texts if text is not previous)
        return outcome.is_in_place and not outcome.was_reset and not others_work

    def _find_anchors_by_text(self, versions: Sequence[Version]) -> None:
        """Look in the history for texts that were stored without a commit, or with one that was rewritten."""
        if self.file.place.checkout.is_shallow:
            return  # Its first commit may as well be a return to an old text.
        waiting = list(self.texts)
        for version in versions:
            record = self.file.read(version.blob)
            # Each is taken once, in order: a text that comes round again is a revert.
            for position, (_, state) in enumerate(waiting):
                if record and record.values == state.values:
                    self.anchors.append(version.commit)
                    self.committed.append((version.commit, state))
                    del waiting[: position + 1]
                    break
        # A checkout from before all of them is behind a branch that has one.
        if len(waiting) == len(self.texts):
            self._find_anchors_on_branches()

    def _find_anchors_on_branches(self) -> None:
        for tip in set(self.file.place.checkout.refs.values()) - set(self.file.place.checkout.stashes):
            record = self.file.read(f"{tip}:{self.file.path}")
            if record and any(record.values == state.values for _, state in self.texts):
                self.anchors.append(tip)

    def _lineage_of(self, version: Version, parents: Sequence[Lineage]) -> Lineage | None:
        record = self.file.read(version.blob)
        if record is None:
            # Deleted, or broken for a while: the next readable version is an edit of the last.
            return parents[0] if parents else None
        if version.is_known:
            earlier = [state for commit, state in self.committed if self.history.is_ancestor(commit, version.commit)]
            descendants = [text for text in self.anchored if self.history.is_ancestor(version.commit, text.commit)]
            return self.ancestry.passed(record.values, earlier, [self.stored.state_of(text) for text in descendants])
        if not parents:
            return self._first_version(record.values)
        if len(parents) > 1:
            return self.ancestry.edited(self.ancestry.joined(parents, record.values), record.values)
        return self._next_version(parents[0], record.values, self._committed_sequel)

    def _first_version(self, values: Values) -> Lineage:
        """Work out the lineage of the commit that adds the file, most often from an export."""
        for text, state in reversed(self.texts):
            if text.standing == RecordText.GitStatus.UNTRACKED:
                sequel = self._committed_sequel(text)
                if sequel and sequel.values == values:
                    return self.ancestry.edited(Lineage.of(state), values)
        return self.ancestry.unplaced(values)

    def _next_version(self, parent: Lineage, values: Values, find_sequel: _SequelFinder) -> Lineage:
        """Work out the lineage of the version that follows `parent` and has `values`.

        Say HEAD has `severity: low`, an export writes `high`, and someone makes that `medium` and commits. Git shows
        only low and then medium, but the author saw `high`. So the version's start is first moved on to each
        uncommitted text that it was made on top of, and only what differs from there is an edit.
        """
        start = parent
        for text, state in reversed(self.texts):
            is_newer = start.lacks(state) or start.renewed_by(state)
            sequel = find_sequel(text) if is_newer else None
            if sequel and _was_made_on(state, sequel, start, values):
                start = self._moved_on_to(text, state, sequel, start, values)
        return self.ancestry.edited(start, values)

    def _moved_on_to(self, text: Text, state: State, sequel: _Sequel, start: Lineage, values: Values) -> Lineage:
        """Move a version's start on to a text that its author had in the work tree."""
        moved = self.ancestry.on_top_of(state, start, values, self._rivals_of(text, start))
        if sequel.was_stashed:
            return moved
        # The author has also seen the values that the text went back to, which look the same as the start's.
        return moved.with_values_of(state, start.renewed_by(state))

    def _rivals_of(self, text: Text, parent: Lineage) -> list[State]:
        """List the other states that could have been put in a text's place, as by a squash merge."""
        rivals = []
        for other, state in self.texts:
            was_overwritten = isinstance(other, FormerText) and other.moves == other.moves_when_gone
            is_gone = was_overwritten and other.standing == RecordText.GitStatus.MODIFIED
            if other is not text and not is_gone and parent.lacks(state):
                rivals.append(state)
        return rivals

    def _sequel_in_work_tree(self, text: Text, values: Values) -> _Sequel | None:
        """Take the work tree's `values` for a text's sequel, if git has not touched the file since that lay there."""
        if text is not self.file.previous:
            return None
        if not text.commit:
            return _Sequel(values, was_stashed=False)  # Stored before git was asked: it is all that we have.
        outcome = outcome_of_text(text, self.file.place)
        if not outcome.is_in_place:
            return None
        return _Sequel(values, outcome.was_reset and _is_in_a_stash(text, self.file.place))

    def _committed_sequel(self, text: Text) -> _Sequel | None:
        """Find the version that was committed on top of a text, by asking the clone in which the text lay."""
        place = self.checkouts.place(text.folder, text.name)
        if place is None or (isinstance(text, FormerText) and not text.commit):
            return None
        outcome = outcome_of_text(text, place)
        record = as_record_of(self.stored, place.text_of(outcome.committed_as), text.name)
        if record is None:
            return None
        return _Sequel(record.values, outcome.was_reset and _is_in_a_stash(text, place))


def outcome_of_text(text: Text, place: Place) -> FileOutcome:
    """Ask the reflog what became of a text that lay in this work tree."""
    if not text.commit:
        return outcome_since(place.checkout, place.path, text.at.timestamp())
    until = text.moves_when_gone if isinstance(text, FormerText) else None
    return outcome_of(place.checkout, text.path, text.commit, text.moves, until)


def _is_in_a_stash(text: Text, place: Place) -> bool:
    """Say whether a stash holds the text, as it was or as an edit of the version that the text lay over."""
    path = text.path or place.path
    for stash in place.checkout.stashes:
        stashed = place.text_of(f"{stash}:{path}") or ""
        if stashed.splitlines() == text.text.splitlines():
            return True
        start = place.text_of(f"{stash}^:{path}") or ""
        if text.commit and stashed != start and start == place.text_of(f"{text.commit}:{path}"):
            return True
    return False
