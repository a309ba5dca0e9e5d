"""What the published engines do alike: saving, withdrawing, explaining, and the steps of clonal selection."""

import json
from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from functools import lru_cache
from math import log
from random import Random
from typing import Any

import numpy as np

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.words import words
from mailimmune.immune.adaptive.library import UNKNOWN, Weights
from mailimmune.immune.engine import Explanation, Response, State, Stimulus
from mailimmune.immune.published.population import Population, Slots
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Envelope, Mail

EXPLAINING_CELLS, EXPLAINING_WORDS = 3, 8
KEYWORDS = 10
# A stop list in the mailbox's own language. Without it a cell of everyday words recognises all mail,
# and extended AISEC's MCC on the Enron mailboxes falls from about 0.4 to 0.1.
STOP_WORD_SHARE, FEWEST_FOR_STOP_WORD = 0.25, 3

# A ranking has no cut-off. A best guess needs one: midway between the ratings of the last
# hundred or so wanted and unwanted messages.
RATING_MEMORY = 100


class PublishedEngine(ABC):
    def __init__(self, settings: EngineSettings, lexicon: Lexicon, saved: State) -> None:
        self._settings = settings
        self._lexicon = lexicon
        self._key = f"{settings.name}.progress"
        self._saved_progress = saved.scalars.get(self._key, "{}")
        self._progress: dict[str, Any] = json.loads(self._saved_progress)
        self._population = Population(settings, saved, self._progress.setdefault("clocks", {}))
        self._chance = Random()
        self._antigen = lru_cache(1)(self._express)  # a message is scored, then explained or learned

    @abstractmethod
    def respond(self, mail: Mail, topics: Sequence[str]) -> Response: ...

    @abstractmethod
    def _express(self, mail: Mail) -> Counter[str]:
        """The words that this engine reads in a message, with their counts."""

    @abstractmethod
    def _affinities(self, antigen: Collection[str]) -> Weights:
        """By slot, from 0 to 1."""

    @abstractmethod
    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None: ...

    def learn(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        self._progress["lessons"] = self._progress.get("lessons", 0) + 1
        # Seeded anew for each lesson, so there is no random state to save.
        self._chance.seed(f"{self._settings.seed}:{self._progress['lessons']}")
        self._adapt(origin, mail, stimulus)
        self._population.prune_library()

    def withdraw(self, origin: int) -> None:
        self._population.withdraw(origin)

    def overlook(self, origin: int | None) -> None:
        self._population.overlook(origin)

    def forget_topic(self, topic: str) -> None:
        self._population.remove_all(self._population.members(topic))

    def forget_sender(self, address: str) -> None:
        """These engines know an address only as separate words, which other cells may still need."""
        genes = self._population.library.look_up(self._express(Mail(Envelope("", sender=address))))
        self._population.drop_unused(genes[genes != UNKNOWN].tolist())

    def drop_unused_genes(self, most_messages: int) -> None:
        self._population.drop_unused(self._population.library.rare(most_messages).tolist())

    def age(self) -> None:  # noqa: B027 (nothing to override: the papers age cells by feedback alone)
        pass

    def explain(self, mail: Mail, folder: str) -> Explanation:
        antigen = self._antigen(mail)
        affinities = self._affinities(antigen)
        slots = best(self._population.members(folder), affinities, EXPLAINING_CELLS)
        slots = slots[affinities[slots] > 0]
        origins = (self._population.cells[slot].origin for slot in slots.tolist())
        shared = [word for word, _ in self._gene_weights(slots).most_common() if word in antigen]
        return Explanation(
            tuple(dict.fromkeys(origin for origin in origins if origin is not None)),
            tuple(dict.fromkeys(word.rpartition(":")[2] for word in shared[:EXPLAINING_WORDS])),
        )

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]:
        return {
            folder: list(self._gene_weights(self._population.members(folder)).most_common(limit))
            for folder in self._population.folders()
        }

    def take_changes(self) -> State:
        changes = self._population.take_changes()
        if (progress := json.dumps(self._progress)) != self._saved_progress:
            changes.scalars[self._key] = self._saved_progress = progress
        return changes

    def _gene_weights(self, slots: Slots) -> Counter[str]:
        total: Counter[str] = Counter()
        for cell in map(self._population.cells.__getitem__, slots.tolist()):
            names = [self._population.library.names[gene] for gene in cell.genes.tolist()]
            total.update(dict(zip(names, cell.weights.tolist(), strict=True)))
        return total

    def _telling(self, antigen: Collection[str]) -> dict[str, int]:
        """The words that are no stop words, each with the number of messages that had it."""
        library = self._population.library
        holders = library.counts[library.look_up(antigen)].tolist()
        most = max(FEWEST_FOR_STOP_WORD, STOP_WORD_SHARE * self._progress.get("lessons", 0))
        return {word: held for word, held in zip(antigen, holders, strict=True) if held <= most}

    def _keywords(self, counts: Counter[str]) -> list[str]:
        """The words that weigh most by frequency and rarity. The library must have observed them."""
        holders, messages = self._telling(counts), self._progress["lessons"] + 1

        def rank(word: str) -> tuple[bool, float]:
            # A word seen in no other message is the rarest of all, and the least likely to be seen again.
            return holders[word] < 2, (1 + log(counts[word])) * log(holders[word] / messages)

        return sorted(holders, key=rank)[:KEYWORDS] or list(counts)[:KEYWORDS]

    def _mutants(self, vector: list[str], affinity: float, draw: Callable[[str], str]) -> list[list[str]]:
        """Algorithms 7 and 9: a better match makes more clones, and changes fewer words in each."""
        clones = [list(vector) for _ in range(int(affinity * self._settings.kl))]
        for clone in clones:
            for _ in range(int((1 - affinity) * len(clone) * self._settings.km)):
                position = self._chance.randrange(len(clone))
                clone[position] = draw(clone[position])
        return [list(dict.fromkeys(clone)) for clone in clones]

    def _promote_best(self, folder: str, affinities: Weights, stimulation: float) -> None:
        """The best naive cell joins the memory if it beats it, and suppresses memory cells like itself."""
        population = self._population
        memory = population.members(folder, memory=True)
        for slot in best(population.members(folder, memory=False), affinities).tolist():
            if affinities[slot] > affinities[memory].max(initial=0):
                likeness = self._affinities(population.cells[slot].traits["words"])
                population.stimulate(memory[likeness[memory] > self._settings.ka], -1)
                population.promote(slot, stimulation)


