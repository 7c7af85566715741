"""Writing records back: to a folder, or as a download."""

import csv
import io
import os
import zipfile
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import IO

from django.db import transaction
from django.db.models import F
from django.utils import timezone

from scenarios.bugs.duplicates.counting import last_seen_of
from scenarios.bugs.models import Bug, BugFile, FormerText
from scenarios.bugs.store import drafts_of
from scenarios.core.models.bulk import batches, insert_new
from scenarios.errors import InputError
from scenarios.record_sync import stored_bugs
from scenarios.record_sync.checkouts import Checkouts
from scenarios.record_sync.importing import TransferReport
from scenarios.record_sync.merge import Outcome
from scenarios.record_sync.target import Export, Plan, Target
from scenarios.records import ids
from scenarios.records.fields import as_text
from scenarios.runs import signoff_texts

RESULTS = ("written", "unchanged", "held", "deleted")
_CSV_COLUMNS = (
    *("id", "title", "status", "severity", "verification", "component", "assignee", "timestamp"),
    *("last_seen", "occurrences", "tags", "files", "related", "legacy", "gitea_issue", "duplicate_of"),
)
# Each file is flushed to the disk while the database's writers wait.
_FILES_A_TRANSACTION = 50


def _load(pks: Sequence[int], with_formers: bool = False) -> list[Export]:
    bugs = stored_bugs.load(Bug.objects.filter(pk__in=pks), with_formers=with_formers)
    blocks = signoff_texts.signoff_blocks([stored.bug for stored in bugs])
    return [Export(stored, blocks.get(stored.bug.pk, "")) for stored in bugs]


def make_folder(folder: Path) -> bool:
    """Make the folder if it is missing, and say whether it is new."""
    is_new = not os.path.isdir(folder)  # noqa: PTH112 (Path.is_dir raises for a name that is too long)
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise InputError(f"cannot be used as a folder: {error.strerror}", source=str(folder)) from None
    return is_new


def export_batches() -> list[Sequence[int]]:
    """Split all bugs into batches for an export.

    A bug that was renumbered goes first, since it may give up its file's name to another.
    """
    pks = Bug.objects.order_by("pk").values_list("pk", flat=True)
    renumbered = list(pks.exclude(key__startswith=F("family")))
    others = sorted(set(pks) - set(renumbered))
    return [*batches(renumbered), *batches(others)]


def export_to(folder: Path, advance: Callable[[], object] = lambda: None) -> TransferReport:
    """Write every record into a folder, calling `advance` once for each bug."""
    is_new = make_folder(folder)
    report = TransferReport(RESULTS)
    with Checkouts() as checkouts:
        target = Target(folder, is_new, checkouts)
        for some in export_batches():
            report.outcomes += export_batch(some, target, advance)
    return report


def export_batch(pks: Sequence[int], target: Target, advance: Callable[[], object] = lambda: None) -> list[Outcome]:
    """Plan without a lock. Only the bugs that need something done take part in a transaction."""
    target.checkouts.refresh()
    plans: dict[int, list[Plan]] = {}
    busy = []
    for export in _load(pks):
        planned = plans[export.stored.bug.pk] = target.plan(export)
        if export.stored.is_changed or any(plan.outcome.result in ("written", "held") for plan in planned):
            busy.append(export)
        advance()
    target.checkouts.disk.require_answers()
    for start in range(0, len(busy), _FILES_A_TRANSACTION):
        _carry_out(busy[start : start + _FILES_A_TRANSACTION], plans, target)
    return [plan.outcome for planned in plans.values() for plan in planned]


@transaction.atomic
def _carry_out(exports: Sequence[Export], plans: dict[int, list[Plan]], target: Target) -> None:
    """Write the planned files and store their rows, planning anew for any bug that has changed.

    It is one transaction, so that no import can take a file without its row.
    """
    current = {export.stored.bug.pk: export for export in _load([each.stored.bug.pk for each in exports])}
    target.checkouts.refresh()
    done = []
    for export in exports:
        pk = export.stored.bug.pk
        is_current = export.stored.signature == current[pk].stored.signature
        if not is_current or not all(target.is_current(plan) for plan in plans[pk]):
            export = current[pk]
            plans[pk] = target.plan(export)
            target.checkouts.disk.require_answers()
        for plan in plans[pk]:
            target.carry_out(export.stored, plan)
        done.append(export.stored)
    stored_bugs.save(done)


def downloads(pks: Sequence[int]) -> Iterator[tuple[str, str]]:
    """Yield the file name and text of each record. No two names are the same.

    A new text is remembered, since someone may edit it and bring it back.
    """
    names: set[str] = set()
    for some in batches(pks):
        files, new_texts = [], []
        for export in _load(some, with_formers=True):
            stored, bug = export.stored, export.stored.bug
            name, text = export.name(stored.latest_file), export.text(stored.latest_file, may_lay_out=True)
            if name.casefold() in names:
                name = ids.file_name(f"{bug.public_id}~{bug.pk}")
            names.add(name.casefold())
            files.append((name, text))
            if text not in [latest.text for latest in stored.texts()[-1:]]:
                new_texts.append(
                    FormerText(bug=bug, folder=BugFile.DOWNLOADED, name=name, text=text, at=timezone.now())
                )
        if new_texts:
            with transaction.atomic():
                insert_new(new_texts)
        yield from files


def write_zip(pks: Sequence[int], stream: IO[bytes]) -> None:
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        for name, text in downloads(pks):
            archive.writestr(name, text)


def _cell(text: str) -> str:
    """Put a quote before a text that a spreadsheet would run as a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


def as_csv(pks: Sequence[int]) -> str:
    output = io.StringIO()
    writer = csv.writer(output, quoting=csv.QUOTE_ALL)
    writer.writerow(_CSV_COLUMNS)
    for some in batches(pks):
        drafts = {draft.bug.pk: draft for draft in drafts_of(Bug.objects.filter(pk__in=some))}
        for bug, values in ((drafts[pk].bug, drafts[pk].values) for pk in some):
            row = values | {name: getattr(bug, name) for name in ("status", "severity", "verification", "legacy")}
            row |= {"id": bug.public_id, "title": bug.whole_title, "last_seen": last_seen_of(bug, values)}
            if bug.duplicate_count:
                row["occurrences"] = bug.occurrences
            writer.writerow(_cell(as_text(name, row.get(name))) for name in _CSV_COLUMNS)
    return output.getvalue()
