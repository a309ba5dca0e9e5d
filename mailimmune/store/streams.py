"""The index by stream: what the user did with each sender's and each list's mail."""

from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, func, select

from mailimmune.immune.innate.kinds import Kind
from mailimmune.policy.streams import Group
from mailimmune.store.records import Handling, Message
from mailimmune.store.rows import Rows
from mailimmune.store.tables import messages

_READ = messages.c.read_at.is_not(None) | messages.c.engaged
# What became of mail that we moved would only confirm our move. A drag is counted as a drag.
_USERS_OWN = ~messages.c.discounted & ~messages.c.unsorted & messages.c.home.is_not(None)
_HANDLING = select(messages.c.kind, messages.c.home, _READ.label("read"), messages.c.arrived).where(
    _USERS_OWN
)
_NEWEST = messages.c.arrived.desc()
_SAME_STREAM = messages.c.stream == bindparam("key")
_SAME_FAMILY = (messages.c.family == bindparam("key")) & (messages.c.stream_group == bindparam("group"))
_FAMILY = select(messages.c.stream_group).where(messages.c.family == bindparam("key"))
_FAMILY_GROUPS = select(_FAMILY.order_by(_NEWEST).limit(200).subquery()).distinct()
_SAME_SENDER = (
    messages.c.stream.is_(None) & messages.c.kind.is_(None) & (messages.c.sender_key == bindparam("sender"))
)


def _handling(same: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    return (
        _HANDLING.add_columns(messages.c.sender_key.is_not(None), messages.c.id)
        .where(same, messages.c.corrected_at.is_(None))
        .order_by(_NEWEST)
        .limit(bindparam("limit"))
    )


def _dragged(same: ColumnElement[bool]) -> Select[*tuple[Any, ...]]:
    query = select(messages).where(same, messages.c.corrected_at.is_not(None))
    return query.order_by(messages.c.corrected_at.desc(), _NEWEST).limit(bindparam("limit"))


_HANDLING_OF = {False: _handling(_SAME_STREAM), True: _handling(_SAME_FAMILY)}
# Mail that left the server before kinds were known has only its sender to go by.
_DRAGGED_OF = {False: _dragged(_SAME_STREAM | _SAME_SENDER), True: _dragged(_SAME_FAMILY)}


class Streams(Rows[Message]):
    table = messages

    def handling(self, like: Message, limit: int, *, of_family: bool = False) -> list[Handling]:
        """Of the other mail in this message's stream, the newest first."""
        if (key := like.family if of_family else like.stream) is None:
            return []
        rows = self._recall(_HANDLING_OF[of_family], key=key, group=like.stream_group, limit=limit + 1)
        return [Handling._make(row[:-1]) for row in rows if row[-1] != like.id][:limit]

    def dragged(self, like: Message, limit: int, *, of_family: bool = False) -> list[Message]:
        """The mail of this message's stream that the user moved, the latest move first."""
        if (key := like.family if of_family else like.stream) is None:
            return []
        sender = None if of_family else like.sender_key
        rows = self._recall(
            _DRAGGED_OF[of_family], key=key, group=like.stream_group, sender=sender, limit=limit
        )
        return list(map(self._from_row, rows))

    def was_moved_before(self, like: Message, time: float) -> bool:
        return bool(like.stream and self._count(messages.c.stream == like.stream, messages.c.moved_at < time))

    def groups_in_family(self, like: Message) -> set[Group]:
        return {group for (group,) in self._recall(_FAMILY_GROUPS, key=like.family)} if like.family else set()

    def all_handling(self, until: float, limit: int) -> list[tuple[Handling, int]]:
        """The newest mail up to that time, counted by how it was handled."""
        newest = _HANDLING.where(messages.c.arrived <= until).order_by(_NEWEST).limit(limit).subquery()
        alike = (newest.c.kind, newest.c.home, newest.c.read)
        rows = self._connection.execute(
            select(*alike, func.max(newest.c.arrived), func.count()).group_by(*alike)
        )
        return [(Handling(*row), count) for *row, count in rows]

    def rescued(self, since: float) -> dict[Kind, tuple[int, int]]:
        """By kind, how many streams the user has put in the inbox, and how many were moved by anyone."""
        is_dragged = messages.c.corrected_at.is_not(None)
        is_rescued = is_dragged & (func.json_extract(messages.c.lesson, "$.wanted") == 1)
        streams = func.count(messages.c.stream.distinct())
        query = select(messages.c.kind, streams.filter(is_rescued), streams).group_by(messages.c.kind)
        rows = self._connection.execute(
            query.where(messages.c.arrived >= since, is_dragged | messages.c.discounted)
        )
        return {kind: (rescued, moved) for kind, rescued, moved in rows}

    def recent(self, since: float) -> list[tuple[Message, int]]:
        """Each stream's newest named message, with how many it sent in that time; the largest first."""
        counts = select(messages.c.stream, func.count()).where(
            messages.c.arrived >= since, messages.c.home.is_not(None)
        )
        sent = {row[0]: row[1] for row in self._connection.execute(counts.group_by(messages.c.stream))}
        named = self._where(
            messages.c.arrived >= since, messages.c.named_at.is_not(None), order=messages.c.arrived
        )
        newest = {message.stream: message for message in named if message.stream and message.stream in sent}
        return sorted(((message, sent[key]) for key, message in newest.items()), key=lambda pair: -pair[1])
