"""Hand-written SQL for the busiest pages, where the ORM takes longer to build a query than the database to run it."""

from collections.abc import Sequence
from datetime import UTC, datetime
from functools import cache
from typing import Any, TypeVar

from django.db import DEFAULT_DB_ALIAS, connection
from django.db.models import ExpressionWrapper, F, Field, Model

M = TypeVar("M", bound=Model)


def fetch(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connection.cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def select(model: type[M], rest: str, parameters: Sequence[Any]) -> list[M]:
    """Fetch a model's rows with SQL. `rest` follows the FROM clause."""
    sql = f"SELECT {columns_of(model, 'it')} FROM {model._meta.db_table} it {rest}"
    return list(model._default_manager.raw(sql, tuple(parameters)))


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
    fields = fields_of(model)
    values = [_from_database(field, value) for field, value in zip(fields, row, strict=False)]
    return model.from_db(DEFAULT_DB_ALIAS, [field.attname for field in fields], values)


def _from_database(field: "Field[Any, Any]", value: Any) -> Any:
    if value is None:
        return None
    if hasattr(field, "from_db_value"):
        return field.from_db_value(value, None, connection)
    if isinstance(value, datetime) and value.tzinfo is None:
        return value.replace(tzinfo=UTC)  # SQLite stores UTC, and does not say so.
    return field.to_python(value)
