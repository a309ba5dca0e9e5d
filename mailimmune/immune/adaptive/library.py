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
_MERGED_AT = 2000


class GeneLibrary:
    """Names are found by their 64-bit hashes, in arrays that take a third of a dictionary's memory."""

    def __init__(self, saved: GeneRows) -> None:
        rows = {gene: row for gene, row in saved.items() if row}
        size = max(rows, default=UNKNOWN) + 1
        self.names: Any = np.array(
            [row[0] if (row := rows.get(gene)) else "" for gene in range(size)], StringDType()
        )
        self.counts = np.zeros(size, np.int32)
        self._changed = np.zeros(size, np.bool_)
        # In ascending order of hash. The last entry is where every larger hash ends up.
        self._hashes, self._numbers = np.array([sys.maxsize]), np.array([UNKNOWN], np.int32)
        self._newest = {name: gene for gene, (name, _) in rows.items()}  # not yet in those arrays
        self._merge()
        self.counts[list(rows)] = [count for _, count in rows.values()]
        self._free: Genes
        self._find_free_numbers()

    def __len__(self) -> int:
        return len(self._numbers) - 1 + len(self._newest)

    def look_up(self, names: Collection[str]) -> Genes:
        hashes, names = _hashes(names), list(names)
        positions = self._hashes.searchsorted(hashes)
        genes = self._numbers[positions].astype(np.intp)
        others = (self._hashes[positions] != hashes).nonzero()[0]
        genes[others] = [self._newest.get(names[position], UNKNOWN) for position in others.tolist()]
        return genes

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
        self._find_free_numbers()
        self._merge()
        kept = ~np.isin(self._numbers, genes)
        self._hashes, self._numbers = self._hashes[kept], self._numbers[kept]

    def take_changes(self) -> GeneRows:
        genes = np.flatnonzero(self._changed)
        self._changed[genes] = False
        counted = zip(genes.tolist(), self.counts[genes].tolist(), strict=True)
        return {gene: (self.names[gene], count) if count else None for gene, count in counted}

    def _admit(self, names: list[str]) -> list[int]:
        if (lack := len(names) - len(self._free)) > 0:
            room = lack + len(self.counts) // 4
            self.names = np.concatenate((self.names, np.zeros(room, StringDType())))
            self.counts = np.pad(self.counts, (0, room))
            self._changed = np.pad(self._changed, (0, room))
            self._find_free_numbers()
        genes: list[int] = self._free[: len(names)].tolist()
        self._free = self._free[len(names) :]
        for gene, name in zip(genes, names, strict=True):
            self.names[gene], self._newest[name] = name, gene
        if len(self._newest) > _MERGED_AT:
            self._merge()
        return genes

    def _merge(self) -> None:
        hashes = np.concatenate((self._hashes, _hashes(self._newest)))
        numbers = np.concatenate((self._numbers, np.fromiter(self._newest.values(), np.int32)))
        order = hashes.argsort(kind="stable")
        self._hashes, self._numbers, self._newest = hashes[order], numbers[order], {}

    def _find_free_numbers(self) -> None:
        # The lowest free number is always used next, so a restart numbers genes alike.
        self._free = np.flatnonzero(self.counts == 0)[UNKNOWN + 1 :]


def _hashes(names: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, names), np.int64, len(names))
