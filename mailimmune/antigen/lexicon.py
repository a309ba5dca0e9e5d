"""What is known about English words: their Porter stems and WordNet's senses.

Importing nltk takes 27 MB and its WordNet reader 100 more, so another process compiles their answers into a
table, once, and this one only looks them up.
"""

import logging
import sqlite3
import subprocess
import sys
from contextlib import closing
from functools import cached_property, lru_cache
from hashlib import blake2b
from pathlib import Path
from typing import TYPE_CHECKING

from mailimmune.antigen.wordnet import find_wordnet
from mailimmune.antigen.words import porter_stem
from mailimmune.errors import MailimmuneError
from mailimmune.paths import cache_dir

if TYPE_CHECKING:
    from mailimmune.antigen.wordnet_reader import Reader

_COMPILER = "mailimmune.antigen.wordnet_reader"
_FORMAT = 2  # raise it when the table's content changes
_EVERYDAY_WORDS = 4096  # covers a mailbox's commonest words in under 1 MB a memo
_WORDS_IN_BULK = 100_000


class Lexicon:
    """Takes lower-case words. Without WordNet, words have stems but no concepts or relatives."""

    def __init__(self, wordnet: Path | None, cache: Path, memo_words: int = _EVERYDAY_WORDS) -> None:
        self._wordnet, self.memo_words = wordnet, memo_words
        self._table = _table(wordnet, cache) if wordnet else None
        self._amended_stems: dict[str, str] = dict(
            self._table.execute("SELECT word, stem FROM stems") if self._table else ()
        )
        self.concepts = lru_cache(memo_words)(self._concepts)
        self.relatives = lru_cache(memo_words)(self._relatives)

    def stem(self, word: str) -> str:
        """nltk's stem for a word that WordNet knows, and Snowball's, nearly always the same, for others."""
        return self._amended_stems.get(word) or porter_stem(word)

    def _concepts(self, word: str) -> tuple[str, ...]:
        """The word's first sense, then up to two levels of hypernyms: ("invoice" gives "bill.n.02", ...)."""
        if self._table is None:
            return ()
        row = self._table.execute("SELECT concepts FROM words WHERE word = ?", (word,)).fetchone()
        return tuple(map(sys.intern, row[0].split())) if row else ()

    def _relatives(self, word: str, relation: str) -> tuple[str, ...]:
        """Its synonyms, hypernyms, hyponyms, holonyms, meronyms or antonyms. This loads all of WordNet."""
        return self._reader.relatives(word, relation) if self._reader else ()

    @cached_property
    def _reader(self) -> "Reader | None":
        if self._wordnet is None:
            return None
        from mailimmune.antigen.wordnet_reader import Reader

        return Reader(self._wordnet)


def open_lexicon(*, in_bulk: bool = False) -> Lexicon:
    """A command that reads thousands of messages and then ends can spare the memory for every word."""
    return Lexicon(find_wordnet(), cache_dir(), _WORDS_IN_BULK if in_bulk else _EVERYDAY_WORDS)


def _table(wordnet: Path, cache: Path) -> sqlite3.Connection:
    nouns = (wordnet / "data.noun" if wordnet.is_dir() else wordnet).stat()
    source = f"{_FORMAT} {wordnet} {nouns.st_size} {nouns.st_mtime}"
    path = cache.absolute() / f"concepts-{blake2b(source.encode(), digest_size=8).hexdigest()}.sqlite"
    if not _is_whole(path):
        _compile_once(wordnet, path)
    table = _open(path)
    table.execute("PRAGMA cache_size = 16")  # pages; the system caches the file for all mailboxes
    return table


def _open(path: Path) -> sqlite3.Connection:
    return sqlite3.connect(f"{path.as_uri()}?mode=ro&immutable=1", uri=True, check_same_thread=False)


def _is_whole(path: Path) -> bool:
    """SQLite compares the file's length with its header on the first read."""
    try:
        with closing(_open(path)) as connection:
            return connection.execute("SELECT 1 FROM words LIMIT 1").fetchone() is not None
    except sqlite3.Error:
        return False


def _compile_once(wordnet: Path, path: Path) -> None:
    """Of many processes that start together, one compiles and the others wait for it."""
    from filelock import FileLock

    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(path.with_suffix(".lock")):
            if not _is_whole(path):
                logging.getLogger(__name__).warning("Preparing WordNet; this takes some seconds, once.")
                command = [sys.executable, "-P", "-m", _COMPILER, str(wordnet), str(path)]
                subprocess.run(command, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", "") or str(error)).strip().splitlines()[-1]
        raise MailimmuneError(
            f"WordNet in {wordnet} could not be prepared in {path.parent}: {cause}.",
            "Check that this folder is writable and has 20 MB free, or reinstall WordNet.",
        ) from error
