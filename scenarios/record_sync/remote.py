"""The server's side of `--server`: the usual import and export, on files and checkouts that a client tells of."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import Any

from django.core import signing
from django.db import transaction

from scenarios.bugs.models import Bug, BugFile
from scenarios.bugs.risk import note_activity
from scenarios.bugs.timeline import as_one_entry
from scenarios.client.records import ExportStep, FileOutcome, FileText, ImportStep, Reply, SentFile, Write
from scenarios.core.actor import Actor
from scenarios.core.models.bulk import BATCH, batches
from scenarios.errors import InputError
from scenarios.record_sync import exporting, importing, stored_bugs
from scenarios.record_sync.checkouts import Checkouts
from scenarios.record_sync.clone_commits import remember_history
from scenarios.record_sync.files import Origin
from scenarios.record_sync.importing import Source
from scenarios.record_sync.merge import Merger, Outcome
from scenarios.record_sync.notes import clear_arrived_edits
from scenarios.record_sync.remote_disk import RemoteDisk, UnansweredError
from scenarios.record_sync.stored_bugs import StoredBug
from scenarios.record_sync.target import Plan, Target
from scenarios.records import ids
from scenarios.text import check_size, storable

_SALT = "scenarios.bug_remote"
# All of a file's row but its keys and its time.
_COLUMNS = ("folder", "subfolder", "name", "text", "digest", "commit", "standing", "path", "moves", "stamps")


def import_step(step: ImportStep, actor: Actor) -> Reply:
    """Import one step's files whole, or change no bug and reply with questions for the client."""
    for file in step.files:
        step.answers.texts[str(Path(file.folder, file.name))] = FileText(data=file.text.encode())
    disk = RemoteDisk(actor.name, step.machine, step.answers)
    if not step.dry_run:
        _remember_histories(step)
    take = _finish_import if step.is_last else _take_files
    with as_one_entry(step.import_id, is_last=step.is_last or not step.import_id):
        return _attempt(disk, lambda: Reply(outcomes=_sent(take(step, disk, actor))))


def _attempt(disk: RemoteDisk, work: Callable[[], Reply]) -> Reply:
    try:
        reply = work()
        disk.require_answers()
    except UnansweredError as unanswered:
        return Reply(questions=unanswered.questions)
    return reply


def _remember_histories(step: ImportStep | ExportStep) -> None:
    for checkout in step.answers.checkouts.values():
        remember_history(checkout.head, checkout.parents)


def _sent(outcomes: Sequence[Outcome]) -> list[FileOutcome]:
    return [FileOutcome.model_validate(outcome) for outcome in outcomes]


def _bytes_of(text: str, limit: int) -> bytes:
    data = text.encode()
    check_size(len(data), "", limit)
    return data


def _source(file: SentFile, disk: RemoteDisk) -> Source:
    read = partial(_bytes_of, file.text)
    if not importing.is_plain_name(file.name):
        # Such as a pipe. An export on the server must never be led to write under a name like this.
        return importing.uploaded(file.name, read)
    root = disk.key_for(file.root) if file.root else ""
    return Source(Origin(disk.key_for(file.folder), file.name, file.shown, root), read, is_named=not file.root)


def _take_files(step: ImportStep, disk: RemoteDisk, actor: Actor) -> list[Outcome]:
    sources = [_source(file, disk) for file in step.files]
    origins = {Origin(disk.key_for(folder), name) for folder, names in step.names.items() for name in names}

    def take(dry_run: bool) -> list[Outcome]:
        merger = Merger(actor, origins, dry_run, disk)
        with merger.checkouts:
            return importing.take_sources(sources, merger)

    if not step.dry_run and _takes_several_transactions(step.files):
        take(dry_run=True)  # A question must not come up once a part is stored.
        disk.require_answers()
    return take(step.dry_run)


def _takes_several_transactions(files: Sequence[SentFile]) -> bool:
    if len(files) > BATCH or sum(len(file.text) for file in files) > importing.BATCH_CHARACTERS:
        return True
    return len(files) > 1 and any(importing.is_log(file.name) for file in files)


