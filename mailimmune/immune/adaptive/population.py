"""The default engine's cells through their lives: birth, promotion, suppression, ageing and death."""

import json
import math
from typing import NamedTuple, TypedDict, cast

import numpy as np
from numpy.typing import NDArray

from mailimmune.immune.adaptive.cells import Cell, Repertoire
from mailimmune.immune.adaptive.library import Weights
from mailimmune.immune.engine import INBOX, State
from mailimmune.immune.settings import EngineSettings

TAUGHT, HABIT = 0, 1  # the two concentrations of interest: without and with mail that was merely ignored

RIVALS = 5  # the topics that a cell can push down
NAIVE_AGEING = 3  # how many times faster an unconfirmed cell fades
FADED = 0.01  # a cell with less effect than this dies
PRECEDENT_WORTH = 0.5  # a hand move is worth keeping even if it needed no dose
LASTING_WORTH = 1000  # above any other, so that a reversal dies last


class Blow(NamedTuple):
    """What a lesson did to an older cell, kept so that it can be undone."""

    slot: int
    serial: int
    factor: float  # on its vigour
    overruled: int


class Traits(TypedDict):
    serial: int  # never used again, unlike its slot
    born: int  # the lesson that raised it
    renewed: int  # the last lesson that confirmed it
    vigour: float  # 1 until suppressed
    interest: list[float]  # TAUGHT and HABIT; positive for Later
    topics: dict[str, float]
    insistent: bool
    lasting: bool
    overruled: int  # how many later lessons contradict it as a precedent
    blows: list[Blow]  # those that it dealt


def traits_of(cell: Cell) -> Traits:
    return cast(Traits, cell.traits)


def _halved(times: Weights) -> NDArray[np.float32]:
    # Single precision is vectorised on any processor, and the limit spares it slow subnormal numbers.
    shares: NDArray[np.float32] = np.exp(np.minimum(times, 60).astype(np.float32) * -math.log(2))
    return shares


