"""Importing the commit's bug records in `xceweb ci`. They name the guards and the critical bugs."""

from pathlib import Path

from scenarios.client.server import Server
from scenarios.management.plain.console import Console
from scenarios.management.plain.database import Database
from scenarios.text import printable

# Each job's container has a host name of its own, and the server would keep track of one more clone for each.
_MACHINE = "ci"


def import_records(keeper: Database | Server, folder: Path, console: Console) -> None:
    """Import a folder as `import_bugs` does. A record that is refused or in conflict is named, and fails no job."""
    import django

    django.setup()
    from scenarios.core.actor import Via, local_actor
    from scenarios.management.record_sync.journal import journal_for
    from scenarios.management.record_sync.remote import RemoteRecords
    from scenarios.record_sync.importing import find_sources, import_sources

    sources = find_sources([folder])
    if isinstance(keeper, Database):
        report = import_sources(sources, local_actor(Via.IMPORT))
    else:
        with journal_for(keeper.url, console.warn) as journal:
            remote = RemoteRecords(keeper, journal, console.warn, machine=_MACHINE)
            report = remote.import_sources(sources, dry_run=False, advance=lambda: None)
    for outcome in report.outcomes:
        if outcome.result in ("refused", "conflicting"):
            console.warn(printable(f"{outcome.result}: {outcome.source}: {'; '.join(outcome.notes)}"))
    console.say(f"Bug records: {report.summary}")
