"""The safety copies that a migration and `rebuild` leave beside the database."""

import os
import sqlite3
from contextlib import closing
from pathlib import Path

from mailimmune.durations import WEEK

_KEPT = 2 * WEEK

# In words that every version of the schema understands. Release 0.1.0 kept whole subjects as genes.
_EXPIRY = (
    "UPDATE messages SET named_at = NULL, message_id = '', sender = '', subject = ''"
    " WHERE named_at < :horizon",
    "DELETE FROM verdicts WHERE time < :horizon",
    "UPDATE genes SET name = 'thread:' || id WHERE name GLOB 'thread:*[^0-9a-f]*'",
)


def remove_copies(database: Path) -> None:
    for path in database.parent.glob(f"{database.name}.before-*"):
        path.unlink(missing_ok=True)


def expire_copies(database: Path, horizon: float, now: float) -> None:
    """A copy goes after two weeks. Until then its subjects expire as the database's do."""
    for path in database.parent.glob(f"{database.name}.before-*"):
        if not path.name.endswith(("-wal", "-shm")):
            made = path.stat().st_mtime
            if not (max(horizon, now - _KEPT) < made and _expire_within(path, horizon)):
                for part in ("", "-wal", "-shm"):
                    Path(f"{path}{part}").unlink(missing_ok=True)
            else:
                os.utime(path, (made, made))


def _expire_within(path: Path, horizon: float) -> bool:
    """False for a copy that is too damaged for that."""
    try:
        with closing(sqlite3.connect(path, isolation_level=None)) as copy:
            if sum(copy.execute(statement, {"horizon": horizon}).rowcount for statement in _EXPIRY):
                copy.execute("VACUUM")
    except sqlite3.DatabaseError:
        return False
    return True
