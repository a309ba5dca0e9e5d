"""The cells and the gene library."""

from collections.abc import Mapping, Sequence
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.reports.wording import message_fields
from mailimmune.store.database import Store
from mailimmune.store.records import Message


def gather_repertoire(
    store: Store,
    strongest: Mapping[str, Sequence[tuple[str, float]]],
    folder: str | None,
    gene: str,
    limit: int,
) -> dict[str, Any]:
    population = store.learned.population()
    if folder and folder not in population:
        raise MailimmuneError(
            f"There are no cells for {folder!r}.", f"There are for: {', '.join(population)}."
        )
    cells = store.learned.newest_cells(limit, folder)
    origins = store.messages.get(cell.origin for cell in cells if cell.origin)
    nobody = Message("", 0, None)
    return {
        "folders": [
            {"folder": name, **counts, "genes": [gene for gene, _ in strongest.get(name, ())]}
            for name, counts in population.items()
            if folder in (None, name)
        ],
        "cells": [
            {
                "for": cell.folder,
                "kind": "memory" if cell.memory else "naive",
                **message_fields(origins.get(cell.origin or 0, nobody)),
            }
            for cell in cells
        ],
        "library_size": store.learned.gene_count(),
        "library": [
            {"gene": name, "messages": count} for name, count in store.learned.commonest_genes(limit, gene)
        ],
    }
