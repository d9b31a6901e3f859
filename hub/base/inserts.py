"""Insert many rows quickly, for imports and copies.

`bulk_create` builds one statement of all the rows, which may be more than MySQL takes at once.
"""

from collections.abc import Sequence
from functools import cache
from typing import Any

from django.db import connections, models


def insert_many(rows: Sequence[models.Model]) -> None:
    """Insert rows of one model.

    Either all of them have ids or none has, and ids that the database makes are not read back.
    """
    if not rows:
        return
    database = connections["default"]
    names = columns_of(type(rows[0]), with_id=rows[0].pk is not None)
    sql, fields = insert_statement(type(rows[0]), names)
    values = [
        [f.get_db_prep_save(getattr(row, f.attname), database) for f in fields] for row in rows
    ]
    with database.cursor() as cursor:
        cursor.executemany(sql, values)


@cache
def columns_of(model: Any, *, with_id: bool = True) -> tuple[str, ...]:
    fields = (field for field in model._meta.concrete_fields if not field.generated)
    return tuple(field.attname for field in fields if with_id or not field.primary_key)


@cache
def insert_statement(model: Any, names: tuple[str, ...]) -> tuple[str, list[Any]]:
    quote = connections["default"].ops.quote_name
    meta = model._meta
    fields = [meta.get_field(name) for name in names]
    columns = ", ".join(quote(field.column) for field in fields)
    placeholders = ", ".join(["%s"] * len(fields))
    return f"INSERT INTO {quote(meta.db_table)} ({columns}) VALUES ({placeholders})", fields
