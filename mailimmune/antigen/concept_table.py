"""WordNet's concepts, compiled once into a file so that no long-lived process holds nltk's reader."""

import logging
import sqlite3
import subprocess
import sys
from contextlib import closing
from hashlib import blake2b
from pathlib import Path

from mailimmune.errors import MailimmuneError

_FORMAT = 1  # raise it when the table's content changes


class ConceptTable:
    def __init__(self, wordnet: Path, cache_dir: Path) -> None:
        path = cache_dir.absolute() / f"concepts-{_source_key(wordnet)}.sqlite"
        if not _is_whole(path):
            _compile_once(wordnet, path)
        self._connection = _open(path)

    def look_up(self, word: str) -> tuple[str, ...]:
        row = self._connection.execute("SELECT concepts FROM words WHERE word = ?", (word,)).fetchone()
        return tuple(map(sys.intern, row[0].split())) if row else ()


def _source_key(wordnet: Path) -> str:
    nouns = (wordnet / "data.noun" if wordnet.is_dir() else wordnet).stat()
    return blake2b(
        f"{_FORMAT} {wordnet} {nouns.st_size} {nouns.st_mtime}".encode(), digest_size=8
    ).hexdigest()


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
                command = [sys.executable, "-P", "-m", __name__, str(wordnet), str(path)]
                subprocess.run(command, check=True, capture_output=True, text=True)
    except (OSError, subprocess.CalledProcessError) as error:
        cause = (getattr(error, "stderr", "") or str(error)).strip().splitlines()[-1]
        raise MailimmuneError(
            f"WordNet in {wordnet} could not be prepared in {path.parent}: {cause}.",
            "Check that this folder is writable and has 20 MB free, or reinstall WordNet.",
        ) from error


def _compile(wordnet: Path, path: Path) -> None:
    import gc
    import os

    from mailimmune.antigen.wordnet_reader import Reader

    gc.disable()  # millions of objects and no garbage: collecting would double the time
    draft = path.with_suffix(f".{os.getpid()}.draft")
    try:
        rows = sorted(Reader(wordnet).all_concepts())
        with closing(sqlite3.connect(draft)) as connection, connection:
            connection.execute("CREATE TABLE words (word TEXT PRIMARY KEY, concepts TEXT) WITHOUT ROWID")
            connection.executemany("INSERT INTO words VALUES (?, ?)", rows)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    os._exit(0)  # freeing those objects one by one would take another second


if __name__ == "__main__":
    _compile(Path(sys.argv[1]), Path(sys.argv[2]))
