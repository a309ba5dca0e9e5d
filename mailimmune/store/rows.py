"""Reading and writing records whose fields are a table's columns.

Building a statement takes several times as long as running it, so those of every round are built once.
"""

import json
import sqlite3
from collections.abc import Iterable, Sequence
from dataclasses import fields
from functools import cache
from operator import itemgetter
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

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

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

R = TypeVar("R", bound="DataclassInstance")

_MOST_RECALLED = 2000

# One JSON parameter, so that any number of values is the same small statement.
LISTED: Select[Any] = select(literal_column("json_each.value")).select_from(
    func.json_each(bindparam("listed"))
)


class Rows(Generic[R]):
    table: ClassVar[Table]

    def __init__(self, connection: Connection, record: type[R]) -> None:
        self._connection = connection
        self._record = record
        self._columns = tuple(self.table.columns.keys())
        self._in_field_order = itemgetter(*(self._columns.index(field.name) for field in fields(record)))
        self._replace = insert(self.table).prefix_with("OR REPLACE")
        self._recalled: dict[tuple[Any, ...], list[tuple[Any, ...]]] = {}
        self._recalled_at = 0

    def save(self, records: Iterable[R]) -> None:
        if values := [self._values(record) for record in records]:
            self._connection.execute(self._replace, values)

    def _values(self, record: R) -> dict[str, Any]:
        return {column: getattr(record, column) for column in self._columns}

    def _unnumbered(self, records: Iterable[R]) -> list[dict[str, Any]]:
        return [{**self._values(record), "id": None} for record in records]

    def _read(self, query: Select[Any], **parameters: Any) -> list[R]:
        return list(map(self._from_row, self._connection.execute(query, parameters).all()))

    def _recall(self, query: Select[Any], **parameters: Any) -> list[tuple[Any, ...]]:
        """For what a batch asks again and again. It is remembered until anything is written."""
        changes = driver_of(self._connection).total_changes
        if changes != self._recalled_at or len(self._recalled) >= _MOST_RECALLED:
            self._recalled, self._recalled_at = {}, changes
        if (key := (query, *parameters.values())) not in self._recalled:
            self._recalled[key] = list(map(tuple, self._connection.execute(query, parameters).all()))
        return self._recalled[key]

    def _from_row(self, row: Sequence[Any]) -> R:
        return self._record(*self._in_field_order(tuple(row)))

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


def driver_of(connection: Connection) -> sqlite3.Connection:
    driver = connection.connection.driver_connection
    assert isinstance(driver, sqlite3.Connection)
    return driver


def delete_among(connection: Connection, column: Column[Any], values: Iterable[Any]) -> None:
    if values := list(values):
        connection.execute(_deleting(column), {"listed": json.dumps(values)})


@cache
def _selecting(column: Column[Any]) -> Select[Any]:
    return select(column.table).where(column.in_(LISTED))


@cache
def _deleting(column: Column[Any]) -> Delete:
    return delete(column.table).where(column.in_(LISTED))
