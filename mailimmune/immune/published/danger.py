"""The danger-theory recommender of Mihaljević, Čavrak and Žagar: their Figures 1 and 2."""

from collections import Counter
from collections.abc import Callable, Collection

import numpy as np

from mailimmune.immune.adaptive.library import Weights
from mailimmune.immune.engine import INBOX
from mailimmune.immune.published.base import KEYWORDS, Ranker, best, message_words
from mailimmune.mail.message import Mail

CLONED_CELLS = 7  # the paper's cFB
FREE_STIMULATION = 15  # cBLSL
MEMORY_STIMULATION = 25  # cMBLSL


class Danger(Ranker):
    """A match is signal one, and the user's reading is signal two. A cell that gets only the first dies."""

    def _express(self, mail: Mail) -> Counter[str]:
        return message_words(mail)

    def _affinities(self, antigen: Collection[str]) -> Weights:
        return self._population.matches(self._telling(antigen))

    def _rating(self, antigen: Collection[str]) -> float:
        return float(self._affinities(antigen)[self._population.members(INBOX, memory=True)].max(initial=0))

    def _feed_back(self, origin: int, mail: Mail, wanted: bool) -> None:
        population, antigen = self._population, self._antigen(mail)
        affinities = self._affinities(antigen)
        slots = population.members(INBOX, memory=False if wanted else None)
        matching = slots[affinities[slots] > self._settings.ka]
        draw = self._drawer()
        if wanted:
            population.stimulate(matching, 1)
            clones = [
                clone
                for slot in best(slots, affinities, CLONED_CELLS).tolist()
                for clone in self._mutants(population.cells[slot].traits["words"], affinities[slot], draw)
            ]
            for clone in clones:
                self._raise(origin, clone)
            self._promote_best(INBOX, self._affinities(antigen), MEMORY_STIMULATION)
            # Among thousands of words no random cell would ever match, so one new cell copies the message.
            self._raise(origin, self._keywords(antigen))
        else:
            population.remove_all(matching)
        population.tick(INBOX)
        self._raise(None, list(dict.fromkeys(draw("") for _ in range(KEYWORDS))))

    def _raise(self, origin: int | None, vector: list[str]) -> None:
        receptor = dict.fromkeys(vector, 1 / len(vector))
        self._population.add(origin, INBOX, receptor, FREE_STIMULATION, words=sorted(vector))

    def _drawer(self) -> Callable[[str], str]:
        library = self._population.library
        known = np.flatnonzero(library.counts)
        return lambda _: library.names[known[self._chance.randrange(len(known))]]
