"""The model's rows: cells, the gene library and calibration's evidence."""

from collections.abc import Mapping
from functools import cache
from typing import Any

from sqlalchemy import Connection, Table, func, select
from sqlalchemy.dialects import sqlite

from mailimmune.immune.engine import CellRow, State
from mailimmune.store.rows import delete_among
from mailimmune.store.tables import cells, genes, outcomes, scalars


class Learned:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def load(self) -> State:
        def rows(table: Table) -> Any:
            return self._connection.execute(select(table).order_by(table.c.id)).all()

        return State(
            cells={number: CellRow(*row) for number, *row in rows(cells)},
            genes={number: (name, count) for number, name, count in rows(genes)},
            outcomes=dict(rows(outcomes)),
            scalars=dict(rows(scalars)),
        )

    def save(self, changes: State) -> None:
        self._apply(
            cells,
            {n: (c.origin, c.folder, c.memory, c.body) if c else None for n, c in changes.cells.items()},
        )
        self._apply(genes, changes.genes)
        self._apply(outcomes, {n: None if text is None else (text,) for n, text in changes.outcomes.items()})
        self._apply(scalars, {name: (text,) for name, text in changes.scalars.items()})

    def population(self) -> dict[str, dict[str, int]]:
        """Naive and memory cells, by folder."""
        counts: dict[str, dict[str, int]] = {}
        query = select(cells.c.folder, cells.c.memory, func.count()).group_by(cells.c.folder, cells.c.memory)
        for folder, memory, count in self._connection.execute(query):
            counts.setdefault(folder, {"naive": 0, "memory": 0})["memory" if memory else "naive"] = count
        return counts

    def cell_counts(self) -> dict[str, int]:
        population = self.population().values()
        return {kind: sum(counts[kind] for counts in population) for kind in ("naive", "memory")}

    def gene_count(self) -> int:
        return self._connection.execute(select(func.count()).select_from(genes)).scalar_one()

    def commonest_genes(self, limit: int, containing: str = "") -> list[tuple[str, int]]:
        query = select(genes.c.name, genes.c.messages).where(
            genes.c.name.contains(containing, autoescape=True)
        )
        rows = self._connection.execute(query.order_by(genes.c.messages.desc()).limit(limit))
        return [(name, count) for name, count in rows]

    def newest_cells(self, limit: int, folder: str | None = None) -> list[CellRow]:
        query = select(cells).order_by(cells.c.id.desc()).limit(limit)
        rows = self._connection.execute(query.where(cells.c.folder == folder) if folder else query)
        return [CellRow(*row) for _, *row in rows]

    def _apply(self, table: Table, changes: Mapping[Any, tuple[Any, ...] | None]) -> None:
        delete_among(self._connection, table.c.id, [key for key, row in changes.items() if row is None])
        # Tuples go straight to the driver: a first start writes hundreds of thousands of genes.
        if rows := [(key, *row) for key, row in changes.items() if row is not None]:
            self._connection.exec_driver_sql(_replacing(table), rows)


@cache
def _replacing(table: Table) -> str:
    return str(table.insert().prefix_with("OR REPLACE").compile(dialect=sqlite.dialect()))
