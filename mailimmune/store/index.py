"""Our picture of the mailbox: its folders, its messages, and which message sits where."""

from collections.abc import Collection, Iterable, Sequence

from sqlalchemy import ColumnElement, func, insert, or_, select, text, true, update

from mailimmune.batches import grouped
from mailimmune.policy.flags import Flags
from mailimmune.store import tables
from mailimmune.store.keys import key_of
from mailimmune.store.records import Folder, Message, Placement
from mailimmune.store.rows import Rows, delete_among
from mailimmune.store.tables import messages, placements


class Folders(Rows[Folder]):
    table = tables.folders

    def by_name(self) -> dict[str, Folder]:
        return {folder.name: folder for folder in self._where()}

    def remove(self, name: str) -> None:
        self._delete(self.table.c.name == name)


class Placements(Rows[Placement]):
    table = placements

    def add(self, new: Iterable[Placement]) -> None:
        if values := self._unnumbered(new):
            self._connection.execute(insert(placements).prefix_with("OR IGNORE"), values)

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

    def at(self, folder: str, uids: Iterable[int]) -> list[Placement]:
        return self._among(placements.c.uid, uids, placements.c.folder == folder)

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
        return self._connection.scalar(select(func.max(placements.c.id))) or 0


class Messages(Rows[Message]):
    table = messages

    def add(self, new: Collection[Message]) -> None:
        """Gives each message its id."""
        if new:
            last = self._connection.scalar(text("SELECT seq FROM sqlite_sequence WHERE name = 'messages'"))
            for number, message in enumerate(new, start=(last or 0) + 1):
                message.id = number
            self.save(new)

    def get(self, ids: Iterable[int]) -> dict[int, Message]:
        return {message.id: message for message in self._among(messages.c.id, ids)}

    def by_fingerprint(self, fingerprints: Iterable[str]) -> dict[str, Message]:
        return {message.fingerprint: message for message in self._among(messages.c.fingerprint, fingerprints)}

    def unsorted(self, limit: int) -> list[Message]:
        return self._where(messages.c.unsorted == true(), order=messages.c.id, limit=limit)

    def unsettled(self) -> list[Message]:
        """Mail with a move of ours under way has to wait, or that move would pass for the user's."""
        at_rest = messages.c.id.not_in(select(tables.journal.c.message))
        return self._where(messages.c.unsettled == true(), at_rest, order=messages.c.id)

    def unstudied(self) -> list[Message]:
        return self._where(messages.c.study_rank.is_not(None), order=messages.c.study_rank)

    def count_unsorted(self) -> int:
        return self._count(messages.c.unsorted == true())

    def count(self) -> int:
        return self._count()

    def count_corrected(self, since: float) -> int:
        return self._count(messages.c.corrected_at >= since)

    def moved(self, since: float = 0) -> list[Message]:
        """Mail that is still where we put it, the newest move first."""
        present = messages.c.id.in_(select(placements.c.message))
        return self._where(messages.c.moved_at >= since, present, order=messages.c.moved_at.desc())

    def unchallenged(self, folder: str, moved_before: float, limit: int) -> list[Message]:
        there = select(placements.c.message).where(placements.c.folder == folder)
        untaught = (messages.c.lesson.is_(None), messages.c.named_at.is_not(None), messages.c.id.in_(there))
        return self._where(messages.c.moved_at < moved_before, *untaught, limit=limit)

    def latest_read(self, homes: Collection[str], limit: int) -> list[Message]:
        """The newest mail that the user has read, the newest first."""
        query = select(messages).where(messages.c.read_at.is_not(None), messages.c.home.in_(homes))
        return self._read(query.order_by(messages.c.arrived.desc(), messages.c.id.desc()).limit(limit))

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

    def forget_names(self, before: float) -> None:
        nameless = {"named_at": None, "message_id": "", "sender": "", "subject": ""}
        self._connection.execute(update(messages).where(messages.c.named_at < before).values(nameless))

    def remove_vanished(self, before: float) -> None:
        """Drop old mail that has left the server and that nothing refers to."""
        users = (placements.c.message, tables.cells.c.origin, tables.outcomes.c.id, tables.verdicts.c.message)
        unused = (messages.c.id.not_in(select(column).where(column.is_not(None))) for column in users)
        self._delete(messages.c.arrived < before, messages.c.named_at.is_(None), ~messages.c.pinned, *unused)


def mentions(words: str) -> ColumnElement[bool]:
    searched = func.casefold(messages.c.sender + "\n" + messages.c.subject)
    return func.instr(searched, words.casefold()) > 0
