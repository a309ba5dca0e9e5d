"""Switches that outlive a restart, and the queue through which commands ask the daemon to act."""

from dataclasses import dataclass
from enum import StrEnum
from functools import cached_property
from typing import Any

from sqlalchemy import Connection, insert, select

from mailimmune.store.rows import Rows
from mailimmune.store.tables import facts, requests


class Fact(StrEnum):
    ACCOUNT = "account"
    ENGINE = "engine"
    SAMPLED = "sampled"  # the folders whose history has been sampled, with their roles then
    FOLDERS_SEEN = "folders seen"
    ROLES = "roles"  # of the folders, for commands that do not connect
    INSTRUCTIONS = "instructions"  # from `keep` and `aside`, the newest first
    UPGRADED = "upgraded"  # from a release that knew no kinds, and not yet told so
    SURVEYED = "surveyed"  # the folders that were judged by their mail, with their roles and sizes then
    INDEXED_AS_SENT = "indexed as sent"  # the folders whose recipients are being noted
    UNLISTED = "unlisted"  # the UIDs whose headers the server has withheld, to be asked for again
    LOOKED_AT = "looked at"  # the inbox, for new mail
    PAUSED_AT = "paused at"
    BRAKE = "brake"  # why it tripped
    REFUSAL = "refusal"  # why the server last refused a move, and when
    ANNOUNCED = "announced"  # the troubles that the user has been told of
    BRAKE_RELEASED_AT = "brake released at"
    DIGEST_AT = "digest at"
    CLAIM = "claim"  # which installation this state last sorted as, and whether another has taken over
    RENUMBERED = "renumbered"  # the inbox was; unknown mail there from this arrival on is new
    PRUNED_AT = "pruned at"  # by our clock, and by the mail's
    SCRUBBED_AT = "scrubbed at"
    DIGEST_REFUSED = "digest refused"
    SWEPT = "swept"  # the messages of the last sweep
    SECRET = "secret"  # signs the digest's links
    OWN_ADDRESS = "own address"  # as the Sent folder shows it
    ORDERS = "orders"  # drags and commands that are still to be obeyed
    OBEYED = "obeyed"  # hashes of the latest commands, and of their subjects
    ECHOES = "echoes"  # commands that have come back to the inbox
    SNOOZES = "snoozes"  # by fingerprint, the folder and the day on which the snooze began
    INERT = "inert"  # by folder under Later, the first UID that was not there before folders acted
    TOPICS = "topics"  # beyond the config's
    SUGGESTED = "suggested"  # in a digest
    ACCEPTED = "accepted suggestions"


_SET_FACT = insert(facts).prefix_with("OR REPLACE")
_UNANSWERED = select(requests).where(requests.c.reply.is_(None)).order_by(requests.c.id)


class Facts:
    """Read once: only the mailbox's owner writes them, and any other reader sees one consistent state."""

    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def __getitem__(self, fact: Fact) -> Any:
        return self._all.get(fact)

    def __setitem__(self, fact: Fact, value: Any) -> None:
        if value != self[fact]:
            self._connection.execute(_SET_FACT, {"name": fact, "value": value})
            self._all[fact] = value

    @cached_property
    def _all(self) -> dict[str, Any]:
        return {row.name: row.value for row in self._connection.execute(select(facts))}


@dataclass(slots=True)
class Request:
    id: int
    action: str
    arguments: dict[str, Any]
    time: float
    reply: dict[str, Any] | None = None


class Requests(Rows[Request]):
    table = requests

    def submit(self, action: str, arguments: dict[str, Any], now: float) -> int:
        statement = insert(requests).values(action=action, arguments=arguments, time=now)
        return int(self._connection.execute(statement).lastrowid)

    def unanswered(self) -> list[Request]:
        return self._read(_UNANSWERED)

    def reply_to(self, request_id: int) -> dict[str, Any] | None:
        return next((request.reply for request in self._where(requests.c.id == request_id)), None)

    def remove(self, request_id: int) -> None:
        self._delete(requests.c.id == request_id)

    def expire(self, before: float) -> None:
        self._delete(requests.c.time < before)
