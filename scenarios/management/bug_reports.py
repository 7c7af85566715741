"""What the commands that move records share: a progress bar and a report."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from rich.console import Console
from rich.progress import MofNCompleteColumn, Progress

from scenarios.errors import InputError
from scenarios.management.base import Command
from scenarios.models import Bug
from scenarios.runner.project import FILE_NAME, find_project
from scenarios.services.actor import Via
from scenarios.services.bug_export import export_to
from scenarios.services.bug_import import Report, find_sources, import_sources
from scenarios.text import printable

_TROUBLES = ("conflicting", "refused", "held")


@contextmanager
def _progress(label: str, total: int) -> Iterator[Callable[[], None]]:
    console = Console(stderr=True)
    columns = (*Progress.get_default_columns(), MofNCompleteColumn())
    with Progress(*columns, console=console, transient=True, disable=not console.is_terminal) as bar:
        task = bar.add_task(label, total=total)
        yield lambda: bar.advance(task)


class RecordsCommand(Command):
    def project_folder(self) -> Path:
        """For a call that names no folder."""
        folder = find_project().bugs
        if folder is None:
            raise InputError(f'give the folder of records, or put bugs = "DIR" in {FILE_NAME}')
        return folder

    def read(self, paths: Sequence[Path], listed: Sequence[str], dry_run: bool = False) -> Report:
        sources = find_sources(paths)
        with _progress("Importing", len(sources)) as advance:
            report = import_sources(sources, self.actor(Via.IMPORT), dry_run=dry_run, advance=advance)
        self._tell(report, listed, "Dry run, nothing stored" if dry_run else "Import")
        return report

    def write(self, folder: Path, listed: Sequence[str]) -> Report:
        with _progress("Exporting", Bug.objects.count()) as advance:
            report = export_to(folder, advance)
        self._tell(report, listed, "Export")
        return report

    def _tell(self, report: Report, listed: Sequence[str], heading: str) -> None:
        for outcome in report.outcomes:
            place = outcome.source + (f" ({outcome.public_id})" if outcome.public_id else "")
            if outcome.result in listed:
                self.say(
                    printable(f"{outcome.result:<12}{place}{': ' * bool(outcome.changed)}{', '.join(outcome.changed)}")
                )
            level = outcome.result if outcome.result in (*_TROUBLES, "skipped", "deleted") else "warning"
            for note in outcome.notes:
                self.warn(printable(f"{level}: {place}: {note}"))
        self.say(f"{heading}: {report.summary}")

    def finish(self, *reports: Report) -> None:
        counts = {result: sum(report.count(result) for report in reports) for result in _TROUBLES}
        if any(counts.values()):
            self.fail(", ".join(f"{count} {result}" for result, count in counts.items() if count) + "; see above")
