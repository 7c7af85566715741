"""Many rows at once."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain, islice
from operator import attrgetter
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection, connections, transaction
from django.db.models import AutoField, Field, Model

from scenarios.core.models.quick import fields_of

T = TypeVar("T")
M = TypeVar("M", bound=Model)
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

    The rows hold values as the database takes them, and producing them must not query it.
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
                cursor.execute(f"INSERT INTO {target} VALUES {values}", list(chain.from_iterable(some)))


@cache
def _given_fields(model: type[Model]) -> list["Field[Any, Any]"]:
    """List a model's fields, except a key that the database hands out."""
    return [field for field in fields_of(model) if not isinstance(field, AutoField)]


@cache
def _row_reader(model: type[Model]) -> Callable[[Model], tuple[Any, ...]]:
    return attrgetter(*(field.attname for field in _given_fields(model)))


@cache
def _special_columns(model: type[Model]) -> list[tuple[int, "Field[Any, Any]"]]:
    """List the relations, and the fields whose values the database does not take as they are."""
    return [
        (column, field)
        for column, field in enumerate(_given_fields(model))
        if field.is_relation or field.get_internal_type() in ("DateTimeField", "JSONField", "UUIDField")
    ]


class ReadyRow:
    """A new object's values as the database takes them. It can be made before the transaction that inserts it."""

    def __init__(self, new: Model) -> None:
        self.model = type(new)
        self._values = list(_row_reader(self.model)(new))
        # By column, the objects that it refers to and that have no key yet.
        self._awaited: dict[int, Model] = {}
        database = connections[DEFAULT_DB_ALIAS]  # Looked up once: `connection` does so at each use.
        for column, field in _special_columns(self.model):
            value = self._values[column]
            if not field.is_relation:
                self._values[column] = field.get_db_prep_save(value, database)
            elif value is None and (other := getattr(new, field.name)):
                self._awaited[column] = other

    def values(self) -> list[Any]:
        for column, other in self._awaited.items():
            self._values[column] = other.pk
        return self._values


def insert_ready(rows: Sequence[ReadyRow]) -> None:
    """Insert rows that are all of one model."""
    if rows:
        model = rows[0].model
        columns = [field.attname for field in _given_fields(model)]
        insert_rows(model._meta.db_table, columns, [row.values() for row in rows])
