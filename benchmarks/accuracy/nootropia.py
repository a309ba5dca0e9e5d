"""Nootropia, as the thesis's section 6.5.1 describes it: a self-organising network of terms."""

from collections import Counter
from collections.abc import Iterator, Sequence
from functools import cache
from math import log

from benchmarks.accuracy.mailboxes import Letter, lexicon
from benchmarks.accuracy.systems import best_of
from mailimmune.antigen.words import words
from mailimmune.evaluation.metrics import Outcome
from mailimmune.immune.published.proaddcs import Profile
from mailimmune.mail.message import Mail
from mailimmune.policy.lessons import INBOX, LATER

WINDOW = 10  # contiguous terms


@cache
def _terms(mail: Mail | None) -> list[str]:
    return [*map(lexicon().stem, words(f"{mail.envelope.subject} {mail.text}"))] if mail else []


class Nootropia:
    """Ranks mail by interest. Steps 1 to 4 of its adaptation are those of ProAdDCS's profile."""

    def __init__(self, folders: Sequence[str]) -> None:
        self._profile = Profile()
        self._holders: Counter[str] = Counter()
        self._messages = 0
        self._occurrences: Counter[str] = Counter()
        self._meetings: Counter[tuple[str, str]] = Counter()
        self._distances: Counter[tuple[str, str]] = Counter()

    def guess(self, letter: Letter) -> Outcome:
        """Each term present passes activation up its links, from the lightest term to the heaviest."""
        terms, weights = _terms(letter.mail), self._profile.weights
        activation = dict.fromkeys(
            sorted(weights.keys() & terms, key=lambda term: (weights[term], term)), 1.0
        )
        links: dict[str, dict[str, float]] = {term: {} for term in activation}
        for pair, _ in self._neighbours(terms):
            lighter, heavier = sorted(pair, key=weights.__getitem__)
            links[lighter][heavier] = self._link(pair)
        for term, upward in links.items():
            passed = activation[term] / max(sum(upward.values()), 1)
            for heavier, link in upward.items():
                activation[heavier] += passed * link
                activation[term] -= passed * link
        relevance = sum(weights[term] * level for term, level in activation.items()) / log(len(terms) + 2)
        return best_of(letter, {INBOX: relevance, LATER: 0.0})

    def learn(self, letter: Letter, folder: str) -> None:
        terms = _terms(letter.mail)
        self._messages += 1
        self._holders.update(set(terms))
        holders = {term: self._holders[term] for term in terms}
        self._profile.adapt(self._messages, holders, self._messages, relevant=folder != LATER)
        self._unlink_purged_terms()
        if folder != LATER:
            self._occurrences.update(filter(self._profile.weights.__contains__, terms))
            for pair, distance in self._neighbours(terms):
                self._meetings[pair] += 1
                self._distances[pair] += distance

    def _neighbours(self, terms: list[str]) -> Iterator[tuple[tuple[str, str], int]]:
        """Each pair of profile terms that share a window, with their distance."""
        known = [(position, term) for position, term in enumerate(terms) if term in self._profile.weights]
        for index, (position, term) in enumerate(known):
            for later_position, other in known[index + 1 : index + WINDOW]:
                if later_position - position < WINDOW and other != term:
                    yield (min(term, other), max(term, other)), later_position - position

    def _link(self, pair: tuple[str, str]) -> float:
        """Strong for terms that are seldom apart, and close when together."""
        if not (meetings := self._meetings[pair]):
            return 0.0
        together = meetings**2 / (self._occurrences[pair[0]] * self._occurrences[pair[1]])
        return together * meetings / self._distances[pair]

    def _unlink_purged_terms(self) -> None:
        purged = self._occurrences.keys() - self._profile.weights.keys()
        for term in purged:
            del self._occurrences[term]
        for pair in [pair for pair in self._meetings if not purged.isdisjoint(pair)]:
            del self._meetings[pair], self._distances[pair]
