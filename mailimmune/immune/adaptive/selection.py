"""Clonal selection: what one lesson does to the cells that bound its message, and the dose of its own."""

from heapq import nlargest

import numpy as np

from mailimmune.antigen.genes import sender_gene
from mailimmune.immune.adaptive.binding import Binding
from mailimmune.immune.adaptive.library import Genes, Weights
from mailimmune.immune.adaptive.population import RIVALS, TAUGHT, Blow, Population
from mailimmune.immune.engine import INBOX, LATER, Stimulus

# Affinities: of two shops' offers, of one sender's mail, of one newsletter's issues, and of a repeat.
ALIKE = 0.1
RELATED = 0.25
SIMILAR = 0.5
NEAR_IDENTICAL = 0.7

SURE = 0.5  # an interest response beyond this was no near miss
RECEPTOR_GENES = 200  # bounds a cell's memory; lighter genes add nothing measurable
MOST_SUPPRESSED = 60  # bounds the rows that one lesson rewrites
LEAST_VIGOUR = 0.05  # above 0, so that suppression can be undone
MEMORY_YIELDS = (
    0.4  # of a naive cell's suppression, so that one slip does not undo what many lessons confirmed
)
SUPPRESSING_STRENGTH = 0.5  # a fainter lesson may be no more than our own move coming back
MUTATION_SCALE = 3  # at a `mutation` of 0.5, a gene gains at most e to the 1.5 times its weight

# A lesson this close to the full margin is known already. Halves the population at no cost in accuracy.
SLACK = 0.3


def home(stimulus: Stimulus) -> str:
    return LATER if stimulus.wanted is False or stimulus.ignored else stimulus.topic or INBOX


def precedents(population: Population, binding: Binding) -> list[int]:
    """Cells raised by the user's own moves that cover this message.

    Keeping mail in the inbox is the safe side, so a rescue reaches further than other moves.
    """
    close = (binding.affinities >= RELATED) & population.precedents[: len(binding.affinities)]
    return [slot for slot in close.nonzero()[0].tolist() if _covers(population, binding, slot)]


def _covers(population: Population, binding: Binding, slot: int) -> bool:
    cell, affinity = population.cells[slot], float(binding.affinities[slot])
    if cell.folder != INBOX:
        return affinity >= NEAR_IDENTICAL
    sender = sender_gene(binding.mail.envelope.sender)
    return affinity >= SIMILAR or (
        sender in binding.names and binding.overlap(cell)[binding.names.index(sender)] > 0
    )


def is_exception(population: Population, binding: Binding, stimulus: Stimulus) -> bool:
    """A first rescue of its kind is about that sender. Only a second one shows a change of interest."""
    if not (stimulus.insistent and stimulus.wanted and binding.interest[TAUGHT] > SURE):
        return False
    slots = len(binding.affinities)
    rescues = population.precedents[:slots] & (population.interest[TAUGHT, :slots] < -1)
    return not (binding.affinities[rescues] >= ALIKE).any()


def best_kin(population: Population, binding: Binding, folder: str) -> int | None:
    """The related cell of this folder that binds best."""
    related = (binding.affinities >= RELATED).nonzero()[0]
    kin = related[population.of_folder(folder)[related]]
    return int(kin[binding.affinities[kin].argmax()]) if len(kin) else None


def dissent(population: Population, binding: Binding, folder: str) -> float:
    """The best affinity among the cells of other folders."""
    return float(binding.affinities.max(initial=0, where=~population.of_folder(folder)))


def clone(population: Population, binding: Binding, folder: str, mutation: float) -> tuple[Genes, Weights]:
    """A receptor for this message, as positions among its genes and their weights.

    It is mutated towards the genes that tell folders apart: those whose carriers are of this folder much
    more or much less often than cells are. A cell holds no gene that its own message lacks.
    """
    kindred = population.of_folder(folder)
    carriers, kindred_carriers = population.repertoire.carriers(binding.genes, kindred)
    usual_share = (np.count_nonzero(kindred) + 1) / (len(population.cells) + 2)
    telling = np.abs(kindred_carriers - usual_share * carriers) / (carriers + 1)
    weights = binding.weights * np.exp(MUTATION_SCALE * mutation * telling)
    positions = (-weights).argsort(kind="stable")[:RECEPTOR_GENES]
    # Scaled to an affinity of 1 with its own message, so that a dose has the effect intended.
    return positions, weights[positions] / (weights[positions] @ binding.weights[positions])


def suppress(population: Population, binding: Binding, stimulus: Stimulus, rate: float) -> list[Blow]:
    """Weaken the cells that a lesson shows to be wrong, so that a change of interest takes hold."""
    if stimulus.strength < SUPPRESSING_STRENGTH:
        return []
    factors = {}
    side = 0 if stimulus.wanted is None else 1 if stimulus.wanted else -1
    if (force := rate * stimulus.strength * min(side * binding.interest[TAUGHT], 1)) > 0:
        blame = side * population.interest[TAUGHT, : len(binding.activity)] * binding.activity
        for slot in (-blame).argsort(kind="stable")[:MOST_SUPPRESSED].tolist():
            if blame[slot] > 0:
                yields = MEMORY_YIELDS if population.cells[slot].memory else 1
                factors[slot] = max(1 - force * yields * float(binding.affinities[slot]), LEAST_VIGOUR)
    challenged = precedents(population, binding) if stimulus.strength >= 1 else []
    overruled = [slot for slot in challenged if _contradicts(stimulus, population.cells[slot].folder)]
    slots = sorted({*factors, *overruled})
    return [population.suppress(slot, factors.get(slot, 1.0), int(slot in overruled)) for slot in slots]


def _contradicts(stimulus: Stimulus, folder: str) -> bool:
    if folder == LATER:
        return stimulus.wanted is True
    return stimulus.wanted is False or stimulus.topic not in (None, folder)


def interest_dose(response: float, wanted: bool, overshoot: float, cap: float) -> float:
    """What restores a margin of 1, and no more than the cap. Positive for Later, negative for wanted."""
    side = -1 if wanted else 1
    return side * min(max(1 - side * response, 0) * overshoot, cap)


def is_needed(interest: list[float], topics: dict[str, float], overshoot: float, cap: float) -> bool:
    """Whether these doses are worth a cell. A weak lesson's are once they reach its cap."""
    topic_lack = 2 * max(topics.values(), default=0)  # the topic gains half, and its rivals lose half
    return max(overshoot * topic_lack, *map(abs, interest)) >= min(SLACK * overshoot, cap)


def topic_doses(responses: dict[str, float], topic: str, cap: float) -> dict[str, float]:
    """The nearest rivals are pushed down to one level, and the topic gains what they lose."""
    lacks: dict[str, float] = {}
    gain = 0.0
    for rival in nlargest(RIVALS, filter(topic.__ne__, responses), key=responses.__getitem__):
        lack = 1 - responses[topic] + responses[rival]
        if lack <= gain:
            break
        lacks[rival] = lack
        gain = sum(lacks.values()) / (len(lacks) + 1)
    if not lacks:
        return {}
    scale = min(1, cap / gain)
    return {topic: scale * gain} | {rival: scale * (gain - lack) for rival, lack in lacks.items()}