class Population:
    """Each cell's traits are mirrored in arrays by slot, so that all cells respond at once."""

    def __init__(self, settings: EngineSettings, saved: State) -> None:
        self._settings = settings
        self.repertoire = Repertoire(saved.cells)
        self.cells = self.repertoire.cells
        self.clock: int = json.loads(saved.scalars.get("clock", "0"))
        self.births: int = json.loads(saved.scalars.get("births", "0"))
        self.folders: dict[str, int] = {}  # each topic's position among the responses
        for folder in json.loads(saved.scalars.get("folders", "[]")):
            self.folders[folder] = len(self.folders)
        room = max(settings.max_cells, self.repertoire.slots) + 1
        self._born, self._renewed, self._vigour, self._pace, self._worth = np.zeros((5, room))
        self.interest = np.zeros((2, room))
        self.precedents = np.zeros(room, np.bool_)
        self._homes = np.zeros(room, np.int32)  # as numbers, which compare many times faster than names
        self._home_numbers: dict[str, int] = {}
        self._topics = np.zeros((RIVALS + 1, room), np.intp)
        self._doses = np.zeros((RIVALS + 1, room))
        self._strengths: tuple[int, Weights] | None = None  # at that clock, until a cell changes
        for slot in self.cells:
            self._mirror(slot)

    def strengths(self) -> Weights:
        """By slot, the share of its concentrations that each cell has left."""
        if self._strengths is None or self._strengths[0] != self.clock:
            self._strengths = self.clock, self._strengths_now()
        return self._strengths[1]

    def _strengths_now(self) -> Weights:
        settings, slots = self._settings, self.repertoire.slots
        recent = _halved((self.clock - self._born[:slots]) / settings.naive_half_life)
        settled = _halved((self.clock - self._renewed[:slots]) * self._pace[:slots])
        strengths = settings.naive_share * recent + (1 - settings.naive_share) * settled
        return np.multiply(strengths, self._vigour[:slots])

    def of_folder(self, folder: str) -> NDArray[np.bool_]:
        """By slot, whether the cell is this folder's."""
        return np.equal(self._homes[: self.repertoire.slots], self._home_numbers.get(folder, -1))

    def topic_responses(self, activity: Weights) -> Weights:
        """By folder position, the sum over cells of activity times concentration."""
        slots = len(activity)
        shares = self._doses[:, :slots] * activity
        return np.bincount(self._topics[:, :slots].ravel(), shares.ravel(), len(self.folders)).astype(float)

    def concentrations(self, topic: str) -> Weights:
        slots = self.repertoire.slots
        own = self._topics[:, :slots] == self.folders.get(topic, -1)
        concentrations: Weights = (self._doses[:, :slots] * own).sum(axis=0)
        return concentrations

    def add(self, cell: Cell) -> None:
        while len(self.cells) >= self._settings.max_cells:
            self._remove(self._most_dispensable())
        self._mirror(self.repertoire.add(cell))
        self.births += 1

    def promote(self, slot: int) -> None:
        """Co-stimulation: a lesson confirmed this cell, so it becomes a memory cell and ages afresh."""
        self.cells[slot].memory = True
        traits_of(self.cells[slot])["renewed"] = self.clock
        self._update(slot)

    def suppress(self, slot: int, factor: float, overruled: int) -> Blow:
        traits = traits_of(self.cells[slot])
        traits["vigour"] *= factor
        traits["overruled"] += overruled
        self._update(slot)
        return Blow(slot, traits["serial"], factor, overruled)

    def withdraw(self, slot: int) -> None:
        """Remove a cell, and restore those that it suppressed."""
        for other, serial, factor, overruled in traits_of(self.cells[slot])["blows"]:
            if other in self.cells and traits_of(self.cells[other])["serial"] == serial:
                self.suppress(other, 1 / factor, -overruled)
        self._remove(slot)

    def forget_topic(self, topic: str) -> None:
        """Its cells stay on as cells for wanted mail, or that mail might be set aside instead."""
        remaining = [folder for folder in self.folders if folder != topic]
        self.folders = {folder: position for position, folder in enumerate(remaining)}
        for slot, cell in self.cells.items():
            traits = traits_of(cell)
            if cell.folder == topic:
                cell.folder, traits["topics"], traits["insistent"] = INBOX, {}, False
                self.repertoire.touch(slot)
            elif traits["topics"].pop(topic, None) is not None:
                self.repertoire.touch(slot)
            self._mirror(slot)

    def bury_faded(self) -> None:
        worths = self.worths()
        for slot in np.flatnonzero((worths < FADED) & (self._vigour[: len(worths)] > 0)).tolist():
            self._remove(slot)

    def worths(self) -> Weights:
        """By slot, how much would be lost with each cell."""
        worths = self._worth[: self.repertoire.slots]
        return np.where(worths == LASTING_WORTH, worths, worths * self.strengths())

    def take_changes(self) -> State:
        scalars = {"clock": self.clock, "births": self.births, "folders": list(self.folders)}
        return State(
            cells=self.repertoire.take_changes(),
            scalars={name: json.dumps(value) for name, value in scalars.items()},
        )

    def _most_dispensable(self) -> int:
        """The cell with the least worth for the time since a lesson confirmed it."""
        worths, slots = self.worths(), self.repertoire.slots
        idleness = 1 + (self.clock - self._renewed[:slots]) / self._settings.max_cells
        claims = np.where(worths == LASTING_WORTH, worths, worths / idleness)
        return int(np.where(self._vigour[:slots] > 0, claims, np.inf).argmin())

    def _remove(self, slot: int) -> None:
        self.repertoire.remove(slot)
        self._strengths = None
        self._vigour[slot], self.precedents[slot], self._homes[slot] = 0, False, 0

    def _update(self, slot: int) -> None:
        self.repertoire.touch(slot)
        self._mirror(slot)

    def _mirror(self, slot: int) -> None:
        cell, self._strengths = self.cells[slot], None
        traits = traits_of(cell)
        topics = traits["topics"]
        padding = [0] * (RIVALS + 1 - len(topics))
        self._topics[:, slot] = [self.folders[topic] for topic in topics] + padding
        self._doses[:, slot] = [*topics.values(), *padding]
        self.interest[:, slot] = traits["interest"]
        self._homes[slot] = self._home_numbers.setdefault(cell.folder, len(self._home_numbers) + 1)
        self._born[slot], self._renewed[slot] = traits["born"], traits["renewed"]
        self._vigour[slot] = traits["vigour"]
        self.precedents[slot] = precedent = traits["insistent"] and not traits["overruled"]
        worth = max(map(abs, [*traits["interest"], *topics.values(), PRECEDENT_WORTH * precedent]))
        if precedent and traits["lasting"]:
            self._pace[slot], self._worth[slot] = 0, LASTING_WORTH
        else:
            self._pace[slot] = (1 if cell.memory else NAIVE_AGEING) / self._settings.memory_half_life
            self._worth[slot] = worth
