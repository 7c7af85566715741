"""Many rows at once."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cache, partial
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import AutoField, Field, Model
from pydantic_core import to_json

from scenarios.core.models.quick import fields_of

T = TypeVar("T")
M = TypeVar("M", bound=Model)
Row = tuple[Any, ...]
BATCH = 500
_SQLITE_PARAMETERS = 999


def batches(items: Sequence[T]) -> Iterator[Sequence[T]]:
    return (items[start : start + BATCH] for start in range(0, len(items), BATCH))


def create_with_keys(model: type[M], objects: Iterable[M]) -> list[M]:
    """Insert new rows and set their primary keys, which SQLite itself returns only from version 3.35."""
    manager = model._default_manager
    with transaction.atomic(savepoint=False):
        created = manager.bulk_create(objects)
        if created and created[0].pk is None:
            # Keys rise, and SQLite has one writer at a time, so the highest are those of these rows.
            highest = manager.order_by("-pk").values_list("pk", flat=True)[: len(created)]
            for row, key in zip(created, sorted(highest), strict=True):
                row.pk = key
    return created


def insert_rows(table: str, columns: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Insert plain rows. Model instances would take several times the time and memory.

    Call it in a transaction. The rows hold values as the database takes them, and producing them must not query it.
    """
    quote = connection.ops.quote_name
    target = f"{quote(table)} ({', '.join(map(quote, columns))})"
    with connection.cursor() as cursor:
        if connection.vendor == "postgresql":
            with connection.wrap_database_errors, cursor.copy(f"COPY {target} FROM STDIN") as copy:
                for row in rows:
                    copy.write_row(row)
        else:
            # Not `executemany`: it lets other threads run after each row, and in a busy server waits long for its turn.
            marks = f"({', '.join(['%s'] * len(columns))})"
            remaining = iter(rows)
            while some := list(islice(remaining, _SQLITE_PARAMETERS // len(columns))):
                values = ", ".join([marks] * len(some))
                # OR FAIL leaves undoing to the transaction, so SQLite need not copy each page that a statement changes.
                cursor.execute(f"INSERT OR FAIL INTO {target} VALUES {values}", list(chain.from_iterable(some)))


@cache
def _given_fields(model: type[Model]) -> list["Field[Any, Any]"]:
    """List a model's fields, except a key that the database hands out."""
    return [field for field in fields_of(model) if not isinstance(field, AutoField)]


def ready_rows(objects: Sequence[Model]) -> list[Row]:
    """Convert new objects of one model to rows for `insert_ready`. This can be done before the transaction."""
    if not objects:
        return []
    columns = [_column_of(objects, field) for field in _given_fields(type(objects[0]))]
    return list(zip(*columns, strict=True))


def _column_of(objects: Sequence[Model], field: "Field[Any, Any]") -> Iterable[Any]:
    values = list(map(attrgetter(field.attname), objects))
    if field.is_relation and None in values:
        return [_related_key(each, field) for each in objects]
    if field.get_internal_type() == "JSONField":
        return map(json_text, values)
    if field.get_internal_type() in ("DateTimeField", "UUIDField"):
        convert = partial(field.get_db_prep_save, connection=connections[DEFAULT_DB_ALIAS])
        return map(cache(convert), values)  # Rows that are written together often share these.
    return values


def _related_key(new: Model, field: "Field[Any, Any]") -> Any:
    """Return a foreign key, even of an object that was saved only after it was assigned."""
    return getattr(new, field.attname) or getattr(getattr(new, field.name), "pk", None)


def json_text(value: object) -> str:
    """Write a JSON column's value for `insert_rows`. On long texts, this is five times as quick as `json.dumps`."""
    return to_json(value).decode()


def insert_ready(model: type[Model], rows: Sequence[Row]) -> None:
    if rows:
        insert_rows(model._meta.db_table, [field.attname for field in _given_fields(model)], rows)


def insert_new(objects: Sequence[Model]) -> None:
    """Insert objects of one model without setting their primary keys. It is several times as quick as `bulk_create`."""
    if objects:
        insert_ready(type(objects[0]), ready_rows(objects))
