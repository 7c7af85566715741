"""What the commands that move records share: a progress bar and a report."""

import sys
from argparse import ArgumentParser
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

from scenarios.bugs.models import Bug
from scenarios.core.actor import Via
from scenarios.errors import InputError
from scenarios.management.base import Command
from scenarios.management.record_sync.journal import journal_for
from scenarios.ops.setup import ensure_database
from scenarios.record_sync.exporting import export_to
from scenarios.record_sync.importing import TransferReport, find_sources, import_sources
from scenarios.runner.project import FILE_NAME, find_project
from scenarios.text import printable

if TYPE_CHECKING:
    from scenarios.management.record_sync.remote import RemoteRecords

_TROUBLES = ("conflicting", "refused", "held")


@contextmanager
def _progress(label: str, total: int | None) -> Iterator[Callable[..., None]]:
    """Show a progress bar on a terminal, and yield a function that takes the arguments of rich's `update`."""
    if not sys.stderr.isatty():
        yield lambda **_: None
        return
    from rich.console import Console
    from rich.progress import MofNCompleteColumn, Progress

    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True) as bar:
        task = bar.add_task(label, total=total)
        yield partial(bar.update, task)


class RecordsCommand(Command):
    needs_database = False
    _remote: "RemoteRecords | None" = None

    def add_server_argument(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "--server", metavar="URL", help="use this server in place of a database, by the token in XCEWEB_TOKEN"
        )

    @contextmanager
    def connected(self, options: dict[str, Any]) -> Iterator[None]:
        """Connect `read` and `write` to the server that was named, or else to the database."""
        if options.get("server") is None:
            ensure_database()
            yield
            return
        # These take a tenth of a second to load.
        from scenarios.client.server import Server
        from scenarios.management.record_sync.remote import RemoteRecords

        server = Server(options["server"], self.warn)
        with journal_for(server.url, self.warn) as journal:
            self._remote = RemoteRecords(server, journal, self.warn)
            yield

    def project_folder(self) -> Path:
        """Return the project's folder of records, for a call that names no folder."""
        folder = find_project().bugs
        if folder is None:
            raise InputError(f'give the folder of records, or put bugs = "DIR" in {FILE_NAME}')
        return folder

    def read(self, paths: Sequence[Path], listed: Sequence[str], dry_run: bool = False) -> TransferReport:
        sources = find_sources(paths)
        with _progress("Importing", len(sources)) as update:
            advance = partial(update, advance=1)
            if self._remote:
                report = self._remote.import_sources(sources, dry_run, advance)
            else:
                report = import_sources(sources, self.actor(Via.IMPORT), dry_run=dry_run, advance=advance)
        self._tell(report, listed, "Dry run, nothing stored" if dry_run else "Import")
        return report

    def write(self, folder: Path, listed: Sequence[str]) -> TransferReport:
        if self._remote:
            with _progress("Exporting", None) as update:
                report = self._remote.export_to(folder, lambda done, total: update(completed=done, total=total))
        else:
            with _progress("Exporting", Bug.objects.count()) as update:
                report = export_to(folder, partial(update, advance=1))
        self._tell(report, listed, "Export")
        return report

    def _tell(self, report: TransferReport, listed: Sequence[str], heading: str) -> None:
        for outcome in report.outcomes:
            place = outcome.source
            if outcome.public_id:
                place += f" ({outcome.public_id})"
            if outcome.result in listed:
                line = f"{outcome.result:<12}{place}"
                if outcome.changed:
                    line += f": {', '.join(outcome.changed)}"
                self.say(printable(line))
            level = outcome.result if outcome.result in (*_TROUBLES, "skipped", "deleted") else "warning"
            for note in outcome.notes:
                self.warn(printable(f"{level}: {place}: {note}"))
        self.say(f"{heading}: {report.summary}")

    def finish(self, *reports: TransferReport) -> None:
        counts = {result: sum(report.count(result) for report in reports) for result in _TROUBLES}
        if any(counts.values()):
            self.fail(", ".join(f"{count} {result}" for result, count in counts.items() if count) + "; see above")
