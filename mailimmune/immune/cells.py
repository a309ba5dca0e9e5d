"""B cells, and the repertoire that holds, matches and saves them for every engine."""

import heapq
import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from mailimmune.immune.library import Genes, Weights
from mailimmune.immune.state import CellRow

# A receptor lists (gene, weight); the index lists (cell, weight) for each gene.
_ENTRY = np.dtype([("number", "<i4"), ("weight", "<f4")])


@dataclass(slots=True)
class Cell:
    origin: int | None
    folder: str
    memory: bool
    genes: Genes  # distinct; with `weights` the receptor, which stays fixed while the cell lives
    weights: Weights
    traits: dict[str, Any] = field(default_factory=dict)  # the engine's own, as JSON


def _pack(numbers: Genes | int, weights: Weights) -> Any:
    entries = np.empty(len(weights), _ENTRY)
    entries["number"], entries["weight"] = numbers, weights
    return entries


class Repertoire:
    """Cells by slot. The lowest free slot is always used next, so a restart places cells alike."""

    def __init__(self, saved: dict[int, CellRow | None]) -> None:
        self.cells: dict[int, Cell] = {}
        self.slots = max(saved, default=-1) + 1
        self._free = [slot for slot in range(self.slots) if not saved.get(slot)]
        self._carriers: dict[int, bytearray] = {}
        self._raised: dict[int | None, set[int]] = {}
        self._changed: set[int] = set()
        for slot, row in saved.items():
            if row:
                traits, _, receptor = row.body.partition(b"\n")
                entries = np.frombuffer(receptor, _ENTRY)
                genes, weights = entries["number"].astype(np.intp), entries["weight"].astype(np.float64)
                self._place(
                    slot, Cell(row.origin, row.folder, row.memory, genes, weights, json.loads(traits))
                )

    def add(self, cell: Cell) -> int:
        slot = heapq.heappop(self._free) if self._free else self.slots
        self.slots = max(self.slots, slot + 1)
        cell.weights = cell.weights.astype(np.float32).astype(np.float64)
        self._place(slot, cell)
        self.touch(slot)
        return slot

    def remove(self, slot: int) -> None:
        cell = self.cells.pop(slot)
        for gene, entry in zip(
            cell.genes.tolist(), _pack(slot, cell.weights).view("V8").tolist(), strict=True
        ):
            carriers = self._carriers[gene]
            start = carriers.find(entry)
            while start % _ENTRY.itemsize:
                start = carriers.find(entry, start + 1)
            del carriers[start : start + _ENTRY.itemsize]
        self._raised[cell.origin].remove(slot)
        if not self._raised[cell.origin]:
            del self._raised[cell.origin]
        heapq.heappush(self._free, slot)
        self.touch(slot)

    def touch(self, slot: int) -> None:
        """Note that a cell's folder, memory or traits changed."""
        self._changed.add(slot)

    def raised_by(self, origin: int) -> list[int]:
        return sorted(self._raised.get(origin, ()))

    def affinities(self, genes: Genes, weights: Weights) -> Weights:
        """For each slot, the sum over shared genes of this weight times the cell's. Free slots get 0."""
        carriers = [self._carriers.get(gene, b"") for gene in genes.tolist()]
        entries = np.frombuffer(b"".join(carriers), _ENTRY)
        lengths = np.fromiter(map(len, carriers), np.intp, len(carriers)) // _ENTRY.itemsize
        return np.bincount(entries["number"], np.repeat(weights, lengths) * entries["weight"], self.slots)

    def take_changes(self) -> dict[int, CellRow | None]:
        changed, self._changed = self._changed, set()
        return {slot: _row(self.cells[slot]) if slot in self.cells else None for slot in sorted(changed)}

    def _place(self, slot: int, cell: Cell) -> None:
        self.cells[slot] = cell
        self._raised.setdefault(cell.origin, set()).add(slot)
        for gene, entry in zip(
            cell.genes.tolist(), _pack(slot, cell.weights).view("V8").tolist(), strict=True
        ):
            self._carriers.setdefault(gene, bytearray()).extend(entry)


def _row(cell: Cell) -> CellRow:
    body = json.dumps(cell.traits).encode() + b"\n" + _pack(cell.genes, cell.weights).tobytes()
    return CellRow(cell.origin, cell.folder, cell.memory, body)
