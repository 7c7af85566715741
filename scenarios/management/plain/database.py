"""This machine's database, as a place where runs are kept and stored scenarios come from."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from scenarios.client.server import Kept
from scenarios.cluster import Document
from scenarios.errors import InputError
from scenarios.readers.rules import Rules
from scenarios.readers.transcript import Transcript


class Database:
    """Its imports wait until Django is set up."""

    def __init__(self) -> None:
        import django

        with _database_errors():
            django.setup()
            from scenarios.services.setup import ensure_database

            ensure_database()

    def scenario(self, slug: str) -> Document:
        from scenarios.services.snapshots import get_scenario, load_document
        from scenarios.services.stored_steps import with_contents

        return with_contents(load_document(get_scenario(slug).current_version()))

    def keep(self, document: Document, transcript: Transcript, rules: Rules, build: str, expect_fail: bool) -> Kept:
        from scenarios.services.actor import Via, local_actor
        from scenarios.services.addresses import absolute_url
        from scenarios.services.running.keeping import keep_run

        with _database_errors():
            run, _, notes = keep_run(
                document, transcript, rules, build, local_actor(Via.COMMAND), expect_fail=expect_fail
            )
        return Kept(run.result, absolute_url(run.get_absolute_url()), notes)

    def bring_bugs(self, ids: Sequence[str], folder: Path) -> list[str]:
        """Import the records of those bugs that are not here yet, so that their runs can be signed off."""
        from scenarios.services.actor import Via, local_actor
        from scenarios.services.running.missing_bugs import import_missing_bugs

        with _database_errors():
            return import_missing_bugs(ids, folder, local_actor(Via.IMPORT))


@contextmanager
def _database_errors() -> Iterator[None]:
    from django.core.exceptions import ImproperlyConfigured
    from django.db import DatabaseError, InterfaceError

    try:
        yield
    except (DatabaseError, InterfaceError) as error:
        raise InputError(f"the database cannot be used: {error}".strip()) from None
    except ImproperlyConfigured as error:
        raise InputError(str(error)) from None
