"""The gene library: every known gene's number, and how many messages had it."""

import sys
from collections.abc import Collection
from typing import Any

import numpy as np
from numpy.dtypes import StringDType
from numpy.typing import NDArray

Genes = NDArray[np.intp]
Weights = NDArray[np.float64]
GeneRows = dict[int, tuple[str, int] | None]

UNKNOWN = 0  # the number of every gene that the library lacks; its count stays 0


class GeneLibrary:
    """Names are found by their 64-bit hashes, in arrays that take a third of a dictionary's memory."""

    def __init__(self, saved: GeneRows) -> None:
        rows = {gene: row for gene, row in saved.items() if row}
        size, names = max(rows, default=UNKNOWN) + 1, [name for name, _ in rows.values()]
        self.names: Any = np.array(
            [row[0] if (row := rows.get(gene)) else "" for gene in range(size)], StringDType()
        )
        self.counts = np.zeros(size, np.int32)
        self._changed = np.zeros(size, np.bool_)
        # In ascending order of hash. The last entry is where every larger hash ends up.
        self._hashes, self._numbers = np.array([sys.maxsize]), np.array([UNKNOWN], np.int32)
        self._enter(names, list(rows))
        self.counts[list(rows)] = [count for _, count in rows.values()]

    def __len__(self) -> int:
        return len(self._numbers) - 1

    def look_up(self, names: Collection[str]) -> Genes:
        hashes = _hashes(names)
        positions = self._hashes.searchsorted(hashes)
        return np.where(self._hashes[positions] == hashes, self._numbers[positions], UNKNOWN).astype(np.intp)

    def rare(self, most_messages: int) -> Genes:
        return np.flatnonzero((self.counts > 0) & (self.counts <= most_messages))

    def observe(self, names: list[str], known: Genes | None = None) -> Genes:
        """Count one message with these distinct genes. `known` is their `look_up`, if already made."""
        genes = self.look_up(names) if known is None else known.copy()
        # In alphabetical order, so that the numbering does not retain a message's sentences.
        if new := sorted((genes == UNKNOWN).nonzero()[0].tolist(), key=names.__getitem__):
            genes[new] = self._admit([names[position] for position in new])
        self.counts[genes] += 1
        self._changed[genes] = True
        return genes

    def drop(self, genes: Genes) -> None:
        """Forget these genes. Their numbers are used again, so no cell may still hold them."""
        for gene in genes.tolist():
            self.names[gene] = ""
        self.counts[genes] = 0
        self._changed[genes] = True
        kept = ~np.isin(self._numbers, genes)
        self._hashes, self._numbers = self._hashes[kept], self._numbers[kept]

    def take_changes(self) -> GeneRows:
        genes = np.flatnonzero(self._changed)
        self._changed[genes] = False
        counted = zip(genes.tolist(), self.counts[genes].tolist(), strict=True)
        return {gene: (self.names[gene], count) if count else None for gene, count in counted}

    def _admit(self, names: list[str]) -> list[int]:
        if (lack := len(self) + 1 + len(names) - len(self.counts)) > 0:
            room = lack + len(self.counts) // 4
            self.names = np.concatenate((self.names, np.zeros(room, StringDType())))
            self.counts = np.pad(self.counts, (0, room))
            self._changed = np.pad(self._changed, (0, room))
        # The lowest free numbers are always used next, so a restart numbers genes alike.
        genes: list[int] = np.flatnonzero(self.counts == 0)[1 : len(names) + 1].tolist()
        for gene, name in zip(genes, names, strict=True):
            self.names[gene] = name
        self._enter(names, genes)
        return genes

    def _enter(self, names: list[str], genes: list[int]) -> None:
        hashes = _hashes(names)
        order = hashes.argsort()
        positions = self._hashes.searchsorted(hashes[order])
        self._hashes = np.insert(self._hashes, positions, hashes[order])
        self._numbers = np.insert(self._numbers, positions, np.array(genes, np.int32)[order])


def _hashes(names: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, names), np.int64, len(names))
