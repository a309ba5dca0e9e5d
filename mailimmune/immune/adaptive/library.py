"""The gene library: every known gene's number, and how many messages had it."""

from collections.abc import Collection
from itertools import repeat

import numpy as np
from numpy.typing import NDArray

Genes = NDArray[np.intp]
Weights = NDArray[np.float64]
GeneRows = dict[int, tuple[str, int] | None]

UNKNOWN = 0  # the number of every gene that the library lacks; its count stays 0


class GeneLibrary:
    def __init__(self, saved: GeneRows) -> None:
        rows = {gene: row for gene, row in saved.items() if row}
        self.names = [""] * (max(rows, default=UNKNOWN) + 1)
        self.counts = np.zeros(len(self.names), np.int32)
        self._changed = np.zeros(len(self.names), np.bool_)
        self._numbers = {name: gene for gene, (name, _) in rows.items()}
        for name, gene in self._numbers.items():
            self.names[gene] = name
        self.counts[list(rows)] = [count for _, count in rows.values()]
        self._free: list[int] = []
        self._find_free_numbers()

    def __len__(self) -> int:
        return len(self._numbers)

    def look_up(self, names: Collection[str]) -> Genes:
        return np.fromiter(map(self._numbers.get, names, repeat(UNKNOWN)), np.intp, len(names))

    def rare(self, most_messages: int) -> Genes:
        return np.flatnonzero((self.counts > 0) & (self.counts <= most_messages))

    def observe(self, names: list[str], known: Genes | None = None) -> Genes:
        """Count one message with these distinct genes. `known` is their `look_up`, if already made."""
        genes = self.look_up(names) if known is None else known.copy()
        # In alphabetical order, so that the numbering does not retain a message's sentences.
        for position in sorted((genes == UNKNOWN).nonzero()[0].tolist(), key=names.__getitem__):
            genes[position] = self._admit(names[position])
        self.counts[genes] += 1
        self._changed[genes] = True
        return genes

    def drop(self, genes: Genes) -> None:
        """Forget these genes. Their numbers are used again, so no cell may still hold them."""
        for gene in genes.tolist():
            del self._numbers[self.names[gene]]
            self.names[gene] = ""
        self.counts[genes] = 0
        self._changed[genes] = True
        self._find_free_numbers()

    def take_changes(self) -> GeneRows:
        genes = np.flatnonzero(self._changed)
        self._changed[genes] = False
        counted = zip(genes.tolist(), self.counts[genes].tolist(), strict=True)
        return {gene: (self.names[gene], count) if count else None for gene, count in counted}

    def _admit(self, name: str) -> int:
        if not self._free:
            room = len(self.names) // 4 + 1
            self.names += [""] * room
            self.counts = np.pad(self.counts, (0, room))
            self._changed = np.pad(self._changed, (0, room))
            self._free = list(range(len(self.names) - 1, len(self.names) - room - 1, -1))
        gene = self._free.pop()
        self.names[gene] = name
        self._numbers[name] = gene
        return gene

    def _find_free_numbers(self) -> None:
        # The lowest free number is always used next, so a restart numbers genes alike.
        self._free = np.flatnonzero(self.counts == 0)[:UNKNOWN:-1].tolist()
