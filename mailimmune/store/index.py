"""Our picture of the mailbox: its folders, its messages, which sits where, and whom the user writes to."""

import json
import math
from collections.abc import Collection, Iterable, Sequence
from enum import StrEnum
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Connection,
    Row,
    bindparam,
    exists,
    func,
    or_,
    select,
    text,
    true,
    update,
)
from sqlalchemy.dialects.sqlite import insert

from mailimmune.batches import grouped
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX, Evidence
from mailimmune.store import tables
from mailimmune.store.records import Folder, Message, Placement, key_of
from mailimmune.store.rows import LISTED, Rows, delete_among
from mailimmune.store.tables import folders, messages, placements, relations

_FOLDERS = select(folders)
_IN_FOLDER = placements.c.folder == bindparam("folder")
_ADD_PLACEMENTS = insert(placements).prefix_with("OR IGNORE")
_AT = select(placements).where(_IN_FOLDER, placements.c.uid.in_(LISTED))
_LAST_PLACEMENT = select(func.max(placements.c.id))
_LAST_MESSAGE = text("SELECT seq FROM sqlite_sequence WHERE name = 'messages'")
_UNSORTED = (
    select(messages)
    .where(messages.c.unsorted == true(), messages.c.id > bindparam("after"))
    .order_by(messages.c.id)
    .limit(bindparam("limit"))
)
# The last of these counts, since a client can upload a message with any date.
_NEWEST_ARRIVALS = select(messages.c.arrived).order_by(messages.c.arrived.desc()).limit(2)
_AT_REST = messages.c.id.not_in(select(tables.journal.c.message))
_CHANGED = select(messages).where(messages.c.changed == true(), _AT_REST).order_by(messages.c.id)


_RELATIONS_OF = select(relations).where(relations.c.key.in_(LISTED))


class Folders(Rows[Folder]):
    """A round asks for them a dozen times, so their rows are kept until the owner writes one."""

    table = folders
    _rows: Sequence[Row[Any]] | None = None

    def by_name(self) -> dict[str, Folder]:
        if self._rows is None:
            self._rows = self._connection.execute(_FOLDERS).all()
        return {folder.name: folder for folder in map(self._from_row, self._rows)}

    def save(self, records: Iterable[Folder]) -> None:
        self._rows = None
        super().save(records)

    def remove(self, name: str) -> None:
        self._rows = None
        self._delete(self.table.c.name == name)


class Placements(Rows[Placement]):
    table = placements

    def add(self, new: Iterable[Placement]) -> None:
        if values := self._unnumbered(new):
            self._connection.execute(_ADD_PLACEMENTS, values)

    def remove(self, gone: Iterable[Placement]) -> None:
        delete_among(self._connection, placements.c.id, (placement.id for placement in gone))

    def clear(self, folder: str) -> None:
        self._delete(placements.c.folder == folder)

    def of(self, message_ids: Iterable[int]) -> dict[int, list[Placement]]:
        """By message, the newest first."""
        found = self._among(placements.c.message, message_ids)
        return grouped(
            sorted(found, key=lambda placement: -placement.id), lambda placement: placement.message
        )

    def homes(self, of: Collection[Message]) -> list[Placement]:
        """Where these messages can be fetched from. Those that have vanished are left out."""
        found = self.of(message.id for message in of)
        return [place for message in of if (place := message.at_home(found.get(message.id, ())))]

    def at(self, folder: str, uids: Iterable[int]) -> list[Placement]:
        return self._read(_AT, folder=folder, listed=json.dumps(uids)) if (uids := list(uids)) else []

    def newest(self, folder: str, limit: int | None = None) -> list[Placement]:
        return self._where(placements.c.folder == folder, order=placements.c.uid.desc(), limit=limit)

    def unread(self, folder: str, limit: int) -> list[Placement]:
        unread = placements.c.flags.bitwise_and(Flags.SEEN | Flags.DELETED) == 0
        return self._where(placements.c.folder == folder, unread, order=placements.c.uid.desc(), limit=limit)

    def uids(self, folder: str, limit: int | None = None) -> Sequence[int]:
        """The highest first."""
        query = select(placements.c.uid).where(placements.c.folder == folder)
        return self._connection.scalars(query.order_by(placements.c.uid.desc()).limit(limit)).all()

    def count(self, folder: str) -> int:
        return self._count(placements.c.folder == folder)

    def count_live(self, folder: str, first_uid: int) -> int:
        live = placements.c.flags.bitwise_and(Flags.DELETED) == 0
        return self._count(placements.c.folder == folder, placements.c.uid >= first_uid, live)

    def latest(self, limit: int) -> list[Placement]:
        return self._where(order=placements.c.id.desc(), limit=limit)

    def last_id(self) -> int:
        return self._connection.scalar(_LAST_PLACEMENT) or 0


