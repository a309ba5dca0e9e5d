"""Text as words, and as the punctuation between them."""

import re
from collections.abc import Callable
from typing import TypeVar
from unicodedata import category

from Stemmer import Stemmer

K = TypeVar("K")
V = TypeVar("V")

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces; Hangul glues endings to its words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f]{2,}"
)
_LONGEST_WORD = 24  # longer runs are encoded data


class Memo(dict[K, V]):
    """A bounded memo whose hits cost one dictionary look-up, a third of what `lru_cache` takes."""

    def __init__(self, compute: Callable[[K], V], size: int) -> None:
        self._compute = compute
        self._size = size

    def __missing__(self, key: K) -> V:
        if len(self) >= self._size:
            self.clear()
        value = self[key] = self._compute(key)
        return value


def translation(convert: Callable[[str], str]) -> Memo[int, str | None]:
    """A table for `str.translate`, which is several times faster than a regular expression."""
    return Memo(lambda code: convert(chr(code)) or None, 10_000)


_LETTERS = translation(lambda char: char if category(char)[0] in "LM" else " ")
_PUNCTUATION = translation(lambda char: char if category(char)[0] in "PS" else " ")


def letter_runs(text: str) -> list[str]:
    """Lower-case runs of letters, in order. Scripts without spaces give overlapping pairs."""
    letters = text.lower().translate(_LETTERS)
    return (letters if letters.isascii() else _UNSPACED.sub(_pairs, letters)).split()


def is_word(run: str) -> bool:
    return 1 < len(run) <= _LONGEST_WORD


def words(text: str) -> list[str]:
    return list(filter(is_word, letter_runs(text)))


def porter_stem(word: str) -> str:
    """Snowball's Porter stemmer, with the two commonest of nltk's amendments to it."""
    if len(word) < 3 or word.endswith(("ay", "ey", "oy", "uy")):
        return word
    stem: str = Stemmer("porter", 0).stemWord(word)  # one of them is not safe to share between threads
    return stem


def punctuation_runs(text: str) -> list[str]:
    return text.translate(_PUNCTUATION).split()


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(str.__add__, run[0], run[0][1:]))} "
