"""Text as words, and as the punctuation between them."""

import re
from collections.abc import Callable
from unicodedata import category

# Thai, Lao, Myanmar, Khmer, kana and Han are written without spaces; Hangul glues endings to its words.
_UNSPACED = re.compile(
    "[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af\uff66-\uff9f]{2,}"
)
_LONGEST_WORD = 24  # longer runs are encoded data
_REMEMBERED_CHARACTERS = 10_000


class _Sieve(dict[int, int]):
    """A `str.translate` table that blanks what it does not keep. Several times faster than a regex."""

    def __init__(self, keeps: Callable[[str], bool]) -> None:
        self._keeps = keeps

    def __missing__(self, code: int) -> int:
        if len(self) > _REMEMBERED_CHARACTERS:
            self.clear()
        self[code] = code if self._keeps(category(chr(code))) else ord(" ")
        return self[code]


_LETTERS = _Sieve(lambda kind: kind[0] in "LM")
_PUNCTUATION = _Sieve(lambda kind: kind[0] in "PS")


def words(text: str) -> list[str]:
    """Lower-case words in order, without digits. Scripts without spaces give overlapping pairs."""
    letters = text.lower().translate(_LETTERS)
    if not letters.isascii():
        letters = _UNSPACED.sub(_pairs, letters)
    return [word for word in letters.split() if 1 < len(word) <= _LONGEST_WORD]


def punctuation(text: str) -> list[str]:
    """Each run of punctuation, cut to three characters."""
    return [run[:3] for run in text.translate(_PUNCTUATION).split()]


def _pairs(run: re.Match[str]) -> str:
    return f" {' '.join(map(str.__add__, run[0], run[0][1:]))} "
