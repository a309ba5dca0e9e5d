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

KEYWORDS_PER_CELL = 5  # more would drown the subject and the sender, which say most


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
        return super()._express(mail) + message_words(mail)

    def _affinities(self, antigen: Collection[str]) -> Weights:
        return self._population.matches(self._telling(antigen))

    def _vector(self, mail: Mail) -> list[str]:
        """The original's subject and sender words, and keywords from the whole message."""
        keywords = self._keywords(message_words(mail))[:KEYWORDS_PER_CELL]
        return [*self._telling(super()._express(mail)), *keywords]

    def _folder_taught(self, stimulus: Stimulus) -> str | None:
        return super()._folder_taught(stimulus) or (None if stimulus.topic == INBOX else stimulus.topic)

    def _adapt(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        if stimulus.topic == INBOX:
            self._progress["has_inbox"] = True
        super()._adapt(origin, mail, stimulus)

    def _receptor(self, vector: list[str]) -> Receptor:
        relatives = (transform(word, self._chance.choice(OPERATIONS), self._lexicon) for word in vector)
        return two_part_receptor(vector, (word for words in relatives for word in words))

    def _drawer(self, antigen: list[str]) -> Callable[[str], str]:
        """Section 4.4: mutation takes its new words from the message."""
        return lambda _: self._chance.choice(antigen)
