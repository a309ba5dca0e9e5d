"""Whom the user writes to, and in which threads: what the safeguards rest on."""

import json
from collections.abc import Iterable
from enum import StrEnum

from sqlalchemy import Connection, func, select
from sqlalchemy.dialects.sqlite import insert

from mailimmune.store.records import key_of
from mailimmune.store.rows import LISTED
from mailimmune.store.tables import relations


class Relation(StrEnum):
    OWN_ADDRESS = "own"
    OWN_MESSAGE = "sent"
    WRITTEN_TO = "to"
    SET_ASIDE = "aside"
    RESCUED = "rescued"


_OF = select(relations).where(relations.c.key.in_(LISTED))


class Relations:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def note(self, entries: Iterable[tuple[str, Relation, float]]) -> None:
        values = [
            {"key": key_of(text), "relation": kind, "time": time} for text, kind, time in entries if text
        ]
        if values:
            statement = insert(relations)
            latest = {"time": func.max(relations.c.time, statement.excluded.time)}
            self._connection.execute(statement.on_conflict_do_update(set_=latest), values)

    def of(self, texts: Iterable[str]) -> dict[tuple[str, Relation], float]:
        """When each address or Message-ID last stood in each relation."""
        by_key = {key_of(text): text for text in texts}
        rows = self._connection.execute(_OF, {"listed": json.dumps(list(by_key))})
        return {(by_key[key], Relation(kind)): time for key, kind, time in rows}

    def forget_drags(self, address: str) -> None:
        drags = relations.c.relation.in_((Relation.SET_ASIDE, Relation.RESCUED))
        self._connection.execute(relations.delete().where(relations.c.key == key_of(address), drags))
