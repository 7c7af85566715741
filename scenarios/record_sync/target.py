"""A folder that records are exported to: which file each bug gets, and whether it may be written."""

import shlex
from collections import defaultdict
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from scenarios.bugs.models import BugConflict, BugEvent, BugFile
from scenarios.record_sync.checkouts import Checkouts
from scenarios.record_sync.deletion import forget_deletions, note_deletion, was_deleted
from scenarios.record_sync.files import Origin, way_to, write_text
from scenarios.record_sync.identity import as_record_of
from scenarios.record_sync.merge import Outcome
from scenarios.record_sync.placing import ancestry_of, place_text
from scenarios.record_sync.stored_bugs import StoredBug, digest_of, file_of, stamps_of
from scenarios.records import ids
from scenarios.records.ancestry import Stamps, differing
from scenarios.records.blocks import conflict_markers
from scenarios.records.markdown import read_stored
from scenarios.records.writer import NoSmallEditError, write_markdown
from scenarios.text import storable

_CHANGED = "it has changed since it was last imported; run sync_bugs"


@dataclass
class Export:
    """A bug on its way out."""

    stored: StoredBug
    signoffs: str

    def name(self, base: BugFile | None) -> str:
        if base and base.folder != BugFile.BUNDLED:
            return base.subfolder + base.name
        return ids.file_name(self.stored.bug.public_id)

    def text(self, base: BugFile | None, may_lay_out: bool) -> str:
        public_id, values = self.stored.bug.public_id, self.stored.draft.values
        if base is None:
            return write_markdown(public_id, values, signoffs=self.signoffs)
        if not self.signoffs and base.digest == digest_of(public_id, values):
            return base.text
        written = self.stored.read(base).id
        if ids.family_of(written) == ids.family_of(public_id):
            public_id = written  # The ~2 of a collision, and the letter case, are ours alone.
        return write_markdown(public_id, values, base.text, base.name, self.signoffs, may_lay_out)


@dataclass
class Plan:
    """What is to be done with one file. Nothing is written or stored until it is carried out."""

    outcome: Outcome
    path: Path
    # What the file held when the plan was made.
    found: str | None = None
    # The bug's row for the file, once it is written.
    file: BugFile | None = None
    # The file's new path, if it is named after an id that its bug has given up.
    renamed: Path | None = None


