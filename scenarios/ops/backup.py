"""The backup file: a zip of a manifest and one JSON-lines file a table, which either engine can restore.

The manifest names the migrations that the rows were written under. A restore loads them into that schema and then
migrates, so an old backup takes the same tested path as an old database.
"""

import base64
import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import date
from importlib.metadata import version
from pathlib import Path
from typing import Any, Literal

from django.apps import apps
from django.apps.registry import Apps
from django.core.exceptions import ValidationError
from django.core.management import call_command
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection
from django.db.models import Model
from django.utils import timezone
from pydantic import BaseModel

from scenarios.bugs.index import rebuild_index
from scenarios.core.models.bulk import insert_rows
from scenarios.core.models.quick import fields_of
from scenarios.errors import InputError, RefusedError
from scenarios.ops.backup_drafts import draft_in
from scenarios.ops.schema import all_or_nothing, explaining_rights, require_utf8
from scenarios.ops.setup import migrations, schema_lock
from scenarios.runs.verification_state import mend_evidence

FORMAT = 1
_BYTES_AT_ONCE = 1 << 24
_MANIFEST = "manifest.json"
# Sessions, the throttle's cache and the search index are left out: they are transient or derived.
_APPS = ("scenarios", "account", "socialaccount")
_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, KeyError, TypeError, ValueError)


class _Table(BaseModel):
    columns: list[str]
    rows: int


class _Manifest(BaseModel):
    format: int
    xceweb: str
    created: str
    migrations: list[tuple[str, str]]
    tables: dict[str, _Table]


def _tables(registry: Apps) -> dict[str, type[Model]]:
    found = (model for model in registry.get_models() if model._meta.app_label in _APPS and model._meta.managed)
    return {model._meta.db_table: model for model in found}


def _jsonable(value: object) -> str:
    if isinstance(value, bytes | memoryview):
        return base64.b64encode(value).decode()
    if isinstance(value, date):
        return value.isoformat()
    return str(value)


@contextmanager
def _snapshot() -> Iterator[None]:
    """Read one moment's state while others go on writing; `atomic` would take SQLite's write lock."""
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            cursor.execute("BEGIN ISOLATION LEVEL REPEATABLE READ")
        else:
            cursor.execute("BEGIN")
        try:
            yield
        finally:
            cursor.execute("COMMIT")


def _write_table(archive: zipfile.ZipFile, name: str, model: type[Model]) -> _Table:
    fields = fields_of(model)
    table = _Table(columns=[field.column for field in fields], rows=0)
    encode = json.JSONEncoder(default=_jsonable, ensure_ascii=False).encode
    at_once = 5 if model._meta.model_name == "bugattachment" else 200  # An attachment can take 20 MB.
    with io.TextIOWrapper(archive.open(f"{name}.jsonl", "w", force_zip64=True), "utf-8") as stream:
        for row in model._base_manager.order_by("pk").values_list(*(f.attname for f in fields)).iterator(at_once):
            stream.write(encode(row) + "\n")
            table.rows += 1
    return table


def _is_replaceable(path: Path) -> bool:
    """Say whether a backup may overwrite a file: an earlier backup, or the empty file that mktemp makes."""
    with suppress(*_DAMAGE), zipfile.ZipFile(path) as archive:
        return "xceweb" in json.loads(archive.read(_MANIFEST))
    return path.is_file() and path.stat().st_size == 0


def write_backup(path: Path) -> int:
    """Return the number of rows. The file appears whole or not at all."""
    if path.exists() and not _is_replaceable(path):
        raise RefusedError(f"{path} exists and is not a backup; choose another name")
    leaves = migrations().loader.graph.leaf_nodes()
    try:
        with draft_in(path.parent) as draft:
            with draft.open("wb") as stream:
                with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive, _snapshot():
                    tables = {name: _write_table(archive, name, model) for name, model in _tables(apps).items()}
                    manifest = _Manifest(
                        format=FORMAT,
                        xceweb=version("xceweb"),
                        created=timezone.now().isoformat(),
                        migrations=leaves,
                        tables=tables,
                    )
                    archive.writestr(_MANIFEST, manifest.model_dump_json(indent=1))
                stream.flush()
                os.fsync(stream)
            draft.replace(path)
    except OSError as error:
        raise InputError(f"cannot be written: {error.strerror}", source=str(path)) from None
    return sum(table.rows for table in tables.values())


