"""Reading and writing records whose fields are a table's columns.

Building a statement takes several times as long as running it, so those of every round are built once.
"""

import json
from collections.abc import Callable, Iterable
from functools import cache
from typing import Any, ClassVar, Generic, TypeVar

from sqlalchemy import (
    Column,
    ColumnElement,
    Connection,
    Delete,
    Select,
    Table,
    bindparam,
    delete,
    func,
    insert,
    literal_column,
    select,
)

R = TypeVar("R")

# One JSON parameter, so that any number of values is the same small statement.
LISTED: Select[Any] = select(literal_column("json_each.value")).select_from(
    func.json_each(bindparam("listed"))
)


class Rows(Generic[R]):
    table: ClassVar[Table]

    def __init__(self, connection: Connection, record: Callable[..., R]) -> None:
        self._connection = connection
        self._record = record
        self._columns = tuple(self.table.columns.keys())
        self._replace = insert(self.table).prefix_with("OR REPLACE")

    def save(self, records: Iterable[R]) -> None:
        if values := [self._values(record) for record in records]:
            self._connection.execute(self._replace, values)

    def _values(self, record: R) -> dict[str, Any]:
        return {column: getattr(record, column) for column in self._columns}

    def _unnumbered(self, records: Iterable[R]) -> list[dict[str, Any]]:
        return [{**self._values(record), "id": None} for record in records]

    def _read(self, query: Select[Any], **parameters: Any) -> list[R]:
        return list(map(self._from_row, self._connection.execute(query, parameters)))

    def _from_row(self, row: Iterable[Any]) -> R:
        return self._record(**dict(zip(self._columns, row, strict=True)))

    def _where(
        self, *conditions: ColumnElement[bool], order: Any = None, limit: int | None = None
    ) -> list[R]:
        return self._read(select(self.table).where(*conditions).order_by(order).limit(limit))

    def _among(self, column: Column[Any], values: Iterable[Any]) -> list[R]:
        return self._read(_selecting(column), listed=json.dumps(values)) if (values := list(values)) else []

    def _count(self, *conditions: ColumnElement[bool]) -> int:
        return self._connection.execute(
            select(func.count()).select_from(self.table).where(*conditions)
        ).scalar_one()

    def _delete(self, *conditions: ColumnElement[bool]) -> None:
        self._connection.execute(delete(self.table).where(*conditions))


def delete_among(connection: Connection, column: Column[Any], values: Iterable[Any]) -> None:
    if values := list(values):
        connection.execute(_deleting(column), {"listed": json.dumps(values)})


@cache
def _selecting(column: Column[Any]) -> Select[Any]:
    return select(column.table).where(column.in_(LISTED))


@cache
def _deleting(column: Column[Any]) -> Delete:
    return delete(column.table).where(column.in_(LISTED))
