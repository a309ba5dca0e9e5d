"""Finds the phrases of all languages in a text, in one pass."""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product
from typing import NamedTuple
from unicodedata import normalize

from ahocorasick import Automaton

from mailimmune.immune.innate.cues import Cue, Label, Role

NEAR = 45  # characters between two cues that speak of one thing

_ACCENTS = re.compile("[\u0300-\u036f]")
_OTHER_SIGNS = re.compile(r"[^\w\x00-\x7f]")
_PLAIN = bytes(
    ord("0")
    if char.isdigit() and char.isascii()
    else byte
    if byte > 127 or char.isalpha() or char in "%$"
    else 32
    for byte, char in enumerate(map(chr, range(256)))
)
_CHOICES = re.compile(r"\(([^()]*)\)")
_HIDING = frozenset({Cue.IDIOM, Cue.OFFER})


class Match(NamedTuple):
    start: int
    end: int
    phrase: str


class Found(dict[Cue, list[Match]]):
    """Where each cue occurs in a text."""

    def variety(self, cue: Cue) -> int:
        return len({match.phrase for match in self[cue]}) if cue in self else 0

    def states(self, cue: Cue, partner: Cue | None = None) -> bool:
        """The cue occurs, near its partner if it needs one, and not as a mere possibility."""
        if cue not in self or (partner and partner not in self):
            return False
        return any(
            not any(
                0 <= match.end - doubt.start <= NEAR
                for doubt in self.get(Cue.SUPPOSING, ())
                if doubt.start != match.start
            )
            and (not partner or any(_gap(match, other) <= NEAR for other in self[partner]))
            for match in self[cue]
        )


def cues_in(text: str) -> Found:
    hits = [
        (end - len(phrase), -end, phrase, cues)
        for end, (phrase, cues) in _automata()[Cue].iter(f" {fold(text)} ")
    ]
    found = Found()
    hidden_until = -1
    for start, minus_end, phrase, cues in sorted(hits):  # of two that start together, the longer comes first
        if start < hidden_until:
            continue
        for cue in cues:
            found.setdefault(cue, []).append(Match(start, -minus_end, phrase))
            if cue in _HIDING:
                hidden_until = -minus_end - 1  # neighbours share a space
    return found


def roles_in(sender: str) -> set[Role]:
    return {role for _, (_, roles) in _automata()[Role].iter(f" {fold(sender)} ") for role in roles}


def label_of(subject: str) -> Label | None:
    label, colon, _ = subject.partition(":")
    entry = colon and _automata()[Label].get(f" {fold(label)} ", None)
    return entry[1][0] if entry else None


def fold(text: str) -> str:
    """Lower-case words without accents or punctuation, every digit a 0 and every currency a $."""
    if not text.isascii():
        text = normalize("NFKD", text).replace("€", "$").replace("£", "$")
        text = _OTHER_SIGNS.sub(" ", _ACCENTS.sub("", text)).replace("ı", "i")
    plain = text.casefold().encode().translate(_PLAIN).replace(b"$", b" $ ").replace(b" %", b"%")
    return b" ".join(plain.split()).decode()


def _gap(one: Match, other: Match) -> int:
    return max(one.start - other.end, other.start - one.end)


@cache
def _automata() -> dict[type, Automaton]:
    automata: dict[type, Automaton] = {section: Automaton() for section in (Label, Role, Cue)}
    for file in files("mailimmune.immune.innate.phrases").iterdir():
        if file.name.endswith(".toml"):
            language = tomllib.loads(file.read_text(encoding="utf-8"))
            for name, section in (("label", Label), ("sender", Role), ("text", Cue)):
                for key, listed in language.get(name, {}).items():
                    _add(automata[section], section(key), listed)
    for automaton in automata.values():
        automaton.make_automaton()
    return automata


def _add(automaton: Automaton, cue: str, listed: str) -> None:
    for phrase in _phrases(listed):
        _, known = automaton.get(phrase, (phrase, ()))
        if cue not in known:
            automaton.add_word(phrase, (phrase, (*known, cue)))


def _phrases(listed: str) -> Iterator[str]:
    for entry in re.split("[,\n]", listed):
        for pieces in product(*(piece.split("|") for piece in _CHOICES.split(entry.strip()))):
            if phrase := "".join(pieces):
                yield f"{'' if phrase[0] == '*' else ' '}{fold(phrase)}{'' if phrase[-1] == '*' else ' '}"