def _checked_manifest(archive: zipfile.ZipFile) -> _Manifest:
    damaged = archive.testzip()
    if damaged:
        raise ValueError(f"{damaged} fails its checksum")
    content = json.loads(archive.read(_MANIFEST))
    if content["format"] != FORMAT:
        raise RefusedError("this backup comes from a newer version of xceweb; upgrade xceweb first")
    manifest = _Manifest.model_validate(content)
    for name, table in manifest.tables.items():
        with archive.open(f"{name}.jsonl") as stream:
            if sum(1 for _ in stream) != table.rows:
                raise ValueError(f"{name} does not have its {table.rows} rows")
    return manifest


def _refuse_unless_empty() -> None:
    present = set(connection.introspection.table_names())
    if any(model._base_manager.exists() for name, model in _tables(apps).items() if name in present):
        raise RefusedError(
            "the database already holds data, so nothing was restored; "
            "point XCEWEB_DATA_DIR or XCEWEB_DATABASE_URL at a new one"
        )


def _load_table(archive: zipfile.ZipFile, name: str, table: _Table, model: type[Model]) -> None:
    by_column = {field.column: field for field in fields_of(model)}
    fields = [by_column[column] for column in table.columns]

    def prepared(line: bytes) -> list[Any]:
        pairs = zip(fields, json.loads(line), strict=True)
        return [field.get_db_prep_save(field.to_python(value), connection) for field, value in pairs]

    with archive.open(f"{name}.jsonl") as stream:
        while lines := stream.readlines(_BYTES_AT_ONCE):
            insert_rows(name, table.columns, map(prepared, lines))


def _load(archive: zipfile.ZipFile, manifest: _Manifest) -> None:
    executor = migrations()
    if not set(manifest.migrations) <= set(executor.loader.graph.nodes):
        raise RefusedError(f"this backup comes from a newer version of xceweb ({manifest.xceweb}); upgrade first")
    _refuse_unless_empty()
    tables = _tables(executor.loader.project_state(manifest.migrations).apps)
    if set(tables) != set(manifest.tables):
        raise ValueError("its tables are not those of its version")
    with all_or_nothing():
        _refuse_unless_empty()  # Again, now that no one else can write to SQLite.
        executor.migrate(manifest.migrations)
        # Rows point at tables that load after them, and a migration may have left the checks immediate.
        _check_foreign_keys("DEFERRED")
        for name, table in manifest.tables.items():
            _load_table(archive, name, table, tables[name])
        with connection.cursor() as cursor:
            for statement in connection.ops.sequence_reset_sql(no_style(), list(tables.values())):
                cursor.execute(statement)
        # PostgreSQL alters no table whose rows still await their checks.
        _check_foreign_keys("IMMEDIATE")
        call_command("migrate", verbosity=0)
        rebuild_index()
        mend_evidence()


def _check_foreign_keys(when: Literal["DEFERRED", "IMMEDIATE"]) -> None:
    """Set when PostgreSQL checks foreign keys.

    On SQLite, `all_or_nothing` has switched the checks off until its end.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute(f"SET CONSTRAINTS ALL {when}")


def restore_backup(path: Path) -> int:
    """Restore a backup, and return the number of rows. Whatever stops it, the database is left as it was."""
    if not path.is_file():
        raise InputError("there is no such file", source=str(path))
    try:
        with zipfile.ZipFile(path) as archive:
            manifest = _checked_manifest(archive)
            with explaining_rights(), schema_lock():
                require_utf8()
                _load(archive, manifest)
    except (*_DAMAGE, ValidationError, IntegrityError, DataError) as error:
        reason = f"it is damaged or is not an xceweb backup, so nothing was restored ({error})"
        raise InputError(reason, source=str(path)) from None
    return sum(table.rows for table in manifest.tables.values())
