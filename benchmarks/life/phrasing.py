"""Templates to text, in one sender's voice.

    (a|b)      either, afresh each time
    [a|b]      either, but always the same for one sender
    {name}     a fact, or an entry of `habits` (the same for one sender) or `words` (the same in one message)
    {name*3}   up to three paragraphs from `words`, of those that this sender uses
    {#6} {%6}  six digits; six hexadecimal digits
    <<label>>  a link
    a // b     a pair: subject and opening, or what mass mail and other mail use

Alternatives do not nest.
"""

import re
import tomllib
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path
from random import Random
from typing import Any, TypeVar
from zlib import crc32

T = TypeVar("T")

PAIR = " // "
FRESH_CHOICE = re.compile(r"\(([^()|]*\|[^()]*)\)")
HABITUAL_CHOICE = re.compile(r"\[([^][|]*\|[^][]*)\]")
SLOT = re.compile(r"\{([#%]?)(\w+)(?:\*(\d))?\}")


@cache
def read_data(name: str) -> dict[str, Any]:
    return tomllib.loads((Path(__file__).parent / f"{name}.toml").read_text(encoding="utf-8"))


@dataclass(frozen=True)
class Wording:
    letters: dict[str, list[str]]
    habits: dict[str, list[str]]
    words: dict[str, list[str]]


@cache
def wording_in(language: str) -> Wording:
    """A language's own letters, with English for the habits and words that it lacks."""
    layers = [read_data(name) for name in ("cast", "wording/en", f"wording/{language}")]
    habits, words = (
        {name: entries for layer in layers for name, entries in layer[table].items()}
        for table in ("habits", "words")
    )
    return Wording(layers[-1]["letters"], habits, words)


@dataclass(frozen=True)
class Voice:
    """The choices that one sender always makes alike."""

    seed: str

    def pick(self, matter: str, options: Sequence[T]) -> T:
        # Scaled after mixing, since the low bits of a CRC would tie one choice to the next.
        mixed = crc32(f"{matter}{self.seed}".encode()) * 2654435761 % 2**32
        return options[mixed * len(options) >> 32]

    def repertoire(self, options: Sequence[str], share: float) -> list[str]:
        known = [option for option in options if self.pick(option, range(100)) < share * 100]
        return known or [self.pick(options[0], options)]


@dataclass(frozen=True)
class Pen:
    """Writes one message; `facts` grows, so that its subject and body agree."""

    random: Random
    voice: Voice
    wording: Wording
    facts: dict[str, str] = field(default_factory=dict)

    def write(self, template: str) -> str:
        if "|" in template:
            template = HABITUAL_CHOICE.sub(lambda at: self.voice.pick(at[1], at[1].split("|")), template)
            template = FRESH_CHOICE.sub(lambda at: self.random.choice(at[1].split("|")), template)
        return SLOT.sub(self._fill, template)

    def _fill(self, slot: re.Match[str]) -> str:
        sign, name, most = slot.groups()
        if sign == "#":
            return str(self.random.randrange(10 ** (int(name) - 1), 10 ** int(name)))
        if sign == "%":
            return f"{self.random.getrandbits(4 * int(name)):0{name}x}"
        if most:
            return self._paragraphs(name, int(most))
        if name in self.wording.habits and name not in self.facts:
            return self.write(self.voice.pick(name, self.wording.habits[name]))
        if name not in self.facts:
            self.facts[name] = self.write(self.random.choice(self.wording.words[name]))
        return self.facts[name]

    def _paragraphs(self, name: str, most: int) -> str:
        known = self.voice.repertoire(self.wording.words[name], share=0.5)
        talkativeness = self.voice.pick("talkativeness", (0, 0.5, 0.7, 0.7, 1, 1, 1))
        count = min(len(known), round(most * talkativeness * self.random.uniform(0.4, 1)))
        lines = self.random.sample(known, count)
        return "\n".join(replace(self, facts=dict(self.facts)).write(line) for line in lines)
