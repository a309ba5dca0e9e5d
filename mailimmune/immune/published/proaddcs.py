"""ProAdDCS, profile adaptation through dynamic clonal selection: chapter 6 of Mohd Azmi's thesis."""

from collections import Counter
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from math import sqrt

import numpy as np

from mailimmune.antigen.words import words
from mailimmune.immune.adaptive.library import Weights
from mailimmune.immune.engine import INBOX
from mailimmune.immune.published.base import Ranker, best
from mailimmune.immune.published.transformations import OPERATIONS, transform, two_part_receptor
from mailimmune.mail.message import Mail

INTEREST_TERMS = 50  # the length of a cell's ITV (section 6.3.3)
ESTIMATE_PENALTY = 10  # Equation 6.7
# The thesis gives no values for these.
CLONE_RATE = 10  # kclo: a relevant message holds about a fifth of a cell's terms
CLONE_OFFSET = 1  # kct
STIMULATION = 30  # Kstim
CROWD = 20  # cells on one message, above which all are suppressed


SAMPLE = 20  # relevant messages that make a sample "statistically important"
PROFILE_TERMS = 500  # section 6.3.3
# Until the library has seen this many messages it is no general collection, and would cancel every weight.
SMALLEST_COLLECTION = 100


@dataclass(slots=True)
class Profile:
    """Weighted terms (Equations 6.3 and 6.8 to 6.11). Its fields are plain JSON, and are changed in place."""

    weights: dict[str, float] = field(default_factory=dict)
    first_weights: dict[str, float] = field(default_factory=dict)
    sample: list[tuple[int, list[str]]] = field(default_factory=list)  # the latest relevant messages' terms

    def withdraw(self, origin: int) -> None:
        self.sample[:] = [entry for entry in self.sample if entry[0] != origin]

    def strongest(self, count: int) -> list[str]:
        return sorted(self.weights, key=lambda term: (-self.weights[term], term))[:count]

    def adapt(self, origin: int, holders: Mapping[str, int], collection: int, relevant: bool) -> None:
        """Take in one message. `holders` says, for each of its terms, how many of `collection` had it."""
        if relevant:
            self.sample[:] = [*self.sample[1 - SAMPLE :], (origin, sorted(holders))]
        extracted = self._relative_frequencies(holders, max(collection, SMALLEST_COLLECTION))
        sign = 1 if relevant else -1
        known = [term for term in extracted if term in self.weights]
        new = [term for term in extracted if term not in self.weights] if relevant else []
        for term in known:
            self.weights[term] += sign * extracted[term]
        self._take_evenly(sign * sum(extracted[term] for term in known))
        purged = self._purge([term for term, weight in self.weights.items() if weight <= 0])
        for term in new:
            self.weights[term] = self.first_weights[term] = extracted[term]
        self._take_evenly(purged)
        self._purge(self.strongest(len(self.weights))[PROFILE_TERMS:])

    def _relative_frequencies(self, holders: Mapping[str, int], collection: int) -> dict[str, float]:
        """RelDF: how much commoner a term is in relevant mail than in all mail, for those that are."""
        relevant = Counter(term for _, terms in self.sample for term in terms)
        weights = {term: relevant[term] / SAMPLE - held / collection for term, held in holders.items()}
        return {term: weight for term, weight in weights.items() if weight > 0}

    def _take_evenly(self, amount: float) -> None:
        for term in self.weights:
            self.weights[term] -= amount / len(self.weights)

    def _purge(self, terms: list[str]) -> float:
        """Remove the terms, and return the weight that they first brought."""
        for term in terms:
            del self.weights[term]
        return sum(self.first_weights.pop(term) for term in terms)


class Proaddcs(Ranker):
    """A cell holds the profile's strongest terms, and its own WordNet operation for each."""

    @property
    def _profile(self) -> Profile:
        fields = self._progress.setdefault("profile", {"weights": {}, "first_weights": {}, "sample": []})
        return Profile(**fields)

    def withdraw(self, origin: int) -> None:
        super().withdraw(origin)
        self._profile.withdraw(origin)

    def _express(self, mail: Mail) -> Counter[str]:
        return Counter(map(self._lexicon.stem, _words(mail)))

    def _affinities(self, antigen: Collection[str]) -> Weights:
        return self._population.matches(antigen)

    def _rating(self, antigen: Collection[str]) -> float:
        """Section 6.3.5: the mean affinity of the cells that visit a message. Here all of them do."""
        slots = self._population.members(INBOX)
        if not (slots.size and antigen):
            return 0.0
        # As in a cosine (section 6.2.4), or long mail would win by its length alone.
        return float(self._affinities(antigen)[slots].mean()) / sqrt(len(antigen))

    def _feed_back(self, origin: int, mail: Mail, wanted: bool) -> None:
        population, antigen, profile = self._population, self._antigen(mail), self._profile
        affinities = self._affinities(antigen)
        slots = population.members(INBOX)
        # The user's verdict is signal two: a cell pays for how far it was from the best answer to it.
        target = affinities[slots].max(initial=0) if wanted else 0
        crowding = len(slots) / CROWD if len(slots) > CROWD else 0
        population.stimulate(slots, -ESTIMATE_PENALTY * np.abs(affinities[slots] - target) - crowding)

        holders = population.library.counts[population.library.look_up(antigen)].tolist()
        profile.adapt(origin, dict(zip(antigen, holders, strict=True)), self._progress["lessons"], wanted)
        if not wanted:
            return
        # WordNet knows words rather than stems.
        spellings = {self._lexicon.stem(word): word for word in _words(mail)} | self._progress.get(
            "spellings", {}
        )
        self._progress["spellings"] = {term: spellings[term] for term in profile.weights}
        if terms := profile.strongest(INTEREST_TERMS):
            for slot in best(slots, affinities).tolist():
                self._clone(origin, slot, affinities[slot], terms)
            self._raise(origin, terms, {})
        population.tick(INBOX)

    def _clone(self, origin: int, slot: int, affinity: float, terms: list[str]) -> None:
        """Algorithm 14. The parent joins the memory, as in Algorithm 10."""
        parent = self._population.cells[slot]
        if not parent.memory:
            self._population.promote(slot, STIMULATION)
        for _ in range(int(affinity * CLONE_RATE) - CLONE_OFFSET):
            mutated = self._chance.choices(terms, k=int((1 - affinity) * len(terms) * self._settings.km))
            kept = {
                term: operation
                for term, operation in parent.traits["operations"].items()
                if term not in mutated
            }
            self._raise(origin, terms, kept)

    def _raise(self, origin: int, terms: list[str], inherited: dict[str, str]) -> None:
        operations = {term: inherited.get(term) or self._chance.choice(OPERATIONS) for term in terms}
        generated = (
            self._lexicon.stem(word)
            for term, operation in operations.items()
            for word in transform(self._progress["spellings"][term], operation, self._lexicon)
        )
        self._population.add(
            origin, INBOX, two_part_receptor(terms, generated), STIMULATION, operations=operations
        )


def _words(mail: Mail) -> list[str]:
    return words(f"{mail.envelope.subject} {mail.text}")