class Messages(Rows[Message]):
    table = messages

    def add(self, new: Collection[Message]) -> None:
        """Gives each message its id."""
        if new:
            last = self._connection.scalar(_LAST_MESSAGE)
            for number, message in enumerate(new, start=(last or 0) + 1):
                message.id = number
            self.save(new)

    def get(self, ids: Iterable[int]) -> dict[int, Message]:
        return {message.id: message for message in self._among(messages.c.id, ids)}

    def by_fingerprint(self, fingerprints: Iterable[str]) -> dict[str, Message]:
        return {message.fingerprint: message for message in self._among(messages.c.fingerprint, fingerprints)}

    def unsorted(self, limit: int, after: int = 0) -> list[Message]:
        return self._read(_UNSORTED, limit=limit, after=after)

    def changed(self) -> list[Message]:
        """Mail with a move of ours under way has to wait, or that move would pass for the user's."""
        return self._read(_CHANGED)

    def sampled(self) -> list[Message]:
        return self._where(messages.c.sample_rank.is_not(None), order=messages.c.sample_rank)

    def count_unsorted(self) -> int:
        return self._count(messages.c.unsorted == true())

    def count(self) -> int:
        return self._count()

    def count_corrected(self, since: float) -> int:
        return self._count(messages.c.corrected_at >= since)

    def moved(self, since: float = 0, before: float = math.inf) -> list[Message]:
        """Mail that is still where we put it, the newest move first."""
        present = messages.c.id.in_(select(placements.c.message))
        return self._where(
            messages.c.moved_at.between(since, before), present, order=messages.c.moved_at.desc()
        )

    def unchallenged(self, moved_before: float, limit: int) -> list[Message]:
        """Untaught mail that is where we put it, in a folder that the user has used since."""
        there = exists().where(placements.c.message == messages.c.id, placements.c.folder == messages.c.home)
        used = select(folders.c.active_at).where(folders.c.name == messages.c.home).scalar_subquery()
        untaught = (messages.c.lesson.is_(None), messages.c.named_at.is_not(None))
        moved_at = messages.c.moved_at
        return self._where(moved_at < moved_before, *untaught, moved_at < used, there, limit=limit)

    def undecided_in_inbox(self, newest: int) -> list[tuple[Message, Flags]]:
        """Of the inbox's newest mail, that on which reading or ignoring it can still teach something."""
        latest = select(placements).where(placements.c.folder == INBOX).order_by(placements.c.uid.desc())
        there, unread = latest.limit(newest).subquery(), messages.c.read_at.is_(None)
        evidence, wanted = (
            func.json_extract(messages.c.lesson, f"$.{key}") for key in ("evidence", "wanted")
        )
        query = select(messages, there.c.flags).join_from(there, messages, messages.c.id == there.c.message)
        query = query.where(
            there.c.flags.bitwise_and(Flags.DELETED) == 0,
            messages.c.home == INBOX,
            messages.c.named_at.is_not(None),  # else it is history outside the sample, or too old to matter
            ~messages.c.unsorted & ~messages.c.engaged,
            messages.c.lesson.is_(None)
            | (evidence == Evidence.HISTORY) & (unread | wanted.is_(None))
            | (evidence == Evidence.IGNORED) & ~unread,
        )
        return [(self._from_row(row[:-1]), row[-1]) for row in self._connection.execute(query)]

    def latest_read(self, homes: Collection[str], limit: int) -> list[tuple[float, int]]:
        """The `order` of the newest mail that the user has read, the newest first."""
        query = select(messages.c.arrived, messages.c.id).order_by(
            messages.c.arrived.desc(), messages.c.id.desc()
        )
        query = query.where(messages.c.read_at.is_not(None), messages.c.home.in_(homes)).limit(limit)
        return [(arrived, key) for arrived, key in self._connection.execute(query)]

    def mail_time(self, now: float, default: float | None = None) -> float:
        """The present by the server's clock, as far as its newest mail shows. Either clock may be ahead."""
        newest = self._connection.scalars(_NEWEST_ARRIVALS).all()
        return min(now, newest[-1]) if newest else now if default is None else default

    def filed_by_hand(self, folders: Collection[str], since: float) -> Sequence[str]:
        """The folder of each message that came to the inbox, and that the user then put in one of these."""
        query = select(messages.c.home).join(tables.verdicts, tables.verdicts.c.message == messages.c.id)
        return self._connection.scalars(
            query.where(
                tables.verdicts.c.time >= since, messages.c.home.in_(folders), messages.c.moved_at.is_(None)
            )
        ).all()

    def taught(self) -> list[Message]:
        return self._where(messages.c.lesson.is_not(None))

    def sent_by(self, address: str) -> list[Message]:
        return self._where(messages.c.sender_key == key_of(address))

    def handled(self) -> list[Message]:
        """Mail whose record says something that the server cannot."""
        moved = or_(messages.c.corrected_at.is_not(None), messages.c.moved_at.is_not(None))
        return self._where(or_(messages.c.pinned == true(), moved), order=messages.c.id)

    def find(self, query: str, *, moved: bool = False) -> Message | None:
        """The message with that Message-ID, else the newest whose sender or subject has those words."""
        newest_first = select(messages).order_by(messages.c.arrived.desc(), messages.c.id.desc()).limit(1)
        if moved:
            newest_first = newest_first.where(messages.c.moved_at.is_not(None))
        for condition in (messages.c.message_id == query.strip("<> "), mentions(query)):
            if found := self._read(newest_first.where(messages.c.named_at.is_not(None), condition)):
                return found[0]
        return None

    def discount(self, *, home: str | None = None, streams: Collection[int] = ()) -> None:
        chosen = messages.c.home == home if home else messages.c.stream.in_(streams)
        self._connection.execute(update(messages).where(chosen).values(discounted=True))

    def forget_names(self, before: float) -> int:
        nameless = {
            "named_at": None,
            **dict.fromkeys(("message_id", "sender", "sender_name", "subject", "list_id"), ""),
        }
        return self._connection.execute(
            update(messages).where(messages.c.named_at < before).values(nameless)
        ).rowcount

    def remove_vanished(self, before: float) -> None:
        """Drop old mail that has left the server and that nothing refers to."""
        users = (placements.c.message, tables.cells.c.origin, tables.outcomes.c.id, tables.verdicts.c.message)
        unused = (messages.c.id.not_in(select(column).where(column.is_not(None))) for column in users)
        is_plain = (
            ~messages.c.pinned,
            messages.c.corrected_at.is_(None),
        )  # a drag settles its stream for good
        self._delete(messages.c.arrived < before, messages.c.named_at.is_(None), *is_plain, *unused)


def mentions(words: str) -> ColumnElement[bool]:
    searched = func.casefold(messages.c.sender + "\n" + messages.c.subject)
    return func.instr(searched, words.casefold()) > 0


class Relation(StrEnum):
    OWN_ADDRESS = "own"
    OWN_MESSAGE = "sent"
    WRITTEN_TO = "to"
    HEARD_FROM = "heard"  # a correspondent has written, or one of the user's messages was answered


class Relations:
    """Whom the user writes to, and in which threads: what the safeguards rest on."""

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
        if not (by_key := {key_of(text): text for text in texts}):
            return {}
        rows = self._connection.execute(_RELATIONS_OF, {"listed": json.dumps(list(by_key))})
        return {(by_key[key], Relation(kind)): time for key, kind, time in rows}
