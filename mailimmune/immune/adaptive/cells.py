"""B cells, and the repertoire that holds, matches and saves them for every engine."""

import json
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mailimmune.immune.adaptive.library import Genes, Weights
from mailimmune.immune.engine import CellRow

# A saved receptor lists (gene, weight); the index lists (slot, weight) for each gene.
_ENTRY = np.dtype([("number", "<i4"), ("weight", "<f4")])


@dataclass(slots=True)
class Cell:
    origin: int | None
    folder: str
    memory: bool
    genes: NDArray[np.integer[Any]]  # distinct; with `weights`, the receptor
    weights: NDArray[np.floating[Any]]
    traits: dict[str, Any] = field(default_factory=dict)  # the engine's own, as JSON


class Repertoire:
    """Cells by slot. The lowest free slot is always used next, so a restart places cells alike."""

    def __init__(self, saved: dict[int, CellRow | None]) -> None:
        self.cells = {slot: _cell(row) for slot, row in saved.items() if row}
        self.slots = max(self.cells, default=-1) + 1
        self._free = set(range(self.slots)) - self.cells.keys()
        self._changed: set[int] = set()
        self._overlooked: list[int] = []
        self._raised: dict[int | None, list[int]] = {}
        for slot, cell in self.cells.items():
            self._raised.setdefault(cell.origin, []).append(slot)
        self._carriers: NDArray[np.object_] = np.full(1, b"", object)  # by gene, packed entries
        self._carrier_counts = np.zeros(1, np.intp)
        if self.cells:
            self._index_all()

    def add(self, cell: Cell) -> int:
        slot = min(self._free, default=self.slots)
        self._free.discard(slot)
        self.slots = max(self.slots, slot + 1)
        order = cell.genes.argsort()
        cell.genes, cell.weights = cell.genes[order].astype(np.int32), cell.weights[order].astype(np.float32)
        self.cells[slot] = cell
        self._raised.setdefault(cell.origin, []).append(slot)
        self._make_room(cell.genes)
        self._carriers[cell.genes] += _pack(slot, cell.weights).view("V8").astype(object)
        self._carrier_counts[cell.genes] += 1
        self.touch(slot)
        return slot

    def remove(self, slot: int) -> None:
        cell = self.cells.pop(slot)
        entries = _pack(slot, cell.weights).view("V8").tolist()
        self._carriers[cell.genes] = np.array(
            list(map(_without, self._carriers[cell.genes], entries)), object
        )
        self._carrier_counts[cell.genes] -= 1
        self._raised[cell.origin].remove(slot)
        if not self._raised[cell.origin]:
            del self._raised[cell.origin]
        self._free.add(slot)
        while self.slots - 1 in self._free:
            self.slots -= 1
            self._free.remove(self.slots)
        self.touch(slot)

    def shed(self, genes: Genes) -> None:
        """Take these genes out of every receptor."""
        self._make_room(genes)
        slots = np.unique(self._entries(genes)["number"])
        self._carriers[genes], self._carrier_counts[genes] = b"", 0
        for slot in slots.tolist():
            cell = self.cells[slot]
            kept = self._carrier_counts[cell.genes] > 0
            cell.genes, cell.weights = cell.genes[kept], cell.weights[kept]
            self.touch(slot)

    def uncarried(self, genes: Genes) -> Genes:
        self._make_room(genes)
        return genes.compress(self._carrier_counts[genes] == 0)

    def carriers(self, genes: Genes, among: NDArray[np.bool_]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
        """For each gene, how many cells carry it, and how many of those are in the slots marked."""
        self._make_room(genes)
        counts = self._carrier_counts[genes]
        marked, ends = among.take(self._entries(genes)["number"]).nonzero()[0], counts.cumsum()
        return counts, marked.searchsorted(ends) - marked.searchsorted(ends - counts)

    def touch(self, slot: int) -> None:
        """Note that a cell's folder, memory or traits changed."""
        self._changed.add(slot)

    def raised_by(self, origin: int) -> list[int]:
        return sorted(self._raised.get(origin, ()))

    def overlook(self, origin: int | None) -> None:
        self._overlooked = [] if origin is None else self.raised_by(origin)

    def affinities(self, genes: Genes, weights: Weights) -> Weights:
        """For each slot, the sum over shared genes of this weight times the cell's. Free slots get 0."""
        self._make_room(genes)
        entries = self._entries(genes)
        products = weights.repeat(self._carrier_counts[genes])
        products *= entries["weight"]
        affinities = np.bincount(entries["number"], products, self.slots).astype(np.float64, copy=False)
        for slot in self._overlooked:
            affinities[slot] = 0
        return affinities

    def take_changes(self) -> dict[int, CellRow | None]:
        changed, self._changed = self._changed, set()
        return {slot: _row(self.cells[slot]) if slot in self.cells else None for slot in sorted(changed)}

    def _entries(self, genes: Genes) -> NDArray[Any]:
        return np.frombuffer(b"".join(self._carriers[genes].tolist()), _ENTRY)

    def _make_room(self, genes: NDArray[np.integer[Any]]) -> None:
        if len(genes) and (lack := int(genes.max()) + 1 - len(self._carriers)) > 0:
            room = lack + len(self._carriers) // 4
            self._carriers = np.concatenate((self._carriers, np.full(room, b"", object)))
            self._carrier_counts = np.pad(self._carrier_counts, (0, room))

    def _index_all(self) -> None:
        genes = np.concatenate([cell.genes for cell in self.cells.values()])
        entries = np.concatenate([_pack(slot, cell.weights) for slot, cell in self.cells.items()])
        packed = entries[genes.argsort()].tobytes()
        self._carrier_counts = np.bincount(genes, minlength=1)
        ends = (self._carrier_counts.cumsum() * _ENTRY.itemsize).tolist()
        self._carriers = np.array([packed[a:b] for a, b in zip([0, *ends], ends, strict=False)], object)


def _pack(numbers: NDArray[np.integer[Any]] | int, weights: NDArray[np.floating[Any]]) -> NDArray[Any]:
    entries = np.empty(len(weights), _ENTRY)
    entries["number"], entries["weight"] = numbers, weights
    return entries


def _without(entries: bytes, entry: bytes) -> bytes:
    start = entries.index(entry)
    while start % len(entry):
        start = entries.index(entry, start + 1)
    return entries[:start] + entries[start + len(entry) :]


def _row(cell: Cell) -> CellRow:
    body = json.dumps(cell.traits).encode() + b"\n" + _pack(cell.genes, cell.weights).tobytes()
    return CellRow(cell.origin, cell.folder, cell.memory, body)


def _cell(row: CellRow) -> Cell:
    traits, _, receptor = row.body.partition(b"\n")
    entries = np.frombuffer(receptor, _ENTRY)
    return Cell(row.origin, row.folder, row.memory, entries["number"], entries["weight"], json.loads(traits))
