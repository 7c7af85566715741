"""Hand-written SQL for the busiest pages, where the ORM takes longer to build a query than the database to run it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import (
    CharField,
    ExpressionWrapper,
    F,
    Field,
    IntegerField,
    Model,
    PositiveIntegerField,
    TextField,
)

M = TypeVar("M", bound=Model)
_PLAIN_FIELDS = (CharField, TextField, IntegerField, PositiveIntegerField)


def fetch(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def select(model: type[M], rest: str, parameters: Sequence[Any]) -> list[M]:
    """Fetch a model's rows with SQL. `rest` follows the FROM clause."""
    sql = f"SELECT {columns_of(model, 'it')} FROM {model._meta.db_table} it {rest}"
    return [instance(model, row) for row in fetch(sql, parameters)]


def unconverted(name: str) -> "ExpressionWrapper[Any]":
    """Select a column as the driver gives it, for `values_list`. On SQLite, a time then has no zone."""
    return ExpressionWrapper(F(name), output_field=Field())


@cache
def fields_of(model: type[Model]) -> list["Field[Any, Any]"]:
    """The fields that have a column in the model's table."""
    fields = [field for field in model._meta.get_fields() if isinstance(field, Field)]
    return [field for field in fields if field.concrete and not field.many_to_many]


@cache
def columns_of(model: type[Model], alias: str) -> str:
    return ", ".join(f'{alias}."{field.column}"' for field in fields_of(model))


def instance(model: type[M], row: Sequence[Any]) -> M:
    """Make a model's instance from a row that starts with its `columns_of`."""
    names, to_convert = _layout_of(model)
    values = list(row[: len(names)])
    for place, field in to_convert:
        values[place] = _from_database(field, values[place])
    return model.from_db(DEFAULT_DB_ALIAS, names, values)


@cache
def _layout_of(model: type[Model]) -> tuple[list[str], list[tuple[int, "Field[Any, Any]"]]]:
    """Name a model's columns, and pick those that the driver does not give in their Python form."""
    fields = fields_of(model)
    to_convert = [(place, field) for place, field in enumerate(fields) if type(field) not in _PLAIN_FIELDS]
    return [field.attname for field in fields], to_convert


def _from_database(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None:
        return None
    if hasattr(field, "from_db_value"):
        return field.from_db_value(value, None, connection)
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=UTC)  # SQLite stores UTC, and does not say so.
    return field.to_python(value)
