"""Bringing a database up to this release."""

import fcntl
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

from scenarios.errors import InputError, RefusedError
from scenarios.readers.scenario_file import read_scenario
from scenarios.services.actor import Actor, Via
from scenarios.services.bug_import import install_summaries
from scenarios.services.scenarios import save_scenario

FIXTURES = Path(__file__).resolve().parent.parent / "fixtures"
_POSTGRES_LOCK = int.from_bytes(b"xceweb")


@contextmanager
def schema_lock() -> Iterator[None]:
    """Of several processes that start together, one migrates while the others wait."""
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_lock(%s)", [_POSTGRES_LOCK])
            try:
                yield
            finally:
                cursor.execute("SELECT pg_advisory_unlock(%s)", [_POSTGRES_LOCK])
        return
    try:
        lock = (settings.DATA_DIR / "init.lock").open("w")
    except OSError as error:
        raise InputError(
            f"the data folder {settings.DATA_DIR} cannot be written ({error.strerror}); set XCEWEB_DATA_DIR to another"
        ) from None
    with lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def migrations() -> MigrationExecutor:
    """Refuses a database that a later release has migrated."""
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


def has_database() -> bool:
    if connection.vendor == "sqlite" and not Path(connection.settings_dict["NAME"]).exists():
        return False
    return any(app == "scenarios" for app, _ in MigrationRecorder(connection).applied_migrations())


def _copy_aside() -> Path:
    source = Path(connection.settings_dict["NAME"])
    copy = source.with_name(f"{source.stem}.before-{timezone.now():%Y%m%d-%H%M%S}{source.suffix}")
    with closing(sqlite3.connect(copy)) as target:
        connection.connection.backup(target)
    return copy


def initialise(*, empty: bool = False) -> list[str]:
    """Create or migrate the database, and say what was done."""
    with schema_lock():
        if _is_current(migrations()):
            return []
        if not has_database():
            call_command("migrate", verbosity=0)
            if empty:
                return ["Created an empty database."]
            install_bundled()
            return ["Created the database, with the bundled scenarios."]
        done = [f"Copied the database to {_copy_aside()}."] if connection.vendor == "sqlite" else []
        call_command("migrate", verbosity=0)
        return [*done, "Migrated the database."]


def ensure_database() -> None:
    """A first command need not be `init`, but only `init` and `serve` change a database that holds data."""
    if not has_database():
        initialise()
    elif not _is_current(migrations()):
        raise RefusedError("the database comes from an earlier version of xceweb; run `xceweb init` to migrate it")


@transaction.atomic
def install_bundled() -> None:
    install_summaries(sorted(FIXTURES.glob("bugs/*.md")))
    for path in sorted(FIXTURES.glob("*.yaml")):
        save_scenario(read_scenario(path.read_text("utf-8"), path.name), Actor("xceweb", Via.IMPORT), "Bundled")
