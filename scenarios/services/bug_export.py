"""Writing records back: to a folder, which moves the base of the next merge, or as a download, which does not."""

import csv
import io
import os
import shutil
import zipfile
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import IO

from django.db import transaction

from scenarios.errors import InputError
from scenarios.models.bugs import Bug, BugConflict, BugFile, FormerText
from scenarios.models.bulk import batches
from scenarios.records import ids
from scenarios.records.fields import MAX_RECORD_BYTES, as_text
from scenarios.records.markdown import read_markdown
from scenarios.records.writer import NoSmallEditError, write_markdown
from scenarios.services import evidence
from scenarios.services.bug_files import base_for, folder_key, former, store_files, way_to
from scenarios.services.bug_import import Report
from scenarios.services.bug_merge import Outcome
from scenarios.services.bug_store import Draft, drafts_of

RESULTS = ("written", "unchanged", "held", "deleted")
_CSV_COLUMNS = (
    *("id", "title", "status", "severity", "verification", "component", "assignee", "timestamp"),
    *("last_seen", "occurrences", "tags", "files", "related", "legacy", "gitea_issue"),
)


@dataclass
class _Export:
    draft: Draft
    # The latest last.
    files: list[BugFile]
    signoffs: str
    conflicts: set[str]

    @property
    def latest(self) -> BugFile | None:
        return self.files[-1] if self.files else None

    def name(self, base: BugFile | None) -> str:
        is_own = base and base.folder != BugFile.BUNDLED
        return base.subfolder + base.name if base and is_own else ids.file_name(self.draft.bug.public_id)

    def text(self, base: BugFile | None, may_lay_out: bool) -> str:
        public_id = self.draft.bug.public_id
        if base is None:
            return write_markdown(public_id, self.draft.values, signoffs=self.signoffs)
        if public_id != ids.without_suffix(public_id) or not base.text.count(public_id):
            # The ~2 of a collision, and the letter case, are ours alone: the file keeps the id that it has.
            written = read_markdown(base.text, base.name).id
            public_id = written if ids.family_of(written) == ids.family_of(public_id) else public_id
        return write_markdown(public_id, self.draft.values, base.text, base.name, self.signoffs, may_lay_out)


def _load(pks: Sequence[int], lock: bool = False) -> list[_Export]:
    drafts = drafts_of(Bug.objects.filter(pk__in=pks), lock)
    files, conflicts = defaultdict(list), defaultdict(set)
    for file in BugFile.objects.filter(bug__in=pks).order_by("at", "pk"):
        files[file.bug_id].append(file)
    for pk, name in BugConflict.objects.filter(bug__in=pks).values_list("bug", "field"):
        conflicts[pk].add(name)
    blocks = evidence.signoff_blocks([draft.bug for draft in drafts])
    return [_Export(each, files[each.bug.pk], blocks.get(each.bug.pk, ""), conflicts[each.bug.pk]) for each in drafts]


def export_to(folder: Path, advance: Callable[[], object] = lambda: None) -> Report:
    """`advance` is called once for each bug."""
    is_new = not os.path.isdir(folder)  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be used as a folder: {error.strerror}", source=str(folder)) from None
    report, target = Report(RESULTS), _Target(folder, folder_key(folder), is_new)
    for place, name in BugFile.objects.filter(folder__startswith=target.key).values_list("folder", "name"):
        if (way := way_to(place, target.key)) is not None:
            target.names.add((way + name).casefold())
    for pks in batches(list(Bug.objects.order_by("pk").values_list("pk", flat=True))):
        with transaction.atomic():
            for export in _load(pks, lock=True):
                report.outcomes += target.take(export)
                advance()
            store_files(target.bases, target.replaced)
            target.bases, target.replaced = [], []
    return report


