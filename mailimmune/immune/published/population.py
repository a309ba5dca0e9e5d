"""The papers' cells, which live by a stimulation count, kept in the shared repertoire and gene library."""

from collections import Counter
from collections.abc import Collection, Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mailimmune.immune.adaptive.cells import Cell, Repertoire
from mailimmune.immune.adaptive.library import UNKNOWN, GeneLibrary, Weights
from mailimmune.immune.engine import State
from mailimmune.immune.settings import EngineSettings

Slots = NDArray[np.intp]
Receptor = Mapping[str, float]  # a weight for each gene

_VACANT = -1
_PRUNE_TO = 0.9  # of max_genes, so that pruning is rare


class Population:
    """A cell stores when it expires on its folder's clock, so that ageing rewrites no cell."""

    def __init__(self, settings: EngineSettings, saved: State, clocks: dict[str, int]) -> None:
        self._settings = settings
        self.library = GeneLibrary(saved.genes)
        self._repertoire = Repertoire(saved.cells)
        self.cells = self._repertoire.cells
        self._clocks = clocks
        self._codes: dict[str, int] = {}
        self._carriers: Counter[int] = Counter()
        # By slot, the facts that selection needs of all cells at once.
        room = max(settings.max_cells, self._repertoire.slots)
        self._folder = np.full(room, _VACANT)
        self._expires = np.zeros(room)
        self.is_memory = np.zeros(room, np.bool_)
        self.lengths = np.ones(room)
        for slot in self.cells:
            self._enrol(slot)

    def add(
        self, origin: int | None, folder: str, receptor: Receptor, stimulation: float, **traits: Any
    ) -> int:
        """Raise a naive cell. A full population first loses its least stimulated cell."""
        while len(self.cells) >= self._settings.max_cells:
            self.remove(int(self._stimulation().argmin()))
        names = list(receptor)
        genes = self.library.look_up(names)
        new = np.flatnonzero(genes == UNKNOWN)
        genes[new] = self.library.observe([names[position] for position in new.tolist()])
        traits["expires"] = self._clocks.setdefault(folder, 0) + stimulation
        weights = np.fromiter(receptor.values(), np.float64)
        slot = self._repertoire.add(Cell(origin, folder, False, genes, weights, traits))
        self._enrol(slot)
        return slot

    def remove(self, slot: int) -> None:
        self._carriers.subtract(self.cells[slot].genes.tolist())
        self._folder[slot] = _VACANT
        self._repertoire.remove(slot)

    def remove_all(self, slots: Slots) -> None:
        for slot in slots.tolist():
            self.remove(slot)

    def overlook(self, origin: int | None) -> None:
        self._repertoire.overlook(origin)

    def withdraw(self, origin: int) -> None:
        for slot in self._repertoire.raised_by(origin):
            self.remove(slot)

    def members(self, folder: str, memory: bool | None = None) -> Slots:
        """The folder's naive cells, its memory cells, or both."""
        if folder not in self._codes:
            return np.empty(0, np.intp)
        slots = np.flatnonzero(self._folder[: self._repertoire.slots] == self._codes[folder])
        return slots if memory is None else slots[self.is_memory[slots] == memory]

    def folders(self) -> list[str]:
        return sorted(folder for folder in self._codes if self.members(folder).size)

    def matches(self, words: Collection[str]) -> Weights:
        """For each slot, the summed weight of its genes that are among these distinct words."""
        matches = np.zeros(len(self._folder))
        if self.cells and words:
            found = self._repertoire.affinities(self.library.look_up(words), np.ones(len(words)))
            # Rounded, so that the order of summing cannot tip a threshold or a tie.
            matches[: len(found)] = found.round(6)
        return matches

    def peaks(self, affinities: Weights) -> dict[str, float]:
        """Each folder's highest affinity, for the folders that have cells."""
        alive = np.flatnonzero(self._folder != _VACANT)
        peaks = np.full(len(self._codes), -1.0)
        np.maximum.at(peaks, self._folder[alive], affinities[alive])
        return {folder: peak for folder, peak in zip(self._codes, peaks.tolist(), strict=True) if peak >= 0}

    def stimulate(self, slots: Slots, amounts: float | Weights) -> None:
        self._expires[slots] += amounts
        for slot in slots.tolist():
            self.cells[slot].traits["expires"] = float(self._expires[slot])
            self._repertoire.touch(slot)

    def promote(self, slot: int, stimulation: float) -> None:
        """Make it a memory cell, which the clock does not age."""
        self.cells[slot].memory = self.is_memory[slot] = True
        self.cells[slot].traits["expires"] = self._expires[slot] = stimulation
        self._repertoire.touch(slot)

    def tick(self, folder: str) -> None:
        """Take one count from each of the folder's naive cells, and remove the cells that have none left."""
        self._clocks[folder] = self._clocks.get(folder, 0) + 1
        slots = self.members(folder)
        self.remove_all(slots[self._stimulation()[slots] <= 0])

    def drop_unused(self, genes: Collection[int]) -> None:
        """Take out of the library those of these genes that no cell carries."""
        if unused := sorted({gene for gene in genes if not self._carriers[gene]}):
            self.library.drop(np.array(unused))

    def prune_library(self) -> None:
        if len(self.library) > self._settings.max_genes:
            known = np.flatnonzero(self.library.counts)
            rarest_first = known[np.argsort(self.library.counts[known], kind="stable")].tolist()
            surplus = len(self.library) - int(self._settings.max_genes * _PRUNE_TO)
            self.drop_unused([gene for gene in rarest_first if not self._carriers[gene]][:surplus])

    def take_changes(self) -> State:
        return State(self._repertoire.take_changes(), self.library.take_changes())

    def _enrol(self, slot: int) -> None:
        cell = self.cells[slot]
        self._folder[slot] = self._codes.setdefault(cell.folder, len(self._codes))
        self._expires[slot] = cell.traits["expires"]
        self.is_memory[slot] = cell.memory
        self.lengths[slot] = len(cell.genes)
        self._carriers.update(cell.genes.tolist())

    def _stimulation(self) -> Weights:
        """By slot, the count that is left; infinite where there is no cell."""
        clocks = np.array([*(self._clocks.get(folder, 0) for folder in self._codes), 0])
        left = self._expires - np.where(self.is_memory, 0, clocks[self._folder])
        return np.asarray(np.where(self._folder == _VACANT, np.inf, left), np.float64)
