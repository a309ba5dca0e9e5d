"""ProAdDCS's profile of weighted terms: Equations 6.3 and 6.8 to 6.11 of Mohd Azmi's thesis."""

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

SAMPLE = 20  # relevant messages that make a sample "statistically important"
PROFILE_TERMS = 500  # section 6.3.3
# Until the library has seen this many messages it is no general collection, and would cancel every weight.
SMALLEST_COLLECTION = 100


@dataclass(slots=True)
class Profile:
    """Its fields are plain JSON, and are changed in place."""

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
