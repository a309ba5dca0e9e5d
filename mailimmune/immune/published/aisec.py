"""AISEC: Algorithms 3 to 7 of Mohd Azmi's thesis, after Secker, Freitas and Timmis."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

import numpy as np

from mailimmune.antigen.words import words
from mailimmune.immune.adaptive.library import Weights
from mailimmune.immune.engine import LATER, Response, Stimulus
from mailimmune.immune.published.base import PublishedEngine, best
from mailimmune.immune.published.population import Receptor
from mailimmune.mail.message import Mail

TRAINING_MESSAGES = 100  # for each folder (section 4.4)
LIBRARY_DRAWS = 20  # tries to find a word of the right field, after which the old word stays


class Aisec(PublishedEngine):
    """Cells recognise uninteresting mail by its subject and sender, and one cell is enough to decide."""

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        peaks = self._population.peaks(self._affinities(self._antigen(mail)))
        return Response(peaks.get(LATER, 0.0) - self._settings.kc)

    def forget_topic(self, topic: str) -> None:
        super().forget_topic(topic)
        self._trained.pop(topic, None)

    @property
    def _trained(self) -> dict[str, int]:
        trained: dict[str, int] = self._progress.setdefault("trained", {})
        return trained

    def _express(self, mail: Mail) -> Counter[str]:
        envelope = mail.envelope
        return_path = next((value for name, value in mail.headers if name == "return-path"), "")
        fields = {
            "subject": envelope.subject,
            "from": f"{envelope.sender_name} {envelope.sender} {return_path}",
        }
        return Counter(f"{field}:{word}" for field, text in fields.items() for word in words(text))

    def _affinities(self, antigen: Collection[str]) -> Weights:
        """The share of the shorter vector's words that the other one has."""
        telling = self._telling(antigen)
        shorter = np.minimum(self._population.lengths, max(len(telling), 1))
        return self._population.matches(telling) / shorter

    def _vector(self, mail: Mail) -> list[str]:
        """The words of a cell that this message raises."""
        antigen = self._antigen(mail)
        return list(self._telling(antigen) or antigen)

    def _folder_taught(self, stimulus: Stimulus) -> str | None:
        return LATER if stimulus.wanted is False else None

    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        if not (antigen := self._antigen(mail)):
            return
        peaks = self._population.peaks(self._affinities(antigen))
        claimed = sorted(folder for folder, peak in peaks.items() if peak > self._settings.kc)
        self._population.library.observe(list(antigen))
        for folder in claimed:
            refuted = stimulus.wanted if folder == LATER else stimulus.topic not in (None, folder)
            if refuted and not self._in_training(folder):
                self._punish(folder, antigen)
        if not (taught := self._folder_taught(stimulus)):
            return
        vector = self._vector(mail)
        if self._in_training(taught):
            self._train(origin, taught, vector)
        elif taught in claimed:
            self._reward(origin, taught, antigen, vector)
        else:
            # Algorithm 6 has no step for a miss, and without one no new kind of mail is ever learned.
            self._raise(origin, taught, vector)
            self._population.tick(taught)

    def _in_training(self, folder: str) -> bool:
        return self._trained.get(folder, 0) < TRAINING_MESSAGES

    def _train(self, origin: int, folder: str, vector: list[str]) -> None:
        """Algorithm 4, which runs once the last training message is in."""
        population = self._population
        self._raise(origin, folder, vector)
        self._trained[folder] = self._trained.get(folder, 0) + 1
        if self._in_training(folder):
            return
        slots = population.members(folder).tolist()
        examples = [population.cells[slot] for slot in slots]
        for slot in self._chance.sample(slots, min(self._settings.kt, len(slots))):
            population.promote(slot, self._settings.ksm)
        clones = []
        for example in examples:
            example_words = example.traits["words"]
            affinities = self._affinities(example_words)
            memory = population.members(folder, memory=True)
            for slot in memory[affinities[memory] > self._settings.ka].tolist():
                parent = population.cells[slot].traits["words"]
                for clone in self._mutants(parent, affinities[slot], self._drawer(example_words)):
                    if _overlap(clone, example_words) > _overlap(parent, example_words):
                        clones.append((example.origin, clone))
        for clone_origin, clone in clones:
            self._raise(clone_origin, folder, clone)

    def _reward(self, origin: int, folder: str, antigen: Collection[str], vector: list[str]) -> None:
        """Algorithm 6, after a correct classification."""
        population = self._population
        affinities = self._affinities(antigen)
        naive = population.members(folder, memory=False)
        population.stimulate(naive[affinities[naive] > self._settings.ka], 1)
        for slot in best(naive, affinities).tolist():
            parent = population.cells[slot].traits["words"]
            for clone in self._mutants(parent, affinities[slot], self._drawer(vector)):
                self._raise(origin, folder, clone)
        self._promote_best(folder, self._affinities(antigen), self._settings.ksm)
        population.tick(folder)

    def _punish(self, folder: str, antigen: Collection[str]) -> None:
        """Algorithm 6, after a wrong classification."""
        slots = self._population.members(folder)
        # With `ka` alone, a cell between the two thresholds would go on claiming wanted mail for ever.
        guilty = self._affinities(antigen)[slots] > min(self._settings.ka, self._settings.kc)
        self._population.remove_all(slots[guilty])
        self._population.tick(folder)

    def _raise(self, origin: int | None, folder: str, vector: list[str]) -> None:
        vector = sorted(vector)  # so that the saved cell does not spell out a subject
        self._population.add(origin, folder, self._receptor(vector), self._settings.ksb, words=vector)

    def _receptor(self, vector: list[str]) -> Receptor:
        return dict.fromkeys(vector, 1.0)

    def _drawer(self, antigen: list[str]) -> Callable[[str], str]:
        """What mutation puts in a word's place: one of the same field from the living cells (section 4.2)."""
        cells, choose = self._population.cells, self._chance.choice
        slots = self._population.members(LATER).tolist()

        def draw(old: str) -> str:
            field = old[: old.index(":") + 1]
            drawn = (choose(cells[choose(slots)].traits["words"]) for _ in range(LIBRARY_DRAWS))
            return next((name for name in drawn if name.startswith(field)), old)

        return draw


def _overlap(first: list[str], second: list[str]) -> float:
    return len(set(first) & set(second)) / min(len(first), len(second))
