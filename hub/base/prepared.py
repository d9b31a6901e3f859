"""Statements that the ORM compiles once, for the paths that every turn takes.

Building and compiling a queryset costs several times what running it does. Everywhere else, use
the ORM as usual. No signal is sent and no `save()` is called.
"""

import threading
from functools import cache
from typing import Any, Generic, TypeVar

from django.db import connections, models
from django.db.models.expressions import RawSQL
from django.db.models.query import ModelIterable

from hub.base.inserts import columns_of, insert_statement

R = TypeVar("R")


class _ThreadCursor(threading.local):
    """A cursor for each statement would cost a quarter of running it, so each thread keeps one."""

    _database: Any = None
    _connection = None

    def cursor(self) -> Any:
        database = self._database = self._database or connections["default"]
        if database.queries_logged:  # Only a cursor that is made now writes to the log.
            return database.cursor()
        database.close_if_health_check_failed()
        if database.connection is None or database.connection is not self._connection:
            self._cursor = database.cursor()
            self._connection = database.connection
        return self._cursor


_thread = _ThreadCursor()


class _ArgumentName(str):
    """Stands among a compiled statement's parameters for a value that is given later."""


def arg(name: str) -> Any:
    """Stand in a `Prepared` filter for a string or a number that each call gives by this name."""
    return RawSQL("%s", [_ArgumentName(name)])


class Prepared(Generic[R]):
    """A queryset of one model's rows, or a `values_list`.

    Name the `index` of one that is ordered and limited. Left to choose, MySQL sometimes walks the
    whole table in order, hoping to meet enough rows soon.
    """

    def __init__(self, queryset: "models.QuerySet[Any, R]", *, index: str = "") -> None:
        self._index = index
        self._queryset = queryset
        self._compiled: dict[int | None, Any] = {}

    def first(self, **arguments: str | int) -> R | None:
        return next(iter(self.all(1, **arguments)), None)

    def all(self, limit: int | None = None, /, **arguments: str | int) -> list[R]:
        if limit not in self._compiled:
            self._compiled[limit] = self._compile(limit)
        sql, parameters, compiler, converters, names = self._compiled[limit]
        cursor = _thread.cursor()
        cursor.execute(sql, [arguments[p] if type(p) is _ArgumentName else p for p in parameters])
        rows = cursor.fetchall()
        if converters:
            rows = compiler.apply_converters(rows, converters)
        if names:
            return [self._queryset.model.from_db("default", names, row) for row in rows]
        return list(rows)

    def _compile(self, limit: int | None) -> Any:
        compiler = self._queryset[:limit].query.get_compiler("default")
        sql, parameters = compiler.as_sql()
        if self._index:
            table = (
                f"FROM {compiler.connection.ops.quote_name(self._queryset.model._meta.db_table)}"
            )
            hint = "FORCE INDEX ({})" if compiler.connection.vendor == "mysql" else "INDEXED BY {}"
            sql = sql.replace(table, f"{table} {hint.format(self._index)}", 1)
        columns: list[Any] = [column for column, _, _ in compiler.select]
        returns_models = self._queryset._iterable_class is ModelIterable
        names = [column.target.attname for column in columns] if returns_models else None
        return sql, parameters, compiler, compiler.get_converters(columns), names


def insert(row: models.Model) -> None:
    cursor = _thread.cursor()
    # NULL columns are left out of the statement. They are a third of a new row.
    row_values = vars(row)
    names = tuple(name for name in columns_of(type(row)) if row_values[name] is not None)
    sql, fields = insert_statement(type(row), names)
    cursor.execute(
        sql, [field.get_db_prep_save(row_values[field.attname], cursor.db) for field in fields]
    )
    if row.pk is None:
        row.pk = cursor.lastrowid
    row._state.adding = False
    row._state.db = "default"


def update(row: models.Model, *, only_if: dict[str, Any] | None = None, **values: Any) -> bool:
    """Set these fields on the row and in the database. False if `only_if` did not hold there."""
    cursor = _thread.cursor()
    conditions = {"id": row.pk, **(only_if or {})}
    sql, fields = _update_statement(type(row), tuple(values), tuple(conditions))
    fields_and_values = zip(fields, [*values.values(), *conditions.values()], strict=True)
    cursor.execute(
        sql, [field.get_db_prep_save(value, cursor.db) for field, value in fields_and_values]
    )
    if not cursor.rowcount:
        return False
    for name, value in values.items():
        setattr(row, name, value)
    return True


def increase(row: models.Model, column: str, amount: int) -> None:
    """Add to the column's current value in the database. The row in memory does not change."""
    cursor = _thread.cursor()
    names = row._meta.db_table, column, row._meta.pk.column
    table, column, key = map(cursor.db.ops.quote_name, names)
    cursor.execute(
        f"UPDATE {table} SET {column} = {column} + %s WHERE {key} = %s", [amount, row.pk]
    )


@cache
def _update_statement(
    model: Any, changed: tuple[str, ...], matched: tuple[str, ...]
) -> tuple[str, list[Any]]:
    quote = connections["default"].ops.quote_name
    meta = model._meta

    def equal(names: tuple[str, ...]) -> list[str]:
        return [f"{quote(meta.get_field(name).column)} = %s" for name in names]

    sets = ", ".join(equal(changed))
    where = " AND ".join(equal(matched))
    fields = [meta.get_field(name) for name in (*changed, *matched)]
    return f"UPDATE {quote(meta.db_table)} SET {sets} WHERE {where}", fields
