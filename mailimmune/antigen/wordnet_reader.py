"""nltk's WordNet reader, opened on Debian's files or its own. It takes over 100 MB, so import it late.

Run as a program, it compiles the table that a Lexicon reads.
"""

import gc
import io
import os
import sqlite3
import sys
import warnings
from collections.abc import Callable, Iterator
from contextlib import closing
from functools import cache
from pathlib import Path
from typing import Any

import nltk
from nltk.corpus.reader.wordnet import Synset, WordNetCorpusReader
from nltk.stem import PorterStemmer

from mailimmune.antigen.words import porter_stem

_LEXICOGRAPHER_FILES = 45
_IRREGULAR_FORMS = {"n": "noun.exc", "v": "verb.exc", "a": "adj.exc", "r": "adv.exc"}

_NEIGHBOURS: dict[str, Callable[[Synset], list[Synset]]] = {
    "synonym": lambda sense: [sense],
    "hypernym": lambda sense: sense.hypernyms() + sense.instance_hypernyms(),
    "hyponym": lambda sense: sense.hyponyms(),
    "holonym": lambda sense: sense.member_holonyms() + sense.part_holonyms() + sense.substance_holonyms(),
    "meronym": lambda sense: sense.member_meronyms() + sense.part_meronyms() + sense.substance_meronyms(),
    "antonym": lambda sense: [other.synset() for lemma in sense.lemmas() for other in lemma.antonyms()],
}


class Reader(WordNetCorpusReader):  # type: ignore[misc]
    def __init__(self, source: Path) -> None:
        nltk.data.path.append(str(source.parent if source.is_file() else source))  # nltk reads nowhere else
        root = nltk.data.ZipFilePathPointer(str(source), "wordnet/") if source.is_file() else str(source)
        with warnings.catch_warnings(action="ignore"):  # that other languages are not loaded
            super().__init__(root, None)

    def open(self, file: str) -> Any:
        if file == "lexnames":  # Debian leaves it out, and nothing here uses the names
            return io.StringIO("".join(f"{index} file{index} 0\n" for index in range(_LEXICOGRAPHER_FILES)))
        # Several times quicker to seek in than nltk's own stream.
        return io.TextIOWrapper(self.root.join(file).open(), encoding="utf-8", newline="")

    def map_wn(self, version: str = "wordnet") -> None:
        """Mapping between WordNet versions would demand nltk's own download."""

    def relatives(self, word: str, relation: str) -> tuple[str, ...]:
        """Single words so related to any sense of `word`, those of the commonest senses first."""
        names = (
            name.lower()
            for sense in self.synsets(word)
            for neighbour in sorted(_NEIGHBOURS[relation](sense))
            for name in neighbour.lemma_names()
        )
        return tuple(dict.fromkeys(name for name in names if name.isalpha() and name != word))

    def all_concepts(self) -> Iterator[tuple[str, str]]:
        """Each word that WordNet knows, inflected too, with its first sense and two levels above that."""
        known: set[str] = set()
        for part_of_speech in "nvar":  # the order of Reader.synsets
            lineages: dict[str, str] = {}
            for word in self._forms(part_of_speech) - known:
                if lemma := self.morphy(word, part_of_speech):
                    if lemma not in lineages:
                        lineages[lemma] = _lineage(self.synset(f"{lemma}.{part_of_speech}.1"))
                    known.add(word)
                    yield word, lineages[lemma]

    def _forms(self, part_of_speech: str) -> set[str]:
        """Whatever `morphy` could reduce to a lemma: its rules, run backwards."""
        lemmas = [lemma for lemma in self.all_lemma_names(part_of_speech) if lemma.isalpha()]
        with self.open(_IRREGULAR_FORMS[part_of_speech]) as irregular:
            forms = {*lemmas, *(line.split()[0] for line in irregular)}
        for inflected, base in self.MORPHOLOGICAL_SUBSTITUTIONS[part_of_speech]:
            forms.update(lemma.removesuffix(base) + inflected for lemma in lemmas if lemma.endswith(base))
        return forms


@cache
def _lineage(sense: Synset) -> str:
    line = [sense]
    while len(line) < 3 and (parents := _NEIGHBOURS["hypernym"](line[-1])):
        line.append(min(parents))
    return " ".join(sense.name() for sense in line)


def _amended_stems(words: list[str]) -> Iterator[tuple[str, str]]:
    """Where nltk's stem is not Snowball's. Being slow, it gets only words that its amendments reach."""
    stemmer = PorterStemmer()
    for word in words:
        plain = porter_stem(word)
        may_differ = len(plain) < 6 or plain.endswith("i") or word.endswith(("lly", "eed"))
        if may_differ and (stem := stemmer.stem(word)) != plain:
            yield word, stem


def _compile(wordnet: Path, path: Path) -> None:
    gc.disable()  # millions of objects and no garbage: collecting would double the time
    draft = path.with_suffix(f".{os.getpid()}.draft")
    try:
        rows = sorted(Reader(wordnet).all_concepts())
        with closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute("CREATE TABLE words (word TEXT PRIMARY KEY, concepts TEXT) WITHOUT ROWID")
            connection.executemany("INSERT INTO words VALUES (?, ?)", rows)
            connection.execute("CREATE TABLE stems (word TEXT, stem TEXT)")
            connection.executemany("INSERT INTO stems VALUES (?, ?)", _amended_stems([w for w, _ in rows]))
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    os._exit(0)  # freeing those objects one by one would take another second


if __name__ == "__main__":
    _compile(Path(sys.argv[1]), Path(sys.argv[2]))
