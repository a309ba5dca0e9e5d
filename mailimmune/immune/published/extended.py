"""Extended AISEC: Algorithms 8 and 9 and section 4.4 of Mohd Azmi's thesis."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence

from mailimmune.immune.adaptive.library import Weights
from mailimmune.immune.engine import INBOX, LATER, Response, Stimulus
from mailimmune.immune.published.aisec import Aisec
from mailimmune.immune.published.base import message_words
from mailimmune.immune.published.population import Receptor
from mailimmune.immune.published.transformations import OPERATIONS, transform, two_part_receptor
from mailimmune.mail.message import Mail


class ExtendedAisec(Aisec):
    """AISEC with the body, WordNet relations, and a population of cells for each folder."""

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        peaks = self._population.peaks(self._affinities(self._antigen(mail)))
        later = peaks.get(LATER, 0.0) - self._settings.kc
        topic = max(sorted(peaks.keys() & topics), key=peaks.__getitem__, default=None)
        peak = peaks[topic] if topic else 0.0
        if peak <= self._settings.kc and self._progress.get("has_inbox"):
            return Response(later, INBOX, self._settings.kc - peak)
        return Response(later, topic, peak)

    def _express(self, mail: Mail) -> Counter[str]:
        return message_words(mail)

    def _affinities(self, antigen: Collection[str]) -> Weights:
        return self._population.matches(self._telling(antigen))

    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        if not (antigen := self._antigen(mail)):
            return
        self._population.library.observe(list(antigen))
        if stimulus.topic == INBOX:
            self._progress["has_inbox"] = True
        peaks = self._population.peaks(self._affinities(antigen))
        claimed = sorted(folder for folder, peak in peaks.items() if peak > self._settings.kc)
        for folder in claimed:
            refuted = stimulus.wanted if folder == LATER else stimulus.topic not in (None, folder)
            if refuted and not self._in_training(folder):
                self._punish(folder, antigen)
        folder_taught = LATER if stimulus.wanted is False else stimulus.topic
        if folder_taught and folder_taught != INBOX:
            vector = self._keywords(antigen)
            if self._in_training(folder_taught):
                self._train(origin, folder_taught, vector)
                return
            if folder_taught not in claimed:
                self._raise(origin, folder_taught, vector)
            self._reward(origin, folder_taught, antigen, vector)

    def _receptor(self, vector: list[str]) -> Receptor:
        relatives = (transform(word, self._chance.choice(OPERATIONS), self._lexicon) for word in vector)
        return two_part_receptor(vector, (word for words in relatives for word in words))

    def _drawer(self, antigen: list[str]) -> Callable[[str], str]:
        """Section 4.4: mutation takes its new words from the message."""
        return lambda _: self._chance.choice(antigen)