def _finish_import(step: ImportStep, disk: RemoteDisk, actor: Actor) -> list[Outcome]:
    with Checkouts(disk) as checkouts:
        for folder in step.names:
            checkouts.place(disk.key_for(folder), "")
        if not step.dry_run:
            clear_arrived_edits(checkouts)
    if step.recent_changes is not None and not step.dry_run:
        disk.require_answers()
        note_activity({storable(path): commits for path, commits in step.recent_changes.items()})
    outcomes = importing.git_troubles(checkouts)
    for outcome in outcomes:
        outcome.source = outcome.source.removeprefix(disk.key_for(""))
    return outcomes


@dataclass
class _ClientsFolder(Target):
    """An export's folder on a client's machine. Its files count as written only once the client has said so."""

    writes: list[Write] = field(default_factory=list)

    def carry_out(self, stored: StoredBug, plan: Plan) -> None:
        if plan.file is None:
            return
        renamed = self.name_of(plan.renamed) if plan.renamed else None
        receipt = _receipt(stored, plan.file)
        self.writes.append(Write(name=self.name_of(plan.path), text=plan.file.text, renamed=renamed, receipt=receipt))

    def name_of(self, path: str | Path) -> str:
        return Path(path).relative_to(self.folder).as_posix()


def export_step(step: ExportStep, actor: Actor) -> Reply:
    """Plan what to write for one batch of bugs. An outcome's source is the way from the folder to its file."""
    disk = RemoteDisk(actor.name, step.machine, step.answers)
    _remember_histories(step)
    return _attempt(disk, lambda: _plan_writes(step, disk))


def _plan_writes(step: ExportStep, disk: RemoteDisk) -> Reply:
    all_batches = exporting.export_batches()
    if step.batch >= len(all_batches):
        return Reply()
    with Checkouts(disk) as checkouts:
        target = _ClientsFolder(Path(disk.key_for(step.folder)), step.is_new, checkouts)
        _ask_for_own_files(all_batches[step.batch], target, disk)
        outcomes = exporting.export_batch(all_batches[step.batch], target)
    for outcome in outcomes:
        outcome.source = target.name_of(outcome.source)
    next_batch = step.batch + 1 if step.batch + 1 < len(all_batches) else None
    return Reply(outcomes=_sent(outcomes), writes=target.writes, next_batch=next_batch, batches=len(all_batches))


def _ask_for_own_files(pks: Sequence[int], target: Target, disk: RemoteDisk) -> None:
    """Ask the client for the bugs' own files before planning.

    A plan would take each for deleted, and have git asked when that happened.
    """
    files = BugFile.objects.filter(bug__in=pks, folder__startswith=target.key)
    for folder, name in files.values_list("folder", "name"):
        disk.text(folder, name)
    disk.require_answers()


def _state_of(file: BugFile | None) -> str:
    return ids.digest(repr(file and (file.name, file.text, sorted(file.stamps.items()))))


def _receipt(stored: StoredBug, file: BugFile) -> str:
    """Sign the row for a file that is to be written, so that the server keeps nothing while the client writes."""
    contents = {
        "bug": stored.bug.pk,
        "replaces": _state_of(stored.files.get(file.folder)),
        "at": file.at.isoformat(),
        "row": {column: getattr(file, column) for column in _COLUMNS},
    }
    return signing.dumps(contents, salt=_SALT, compress=True)


def note_written(receipts: Sequence[str]) -> None:
    """Store the rows of the files that a client has written. A receipt that comes again changes nothing."""
    try:
        written: list[dict[str, Any]] = [signing.loads(receipt, salt=_SALT) for receipt in receipts]
    except signing.BadSignature:
        raise InputError("a receipt is not one that this server gave") from None
    for some in batches(written):
        with transaction.atomic():
            current = stored_bugs.load(Bug.objects.filter(pk__in=[each["bug"] for each in some]))
            bugs = {stored.bug.pk: stored for stored in current}
            for each in some:
                file = BugFile(**each["row"], at=datetime.fromisoformat(each["at"]))
                stored = bugs.get(each["bug"])
                if stored and _state_of(stored.files.get(file.folder)) == each["replaces"]:
                    stored.put_file(file)
            stored_bugs.save(current)
