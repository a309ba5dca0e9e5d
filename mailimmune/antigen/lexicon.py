"""What is known about English words: nltk's Porter stems and WordNet's senses."""

from functools import cached_property, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from mailimmune.antigen.concept_table import ConceptTable
from mailimmune.antigen.stemmer import load_stemmer

if TYPE_CHECKING:
    from mailimmune.antigen.wordnet_reader import Reader

# Covers a mailbox's commonest words in about 1.5 MB a memo.
_MEMO_WORDS = 8192

# Every Porter rule needs one of these endings, so other words are spared the stemmer.
_STEMMABLE = ("s", "e", "y", "i", "l", "ed", "ing", "er", "or", "ic", "nt", "ion", "ou", "ism")


class Lexicon:
    """Takes lower-case words. Without WordNet, words have stems but no concepts or relatives."""

    def __init__(self, wordnet: Path | None, cache_dir: Path) -> None:
        self._wordnet = wordnet
        self._table = ConceptTable(wordnet, cache_dir) if wordnet else None
        self._porter = load_stemmer()
        self.stem = lru_cache(_MEMO_WORDS)(self._stem)
        self.concepts = lru_cache(_MEMO_WORDS)(self._concepts)
        self.relatives = lru_cache(_MEMO_WORDS)(self._relatives)

    def _stem(self, word: str) -> str:
        return self._porter(word) if word.endswith(_STEMMABLE) else word

    def _concepts(self, word: str) -> tuple[str, ...]:
        """The word's first sense, then up to two levels of hypernyms: ("invoice" gives "bill.n.02", ...)."""
        return self._table.look_up(word) if self._table else ()

    def _relatives(self, word: str, relation: str) -> tuple[str, ...]:
        """Its synonyms, hypernyms, hyponyms, holonyms, meronyms or antonyms. This loads all of WordNet."""
        return self._reader.relatives(word, relation) if self._reader else ()

    @cached_property
    def _reader(self) -> "Reader | None":
        if self._wordnet is None:
            return None
        from mailimmune.antigen.wordnet_reader import Reader

        return Reader(self._wordnet)