@dataclass
class _Target:
    folder: Path
    key: str
    is_new: bool
    names: set[str] = field(default_factory=set)
    bases: list[BugFile] = field(default_factory=list)
    replaced: list[FormerText] = field(default_factory=list)

    def take(self, export: _Export) -> list[Outcome]:
        """Update each file that the bug has in the folder or below it, or else give it one."""
        ways = ((file, way_to(file.folder, self.key)) for file in export.files)
        if outcomes := [self._put(export, own, way + own.name) for own, way in ways if way is not None]:
            return [each for each in outcomes if each.result != "deleted"] or outcomes[-1:]
        base = export.latest
        if base and base.folder == BugFile.BUNDLED and export.text(base, may_lay_out=True) == base.text:
            return []
        name = export.name(base)
        if name.casefold() in self.names and not export.conflicts:
            name = ids.file_name(export.draft.bug.public_id)
        return [self._put(export, None, name)]

    def _put(self, export: _Export, own: BugFile | None, name: str) -> Outcome:
        bug, path = export.draft.bug, self.folder / name

        def told(result: str, *notes: str) -> Outcome:
            return Outcome(str(path), bug.public_id, result, list(notes))

        try:
            found = _read(path)
            if found is None and own and not self.is_new:
                return told("deleted", "it was deleted from this folder, and stays so")
            text = export.text(own or export.latest, may_lay_out=True)
            if found is not None and found != text:
                base = base_for(export.files, own, found)
                if own and text == own.text:
                    return told("unchanged")
                if export.conflicts - {"id"}:
                    return told("held", "it has a conflict; pick a value on the conflicts page")
                if not base or base.text != found:
                    is_other = not own and (export.conflicts or name.casefold() in self.names)
                    clash = f"it holds another bug; renumber {bug.public_id} on the conflicts page"
                    return told(
                        "held", clash if is_other else "it has changed since it was last imported; run sync_bugs"
                    )
                text = export.text(base, may_lay_out=False)
            if found != text:
                _write(path, text, replace=found is not None)
        except NoSmallEditError as error:
            return told("held", str(error))
        except OSError as error:
            return told("held", f"cannot be written: {error.strerror}")
        self.names.add(name.casefold())
        if not own or own.text != text:
            self._move_base(export, own, name, text)
        return told("unchanged" if found == text else "written")

    def _move_base(self, export: _Export, own: BugFile | None, name: str, text: str) -> None:
        way, slash, name = name.rpartition("/")
        file = BugFile(
            bug=export.draft.bug, folder=str(Path(self.key, way)), subfolder=way + slash, name=name, text=text
        )
        if own:
            file.pk, own.bug = own.pk, file.bug
            self.replaced.append(former(own))
        self.bases.append(file)


def _read(path: Path) -> str | None:
    try:
        with path.open("rb") as stream:
            return stream.read(MAX_RECORD_BYTES * 4).decode(errors="surrogateescape")
    except FileNotFoundError:
        return None


def _write(path: Path, text: str, replace: bool) -> None:
    """A reader, or a crash, finds the old file or the new one, never a part."""
    path = path.resolve() if replace else path
    path.parent.mkdir(parents=True, exist_ok=True)
    part = path.with_name(f".xceweb-{ids.digest(path.name)}.part")
    try:
        with part.open("wb") as stream:
            stream.write(text.encode())
            if replace:
                shutil.copymode(path, part)
                stream.flush()
                os.fsync(stream.fileno())
        part.replace(path)
    finally:
        part.unlink(missing_ok=True)


def downloads(pks: Sequence[int]) -> Iterator[tuple[str, str]]:
    """The file name and text of each record. No two names are the same."""
    names: set[str] = set()
    for some in batches(pks):
        for export in _load(some):
            base = export.latest
            name = export.name(base)
            if name.casefold() in names:
                name = ids.file_name(f"{export.draft.bug.public_id}~{export.draft.bug.pk}")
            names.add(name.casefold())
            yield name, export.text(base, may_lay_out=True)


def write_zip(pks: Sequence[int], stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in downloads(pks):
            archive.writestr(name, text)


def _cell(text: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def as_csv(pks: Sequence[int]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_COLUMNS)
    for some in batches(pks):
        drafts = {draft.bug.pk: draft for draft in drafts_of(Bug.objects.filter(pk__in=some), lock=False)}
        for bug, values in ((drafts[pk].bug, drafts[pk].values) for pk in some):
            columns = ("title", "status", "severity", "verification", "legacy")
            row = values | {name: getattr(bug, name) for name in columns} | {"id": bug.public_id}
            writer.writerow(_cell(as_text(name, row.get(name))) for name in _CSV_COLUMNS)
    return output.getvalue()