@dataclass
class Target:
    folder: Path
    is_new: bool
    checkouts: Checkouts
    key: str = field(init=False)
    # The bug that has each name, in lower case since some file systems know no other.
    _owners: dict[str, int] = field(default_factory=dict)
    # The keys of the bugs whose ids clash.
    _clashing: set[str] = field(default_factory=set)

    def __post_init__(self) -> None:
        self.key = self.checkouts.disk.key_of(self.folder)
        files = BugFile.objects.filter(folder__startswith=self.key)
        for folder, name, pk in files.values_list("folder", "name", "bug"):
            if (way := way_to(folder, self.key)) is not None:
                self._owners[(way + name).casefold()] = pk
        for key, other in BugConflict.objects.filter(field="id").values_list("bug__key", "theirs"):
            self._clashing |= {key, ids.key_of(str(other))}

    def plan(self, export: Export) -> list[Plan]:
        """Update each file that the bug has in the folder or below it, or else give it one."""
        stored = export.stored
        plans = []
        for own in list(stored.files.values()):
            if (way := way_to(own.folder, self.key)) is not None:
                plans.append(self._plan_file(export, own, way + own.name))
        if not plans and not _is_only_an_example(export):
            plans.append(self._plan_file(export, None, self._first_name(export)))
        present = [plan for plan in plans if plan.outcome.result != "deleted"]
        if present:
            forget_deletions(stored, self.key)
        elif plans:
            origin = self._origin(plans[-1].path)
            note_deletion(stored, origin.folder, origin.name, self.checkouts.place(origin.folder, origin.name))
        return present or plans[-1:]

    def _first_name(self, export: Export) -> str:
        """Name a bug's first file here after its latest, unless that name is taken and no clash is open."""
        name, bug = export.name(export.stored.latest_file), export.stored.bug
        name = self._where_it_lies(export.stored, name)
        if self._is_anothers(name, export.stored) and bug.key not in self._clashing:
            return self._spare_name(export.stored, "")
        return name

    def _where_it_lies(self, stored: StoredBug, name: str) -> str:
        """Find the record's file in the folder or below it.

        A new clone, or a stash, may have the record in another subfolder. It must not get a second copy.
        """
        namesakes = self._names_on_disk.get(Path(name).name, [])
        if name in namesakes:
            return name
        for other in namesakes:
            path = self.folder / other
            with suppress(OSError):
                text = self.checkouts.disk.read(path)
                if not self._is_anothers(other, stored) and as_record_of(stored, text, path.name):
                    return other
        return name

    @cached_property
    def _names_on_disk(self) -> dict[str, list[str]]:
        """Index the paths below the folder by file name."""
        names = defaultdict(list)
        for way in self.checkouts.disk.files_below(self.folder):
            names[Path(way).name].append(way)
        return names

    def _is_anothers(self, name: str, stored: StoredBug) -> bool:
        return self._owners.get(name.casefold(), stored.bug.pk) != stored.bug.pk

    def _spare_name(self, stored: StoredBug, way: str, taken: str = "") -> str:
        name = way + ids.file_name(stored.bug.public_id)
        if name != taken and not self._is_anothers(name, stored):
            return name
        # The same in every clone, so that their exports merge.
        return f"{name.removesuffix('.md')}-{ids.digest(str(stored.bug.pk))}.md"

    def _origin(self, path: Path) -> Origin:
        return Origin(str(Path(self.key, path.parent.relative_to(self.folder))), path.name, str(path), self.key)

    def _plan_file(self, export: Export, own: BugFile | None, name: str) -> Plan:
        path = self.folder / name
        plan = Plan(Outcome(str(path), export.stored.bug.public_id, "unchanged"), path)
        try:
            plan.found = self.checkouts.disk.read(path)
            if plan.found is None:
                return self._plan_missing(export, own, plan)
            return self._plan_existing(export, own, plan, plan.found)
        except NoSmallEditError as error:
            return _told(plan, "held", str(error))
        except OSError as error:
            return _told(plan, "held", f"cannot be written: {error.strerror}")

    def _plan_missing(self, export: Export, own: BugFile | None, plan: Plan) -> Plan:
        stored, origin = export.stored, self._origin(plan.path)
        name = origin.subfolder + origin.name
        elsewhere = self._where_it_lies(stored, name)
        if elsewhere != name:
            if self._origin(self.folder / elsewhere).folder in stored.files:
                return _told(plan, "deleted")  # The other file has a plan of its own.
            return self._plan_file(export, None, elsewhere)
        if not self.is_new and was_deleted(stored, own, self.checkouts.place(origin.folder, origin.name)):
            return _told(plan, "deleted", "it was deleted from this folder, and stays so")
        text = export.text(own or stored.latest_file, may_lay_out=True)
        return self._to_write(stored, plan, text, Stamps({"": stored.next_stamp()}))

    def _plan_existing(self, export: Export, own: BugFile | None, plan: Plan, found: str) -> Plan:
        stored, origin = export.stored, self._origin(plan.path)
        is_as_it_was = own is not None and found == own.text
        if not is_as_it_was and self._holds_another_bug(stored, origin, found):
            return self._plan_elsewhere(export, plan)
        if own and export.text(own, may_lay_out=True) == own.text:
            return plan  # We have nothing to add. Whatever else the file holds is for an import to find.
        if stored.disputed and found != export.text(own or stored.latest_file, may_lay_out=True):
            return _told(plan, "held", "it has a conflict; pick a value on the conflicts page")

        base = self._as_seen(export, own, origin, found)
        if base is None:
            return _told(plan, "held", _CHANGED)
        if base is not own:
            stored.put_file(base)
        text = export.text(base, may_lay_out=False)
        if text == found:
            return plan
        was, now = stored.read(base), read_stored(text, origin.name)
        if origin.name == ids.file_name(was.id) and was.id != now.id:
            self._rename(stored, plan)
        stamps = stamps_of(base).renewed(differing(was.values, now.values), stored.next_stamp())
        return self._to_write(stored, plan, text, stamps)

    def _as_seen(self, export: Export, own: BugFile | None, origin: Origin, found: str) -> BugFile | None:
        """Make the row for a file that holds nothing which xceweb has not seen, and so may be written over."""
        stored = export.stored
        place = self.checkouts.place(origin.folder, origin.name)
        if own and found == own.text and (place is None or place.is_untouched_since(own.commit)):
            return own
        record = as_record_of(stored, found, origin.name)
        if record is None or storable(found) != found or conflict_markers(found):
            return None
        is_ours = found == export.text(own or stored.latest_file, may_lay_out=True)
        is_committed = place is not None and place.checkout.is_blob(found.encode(), place.blob)
        if not (is_ours or is_committed or any(text.text == found for text in stored.texts())):
            return None
        ancestry = ancestry_of(stored)
        lineage = place_text(stored, ancestry, origin, record, self.checkouts)
        if lineage.edits() & differing(record.values, stored.draft.values):
            return None
        return file_of(origin, record, ancestry.stamps_once_read(lineage), place)

    def _holds_another_bug(self, stored: StoredBug, origin: Origin, found: str) -> bool:
        others = BugFile.objects.filter(name=origin.name, folder=origin.folder).exclude(bug=stored.bug)
        return found in others.values_list("text", flat=True)

    def _plan_elsewhere(self, export: Export, plan: Plan) -> Plan:
        stored = export.stored
        if stored.bug.key in self._clashing:
            way_out = (
                f"settle it on the conflicts page, or run: xceweb renumber_bug {shlex.quote(stored.bug.public_id)}"
            )
            return _told(plan, "held", f"it holds another bug with the same id; {way_out}")
        origin = self._origin(plan.path)
        name = self._spare_name(stored, origin.subfolder, taken=origin.subfolder + origin.name)
        return self._plan_file(export, None, name)

    def _rename(self, stored: StoredBug, plan: Plan) -> None:
        name = self._origin(plan.path).subfolder + ids.file_name(stored.bug.public_id)
        if not self._is_anothers(name, stored) and not self.checkouts.disk.exists(self.folder / name):
            plan.renamed = self.folder / name
            plan.outcome.source = str(plan.renamed)
            plan.outcome.notes.append(f"it was {plan.path.name} before the bug was renumbered")

    def _to_write(self, stored: StoredBug, plan: Plan, text: str, stamps: Stamps) -> Plan:
        origin = self._origin(plan.renamed or plan.path)
        place = self.checkouts.place(origin.folder, origin.name)
        plan.file = file_of(origin, read_stored(text, origin.name), stamps, place)
        if plan.file.standing == BugFile.GitStatus.COMMITTED:
            # The text is HEAD's only by chance. Others who have that commit have not seen what we write now.
            plan.file.standing = BugFile.GitStatus.MODIFIED
        self._owners[(origin.subfolder + origin.name).casefold()] = stored.bug.pk
        return _told(plan, "written")

    def is_current(self, plan: Plan) -> bool:
        """Whether the file, and the checkout around it, are as they were when the plan was made."""
        if plan.file and (place := self.checkouts.place(plan.file.folder, plan.file.name)):
            has_moved = plan.file.commit != place.checkout.head or plan.file.moves != len(place.checkout.moves)
            if has_moved:
                return False
        try:
            return self.checkouts.disk.read(plan.path) == plan.found
        except OSError:
            return False

    def carry_out(self, stored: StoredBug, plan: Plan) -> None:
        if plan.file is None:
            return
        try:
            write_text(plan.path, plan.file.text, replace=plan.found is not None)
            if plan.renamed:
                plan.path.rename(plan.renamed)
                self._owners.pop(plan.path.relative_to(self.folder).as_posix().casefold(), None)
        except OSError as error:
            _told(plan, "held", f"cannot be written: {error.strerror}")
        else:
            stored.put_file(plan.file)


def _told(plan: Plan, result: str, *notes: str) -> Plan:
    plan.outcome.result = result
    plan.outcome.notes += notes
    return plan


def _is_only_an_example(export: Export) -> bool:
    """Say whether a bug is a bundled summary that nobody has edited on its own or signed off.

    A bulk edit sweeps it up by chance.
    """
    stored = export.stored
    if not stored.bug.bundled:
        return False
    summary = stored.files.get(BugFile.BUNDLED)
    if export.signoffs or summary is None:
        return False
    changed = differing(stored.read(summary).values, stored.draft.values)
    events = BugEvent.objects.filter(bug=stored.bug, kind="changed", field__in=changed).order_by("pk")
    last_batches = dict(events.values_list("field", "batch"))
    return None not in last_batches.values()
