"""Verdicts and folders traced back to the cells and genes behind them."""

import numpy as np

from mailimmune.antigen.genes import is_recognisable, readable
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.adaptive.binding import Binding
from mailimmune.immune.adaptive.library import GeneLibrary, Weights
from mailimmune.immune.adaptive.population import HABIT, Population
from mailimmune.immune.adaptive.selection import precedents
from mailimmune.immune.engine import INBOX, LATER, Explanation

_CELLS = 5
_WORDS = 8
_SHORTEST = 4  # letters; a shorter word is rarely what a message is about
_FEW = 5  # messages; no word is commonplace before that
_LEAST_PULL = 0.01  # a precedent may decide with no concentration at all
_COMMONPLACE = 0.3  # a word in more of the mail than this explains nothing to a reader


def explain(
    population: Population, library: GeneLibrary, binding: Binding, folder: str, lexicon: Lexicon
) -> Explanation:
    pulls = binding.activity * _support(population, folder)
    pulling = [slot for slot in (-pulls).argsort(kind="stable")[:_CELLS].tolist() if pulls[slot] > 0]
    deciding = [slot for slot in precedents(population, binding) if population.cells[slot].folder == folder]
    slots = list(dict.fromkeys(deciding + pulling))[:_CELLS]
    shares = np.zeros(len(binding.genes))
    for slot in slots:
        shares += (
            binding.overlap(population.cells[slot]) * max(pulls[slot], _LEAST_PULL) / binding.affinities[slot]
        )
    shares *= binding.weights * (library.counts[binding.genes] <= _COMMONPLACE * population.clock + _FEW)
    heaviest = (-shares).argsort(kind="stable")[: np.count_nonzero(shares)].tolist()
    words = readable([binding.names[position] for position in heaviest], binding.mail, lexicon)
    words = [word for word in words if len(word) >= _SHORTEST or not word.isascii()]
    origins = (population.cells[slot].origin for slot in slots)
    return Explanation(tuple(origin for origin in origins if origin is not None), tuple(words[:_WORDS]))


def strongest_genes(
    population: Population, library: GeneLibrary, limit: int
) -> dict[str, list[tuple[str, float]]]:
    """For each folder, the genes whose presence raises its response most."""
    cells = population.cells
    if not cells:
        return {}
    genes = np.concatenate([cell.genes for cell in cells.values()])
    slots = np.repeat(list(cells), [len(cell.genes) for cell in cells.values()])
    weights = np.concatenate([cell.weights for cell in cells.values()]) * population.strengths()[slots]
    rarity = np.log((population.clock + 2) / (library.counts + 1))
    weights *= (rarity * np.fromiter(map(is_recognisable, library.names), bool))[genes]
    strongest = {}
    for folder in sorted({cell.folder for cell in cells.values()}):
        pulls = np.bincount(genes, weights * _support(population, folder)[slots])
        pulling = np.flatnonzero(pulls > 0)
        heaviest = pulling[(-pulls[pulling]).argsort(kind="stable")[:limit]].tolist()
        strongest[folder] = [(library.names[gene], float(pulls[gene])) for gene in heaviest]
    return strongest


def _support(population: Population, folder: str) -> Weights:
    """By slot, each cell's concentration in favour of the folder."""
    later = population.interest[HABIT, : population.repertoire.slots]
    if folder == LATER:
        return later
    topic = population.concentrations(folder)
    return topic - later * population.of_folder(INBOX) if folder == INBOX else topic
