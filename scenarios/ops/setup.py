"""Bringing a database up to this release."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from django.conf import settings
from django.core.management import call_command
from django.db import connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.recorder import MigrationRecorder
from django.utils import timezone
from filelock import FileLock

from scenarios.bugs.index import mend_index
from scenarios.core.actor import Actor, Via
from scenarios.errors import InputError, RefusedError
from scenarios.library.models.scenarios import BUNDLED_NOTE
from scenarios.library.saving import save_scenario
from scenarios.library.staging import clear_abandoned
from scenarios.ops.schema import all_or_nothing, encoding_problem, explaining_rights, require_utf8
from scenarios.readers.scenario_file import read_scenario
from scenarios.record_sync.importing import install_summaries
from scenarios.runs.verification_state import mend_evidence
from scenarios.text import counted

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
_POSTGRES_LOCK = int.from_bytes(b"xceweb")


@contextmanager
def schema_lock() -> Iterator[None]:
    """Lock the schema, so that of several processes that start together, one migrates while the others wait."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_POSTGRES_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_POSTGRES_LOCK])
        return
    try:
        lock = FileLock(settings.DATA_DIR / "init.lock").acquire()
    except OSError as error:
        raise InputError(
            f"the data folder {settings.DATA_DIR} cannot be written ({error.strerror}); set XCEWEB_DATA_DIR to another"
        ) from None
    with lock:
        yield


def migrations() -> MigrationExecutor:
    """Load the migrations, and refuse a database that a later release has migrated."""
    executor = MigrationExecutor(connection)
    loader = executor.loader
    if unknown := sorted(name for app, name in loader.applied_migrations if (app, name) not in loader.graph.nodes):
        raise RefusedError(
            f"the database comes from a newer version of xceweb (it has the migration {unknown[0]}); "
            "upgrade xceweb, or restore a backup made by this version"
        )
    return executor


def _is_current(executor: MigrationExecutor) -> bool:
    return not executor.migration_plan(executor.loader.graph.leaf_nodes())


@explaining_rights()
def has_database() -> bool:
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    return any(app == "scenarios" for app, _ in MigrationRecorder(connection).applied_migrations())


def is_up_to_date() -> bool:
    """Say whether the database exists and needs no migration."""
    return has_database() and _is_current(migrations())


def _copy_aside() -> Path:
    source = Path(connection.settings_dict["NAME"])
    copy = source.with_name(f"{source.stem}.before-{timezone.now():%Y%m%d-%H%M%S}{source.suffix}")
    copy.touch(mode=0o600)
    with closing(sqlite3.connect(copy)) as target:
        connection.connection.backup(target)
    return copy


def initialise(*, empty: bool = False) -> list[str]:
    """Create, migrate or mend the database, and say what was done."""
    with explaining_rights(), schema_lock():
        is_current = _is_current(migrations())
        if not has_database():
            return [_create(empty)]
        done = [] if is_current else _migrate()
        clear_abandoned()
        if count := mend_index():
            done.append(f"Added {counted(count, 'bug')} to the search index.")
        # Refusing it now would lock in what it holds.
        if problem := encoding_problem():
            done.append(f"Some text cannot be stored, since {problem}, and restore a backup into it.")
        return done


def _create(empty: bool) -> str:
    require_utf8()
    with all_or_nothing():
        call_command("migrate", verbosity=0)
        if empty:
            return "Created an empty database."
        install_bundled()
    return "Created the database, with the bundled scenarios."


def _migrate() -> list[str]:
    done = [f"Copied the database to {_copy_aside()}."] if connection.vendor == "sqlite" else []
    call_command("migrate", verbosity=0)
    mend_evidence()
    return [*done, "Migrated the database."]


def ensure_database() -> None:
    """Create the database if there is none, and refuse one that `init` has yet to migrate."""
    if not has_database():
        initialise()
    elif not _is_current(migrations()):
        raise RefusedError("the database comes from an earlier version of xceweb; run `xceweb init` to migrate it")


@transaction.atomic
def install_bundled() -> None:
    install_summaries(sorted(FIXTURES.glob("bugs/*.md")))
    for path in sorted(FIXTURES.glob("*.yaml")):
        save_scenario(read_scenario(path.read_text("utf-8"), path.name), Actor("xceweb", Via.IMPORT), BUNDLED_NOTE)