def best(slots: Slots, affinities: Weights, count: int = 1) -> Slots:
    return slots[np.argsort(-affinities[slots], kind="stable")[:count]]


def message_words(mail: Mail) -> Counter[str]:
    """The words of the subject, the sender and the body."""
    return Counter(words(f"{mail.envelope.subject} {mail.envelope.sender} {mail.text}"))


class Ranker(PublishedEngine):
    """Ranks mail by interest. Its cells recognise wanted mail, and it knows no topics."""

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        usual = self._progress.get("usual_ratings", {})
        cut_off = sum(mean for mean, _ in usual.values()) / 2 if "unwanted" in usual else 0.0
        return Response(cut_off - self._rating(self._antigen(mail)))

    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        antigen = self._antigen(mail)
        wanted = False if stimulus.ignored else stimulus.wanted  # both papers learn from what goes unread
        if wanted is None or not antigen:
            return
        usual = self._progress.setdefault("usual_ratings", {})
        side = "wanted" if wanted else "unwanted"
        mean, count = usual.get(side, (0.0, 0))
        count = min(count + 1, RATING_MEMORY)
        usual[side] = (mean + (self._rating(antigen) - mean) / count, count)
        self._population.library.observe(list(antigen))
        self._feed_back(origin, mail, wanted)

    @abstractmethod
    def _rating(self, antigen: Collection[str]) -> float:
        """From 0 to 1, rising with interest."""

    @abstractmethod
    def _feed_back(self, origin: int, mail: Mail, wanted: bool) -> None: ...
