"""Finds the phrases of all languages in a text, in one pass."""

import re
from collections.abc import Iterator
from functools import cache
from math import inf
from operator import itemgetter
from typing import Generic, TypeVar

from ahocorasick_rs import AhoCorasick, Implementation

from mailimmune.immune.innate.cues import Cue, Label, Role, Word
from mailimmune.immune.innate.phrases import listed_phrases
from mailimmune.immune.innate.spelling import fold

NEAR = 45  # characters between two cues that speak of one thing
_DENIED = 10  # and between "not" and its verb

_FIRST_WORD = re.compile(r"[.!?:] [¡¿]?(\w+)")
_HIDING = frozenset({Cue.IDIOM, Cue.OFFER, Cue.WEB_VERSION})

Match = tuple[str, int, int]  # the phrase, its start and its end
Meaning = TypeVar("Meaning", Cue, Role)


class Found(dict[Cue, list[Match]]):
    """Where each cue occurs in a text."""

    def variety(self, cue: Cue) -> int:
        return len({phrase for phrase, _, _ in self.get(cue, ())})

    def states(self, cue: Cue, partner: Cue | None = None) -> bool:
        """The cue occurs, near its partner if it needs one, and not as a mere possibility."""
        if cue not in self or (partner and partner not in self):
            return False
        return any(
            (cue is Cue.DISOWN or not self._supposed(start, end))
            and (not partner or self._near(partner, start, end))
            for _, start, end in self[cue]
        )

    def stated(self) -> set[Cue]:
        return {cue for cue in self if self.states(cue)} if Cue.SUPPOSING in self else set(self)

    def denies(self, cue: Cue) -> bool:
        """As "has not yet been paid" does."""
        negations = self.get(Cue.NOT, ())
        return any(
            -1 <= start - end <= _DENIED for _, _, end in negations for _, start, _ in self.get(cue, ())
        )

    def first(self, *cues: Cue) -> float:
        """Where the earliest of them starts."""
        return min((self[cue][0][1] for cue in cues if cue in self), default=inf)

    def forget(self, cues: set[Cue], after: float) -> None:
        for cue in cues.intersection(self):
            self[cue] = [match for match in self[cue] if match[1] < after]
            if not self[cue]:
                del self[cue]

    def _supposed(self, start: int, end: int) -> bool:
        return any(doubt < start and end - doubt <= NEAR for _, doubt, _ in self.get(Cue.SUPPOSING, ()))

    def _near(self, cue: Cue, start: int, end: int) -> bool:
        return any(max(start - its_end, its_start - end) <= NEAR for _, its_start, its_end in self[cue])


def cues_in(text: str) -> Found:
    found = Found()
    hider_start = hider_end = 0
    for start, end, phrase, cue in _cues().search(text):
        # Neighbours share a space, and a phrase may be listed for two cues.
        if start >= hider_end - 1 or (start, end) == (hider_start, hider_end):
            found.setdefault(cue, []).append((phrase, start, end))
            if cue in _HIDING:
                hider_start, hider_end = start, end
    return found


def roles_in(sender: str) -> set[Role]:
    return {role for _, _, _, role in _roles().search(sender)}


def label_of(subject: str) -> Label | None:
    label, colon, _ = subject.partition(":")
    return _labels().get(f" {fold(label)} ") if colon else None


def calls_in(text: str) -> int:
    """How many different imperatives start its sentences."""
    return len(_words(Word.CALL).intersection(fold(" ".join(_FIRST_WORD.findall(f". {text}"))).split()))


def has_pronouns(text: str) -> bool:
    return not _words(Word.PRONOUN).isdisjoint(fold(text).split())


class _Matcher(Generic[Meaning]):
    def __init__(self, meaning: type[Meaning], section: str) -> None:
        self._meanings: list[Meaning] = []

        def phrases() -> Iterator[str]:  # one at a time, since together they would take megabytes
            for key, phrase in listed_phrases(section):
                self._meanings.append(meaning(key))
                yield phrase

        smallest = Implementation.ContiguousNFA
        self._automaton = AhoCorasick(phrases(), store_patterns=False, implementation=smallest)

    def search(self, text: str) -> list[tuple[int, int, str, Meaning]]:
        """From the left, and the longer of two that start together first."""
        folded = f" {fold(text)} "
        hits = self._automaton.find_matches_as_indexes(folded, overlapping=True)
        hits.reverse()  # they come in the order of their ends
        hits.sort(key=itemgetter(1))
        return [(start, end, folded[start:end], self._meanings[number]) for number, start, end in hits]


@cache
def _cues() -> _Matcher[Cue]:
    return _Matcher(Cue, "text")


@cache
def _roles() -> _Matcher[Role]:
    return _Matcher(Role, "sender")


@cache
def _words(kind: Word) -> set[str]:
    return {phrase.strip() for key, phrase in listed_phrases("word") if key == kind}


@cache
def _labels() -> dict[str, Label]:
    return {phrase: Label(key) for key, phrase in listed_phrases("label")}
