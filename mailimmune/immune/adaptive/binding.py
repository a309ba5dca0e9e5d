"""A message as the cells meet it: its weighted genes, and its affinity with each cell."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from mailimmune.antigen.genes import FIELD_WEIGHTS, Antigen, express
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.adaptive.cells import Cell
from mailimmune.immune.adaptive.library import Genes, Weights
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Mail

_FIELDS = np.arange(len(FIELD_WEIGHTS))
_FIELD_WEIGHTS = np.array(list(FIELD_WEIGHTS.values()))
_CONCEPT = list(FIELD_WEIGHTS).index("concept")
_EARLY_MESSAGES = 100  # concepts count double while no word is known; the extra halves in this many messages


@dataclass(frozen=True, slots=True)
class Binding:
    mail: Mail
    names: list[str]
    genes: Genes
    weights: Weights  # of length 1
    affinities: Weights  # by slot
    activity: Weights  # by slot: affinity times the cell's remaining strength
    interest: list[float]  # the collective response, TAUGHT and HABIT

    def overlap(self, cell: Cell) -> Weights:
        """The cell's weight for each of this message's genes."""
        if not len(cell.genes):
            return np.zeros(len(self.genes))
        positions = np.minimum(cell.genes.searchsorted(self.genes), len(cell.genes) - 1)
        return np.asarray(
            np.where(cell.genes[positions] == self.genes, cell.weights[positions], 0), np.float64
        )


def antigen_of(mail: Mail, lexicon: Lexicon) -> Antigen:
    """It may have been made ahead, by another process. Otherwise it is too large to be kept."""
    antigen: Antigen = mail.memo.get("antigen") or express(mail, lexicon, nature_of(mail).kind)
    return antigen


def weigh(antigen: Antigen, holders: NDArray[np.int32], messages: int, settings: EngineSettings) -> Weights:
    """Weigh genes by count, rarity and field. `holders` counts the earlier messages that had each."""
    rarity = np.log((messages + 2) / (holders + 1))
    weights = (1 + np.log(antigen.counts, dtype=float)) * rarity**settings.rarity_power
    fields = _FIELDS.repeat(antigen.field_sizes)
    masses = np.bincount(fields, weights * weights, len(_FIELDS))
    scales = _FIELD_WEIGHTS.copy()
    scales[_CONCEPT] *= settings.concepts * (1 + 1 / (1 + messages / _EARLY_MESSAGES))
    weights *= (scales * np.maximum(masses, 1e-12) ** (-settings.field_balance / 2))[fields]
    unit: Weights = weights / np.sqrt(weights @ weights)
    return unit
