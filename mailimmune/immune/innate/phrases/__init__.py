"""Cue phrases, one file per language. `cues.py` says what each key means.

Phrases are parted by commas or lines. Case, accents and punctuation do not count; 0 stands for any digit,
and $ for any currency. `order(|s)` is both forms, and a * at either end lets the word go on.
All languages are matched at once, so leave out a word that means something else in another.
"""

import re
import tomllib
from collections.abc import Iterator
from functools import cache
from importlib.resources import files
from itertools import product

from mailimmune.immune.innate.spelling import fold

_CHOICES = re.compile(r"\(([^()]*)\)")


def listed_phrases(section: str) -> Iterator[tuple[str, str]]:
    """The key and spelling of each phrase in that section of every file."""
    for language in _languages():
        for key, listed in language.get(section, {}).items():
            yield from ((key, phrase) for phrase in _spellings(listed))


@cache
def _languages() -> list[dict[str, dict[str, str]]]:
    found = (file for file in files(__name__).iterdir() if file.name.endswith(".toml"))
    return [tomllib.loads(file.read_text(encoding="utf-8")) for file in found]


def _spellings(listed: str) -> Iterator[str]:
    """Each has a space at an end where its word must end."""
    for entry in re.split("[,\n]", listed):
        for pieces in product(*(piece.split("|") for piece in _CHOICES.split(entry.strip()))):
            if phrase := "".join(pieces):
                yield f"{'' if phrase[0] == '*' else ' '}{fold(phrase)}{'' if phrase[-1] == '*' else ' '}"
