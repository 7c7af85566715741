"""Short cuts for the busiest pages, where Django's general machinery costs more than the work itself."""

from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, TypeVar

from django.db import connections
from django.db.models import Model
from django.urls import get_script_prefix, reverse

M = TypeVar("M", bound=Model)


@lru_cache(maxsize=4096)
def _reversed(prefix: str, route: str, arguments: tuple[object, ...]) -> str:
    return reverse(route, args=arguments)


def path_of(route: str, *arguments: object) -> str:
    """`reverse`, remembered."""
    return _reversed(get_script_prefix(), route, arguments)


@cache
def _converters(model: type[Model]) -> list[tuple[int, Any, Any]]:
    database = connections["default"]
    columns = [field.get_col(model._meta.db_table) for field in model._meta.concrete_fields]
    return [
        (index, column, convert)
        for index, column in enumerate(columns)
        for convert in database.ops.get_db_converters(column) + column.get_db_converters(database)
    ]


@cache
def columns_of(model: type[Model], alias: str) -> str:
    return ", ".join(f'{alias}."{field.column}"' for field in model._meta.concrete_fields)


def instance(model: type[M], row: Sequence[Any]) -> M:
    """From a row that starts with `columns_of` the model."""
    values = list(row[: len(model._meta.concrete_fields)])
    database = connections["default"]
    for index, column, convert in _converters(model):
        values[index] = convert(values[index], column, database)
    return model.from_db("default", (), values)


def fetch(sql: str, parameters: Sequence[Any]) -> list[tuple[Any, ...]]:
    with connections["default"].cursor() as cursor:
        cursor.execute(sql, parameters)
        return list(cursor.fetchall())


def select(model: type[M], rest: str, parameters: Sequence[Any]) -> list[M]:
    """`rest` follows the FROM clause."""
    rows = fetch(f"SELECT {columns_of(model, 'it')} FROM {model._meta.db_table} it {rest}", parameters)
    return [instance(model, row) for row in rows]
