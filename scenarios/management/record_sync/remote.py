"""Importing to a server and exporting from it. The server decides everything; see `client/records.py`."""

import os
import re
import socket
from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from scenarios.client.records import ExportStep, FileText, ImportStep, Reply, SentFile, Write
from scenarios.client.server import BadRequestError, Server, UnreachableError
from scenarios.core.models.bulk import BATCH, batches
from scenarios.errors import InputError, RefusedError
from scenarios.management.record_sync.journal import Journal
from scenarios.management.record_sync.local_files import LocalFiles
from scenarios.record_sync import exporting, importing
from scenarios.record_sync.files import folder_key, way_to, write_text
from scenarios.record_sync.importing import Source, TransferReport
from scenarios.record_sync.merge import Outcome

MACHINE_VARIABLE = "XCEWEB_MACHINE"
# Each round finds all the questions that the answers so far lead to, so a few are the rule.
_MOST_ROUNDS = 200
# Asking git whether the checkout has moved takes as long as writing many files.
_WRITES_A_LOOK = 50
_MOVED = "git changed the checkout while it was being read; try again"
_CHANGED = "it changed while it was being exported; run sync_bugs again"


def _machine(unless_set: str) -> str:
    name = os.environ.get(MACHINE_VARIABLE, "").strip() or unless_set or socket.gethostname()
    return re.sub(r"[^\w.-]", "-", name, flags=re.ASCII)[:100] or "unknown"


class RemoteRecords:
    def __init__(self, server: Server, journal: Journal, warn: Callable[[str], None], machine: str = "") -> None:
        self._server, self._journal, self._warn = server, journal, warn
        self._machine = _machine(machine)
        self._report_writes()  # An earlier export may have been cut off.

    def import_sources(self, sources: Sequence[Source], dry_run: bool, advance: Callable[[], object]) -> TransferReport:
        names = defaultdict(list)
        for source in sources:
            names[source.origin.folder].append(source.origin.name)
        roots = [source.origin.root or source.origin.folder for source in sources]
        report = TransferReport()
        with closing(LocalFiles(roots, names)) as local_files:
            step = ImportStep(machine=self._machine, files=[], names=names, dry_run=dry_run, import_id=uuid4().hex)
            for some in _parts(sources, dry_run):
                step.files = _read(some, report, advance)
                if step.files:
                    report.outcomes += _outcomes(self._take("import", step, local_files))
            step.files, step.is_last = [], True
            step.recent_changes = None if dry_run else local_files.recent_changes()
            report.outcomes += _outcomes(self._take("import", step, local_files))
        return report

    def export_to(self, folder: Path, progress: Callable[[int, int], object]) -> TransferReport:
        """Export the server's records to a folder. `progress` is told how many of how many batches are done."""
        is_new = exporting.make_folder(folder)
        key = folder_key(folder)
        report = TransferReport(exporting.RESULTS)
        step = ExportStep(machine=self._machine, folder=key, is_new=is_new)
        with closing(LocalFiles([key], [key])) as local_files:
            while True:
                reply = self._take("export", step, local_files)
                report.outcomes += self._carry_out(reply, folder, local_files)
                progress(step.batch + 1, reply.batches)
                if reply.next_batch is None:
                    return report
                step.batch = reply.next_batch

    def _take(self, kind: str, step: ImportStep | ExportStep, local_files: LocalFiles) -> Reply:
        local_files.forget_contents()
        step.answers = local_files.answers
        for _ in range(_MOST_ROUNDS):
            if local_files.has_moved():
                raise RefusedError(_MOVED)
            # An export's step stores nothing that it would not store again, and its answer is too large to keep.
            response = self._server.request(
                "POST", f"/record-sync/{kind}", is_idempotent=kind == "export", json=step.model_dump(mode="json")
            )
            with self._server.reading_the_answer():
                reply = Reply.model_validate(response.json())
            if reply.questions is None:
                return reply
            local_files.answer(reply.questions)
        raise UnreachableError(f"{self._server.url} does not stop asking about the records")

    def _carry_out(self, reply: Reply, folder: Path, local_files: LocalFiles) -> list[Outcome]:
        outcomes = _outcomes(reply)
        refusals = {}
        has_moved = False
        for number, write in enumerate(reply.writes):
            if number % _WRITES_A_LOOK == 0:
                has_moved = local_files.has_moved()
            if refusal := _CHANGED if has_moved else _write(write, folder, local_files):
                refusals[write.renamed or write.name] = refusal
            else:
                self._journal.add(write.receipt)
        self._report_writes()
        for outcome in outcomes:
            if outcome.source in refusals:
                outcome.result, outcome.notes = "held", [refusals[outcome.source]]
            outcome.source = str(folder / outcome.source)
        return outcomes

    def _report_writes(self) -> None:
        for receipts in batches(self._journal.receipts()):
            try:
                self._server.request("POST", "/record-sync/written", is_idempotent=True, json={"receipts": receipts})
            except BadRequestError as error:
                # Its secret key has changed. The files are then read like any others, and a doubt is a conflict.
                self._warn(f"warning: an earlier export could not be reported: {error}")
        self._journal.clear()


def _parts(sources: Sequence[Source], dry_run: bool) -> Iterator[Sequence[Source]]:
    """Split the files into parts, as the server would take them.

    A dry run stores nothing for a later part to meet, so it goes as one.
    """
    if dry_run:
        yield sources
        return
    part: list[Source] = []
    size = 0
    for source in sources:
        if importing.is_log(source.origin.name):
            continue
        part.append(source)
        size += _size_of(source)
        if len(part) >= BATCH or size > importing.BATCH_CHARACTERS:
            yield part
            part, size = [], 0
    yield part
    yield [source for source in sources if importing.is_log(source.origin.name)]


def _size_of(source: Source) -> int:
    try:
        return Path(source.origin.shown).stat().st_size
    except OSError:
        return 0  # Reading it will say why.


def _read(sources: Sequence[Source], report: TransferReport, advance: Callable[[], object]) -> list[SentFile]:
    files = []
    for source in sources:
        origin = source.origin
        try:
            text = importing.text_of(source)
        except InputError as error:
            report.outcomes.append(importing.turned_down(source, error))
        else:
            root = origin.root or None
            files.append(SentFile(folder=origin.folder, name=origin.name, root=root, shown=origin.shown, text=text))
        advance()
    return files


def _outcomes(reply: Reply) -> list[Outcome]:
    return [Outcome(**outcome.model_dump()) for outcome in reply.outcomes]


def _write(write: Write, folder: Path, local_files: LocalFiles) -> str:
    """Write one file, and return the reason if it was not written. The file must still be as the server was told."""
    key = folder_key(folder)
    path = f"{key.rstrip('/')}/{write.name}"
    found = local_files.text_of(path)
    if found.error:
        return f"cannot be written: {found.error}"
    if way_to(os.path.realpath(path), key) is None:
        return "it is a link to a file outside the folder, which a server may not write"
    if found != local_files.answers.texts.get(path):
        return _CHANGED
    if write.renamed and local_files.text_of(f"{key.rstrip('/')}/{write.renamed}") != FileText():
        return _CHANGED
    try:
        write_text(folder / write.name, write.text, replace=found.data is not None)
        if write.renamed:
            (folder / write.name).rename(folder / write.renamed)
    except OSError as error:
        return f"cannot be written: {error.strerror}"
    return ""
