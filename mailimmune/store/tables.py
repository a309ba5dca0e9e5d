"""The schema. A change here needs a migration and a new SCHEMA_VERSION."""

import json
from collections.abc import Callable
from dataclasses import asdict
from typing import Any

from sqlalchemy import (
    JSON,
    Boolean,
    Column,
    Dialect,
    Float,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    TypeDecorator,
    text,
)

from mailimmune.immune.innate.kinds import Kind
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import Assessment, Evidence, Lesson
from mailimmune.policy.streams import Group
from mailimmune.store.records import Outcome, Progress

SCHEMA_VERSION = "0003"


class _Coded(TypeDecorator[Any]):
    """A value that is stored as text."""

    impl = Text
    cache_ok = True

    def __init__(self, encode: Callable[[Any], str], decode: Callable[[str], Any]) -> None:
        super().__init__()
        self.encode, self.decode = encode, decode

    def process_bind_param(self, value: Any, dialect: Dialect) -> str | None:
        return None if value is None else self.encode(value)

    def process_result_value(self, value: str | None, dialect: Dialect) -> Any:
        return None if value is None else self.decode(value)


class _Flags(TypeDecorator[Flags]):
    impl = Integer
    cache_ok = True

    def process_result_value(self, value: int | None, dialect: Dialect) -> Flags:
        return Flags(value or 0)


def _record_text(record: Any) -> str:
    return json.dumps(asdict(record), separators=(",", ":"))


def _lesson(stored: str) -> Lesson:
    fields = json.loads(stored)
    return Lesson(**{**fields, "evidence": Evidence(fields["evidence"])})


def _required(name: str, kind: Any) -> Column[Any]:
    return Column(name, kind, nullable=False)


_TUPLE = _Coded(json.dumps, lambda stored: tuple(json.loads(stored)))

metadata = MetaData()

folders = Table(
    "folders",
    metadata,
    Column("name", Text, primary_key=True),
    *(
        _required(n, Integer)
        for n in ("uidvalidity", "uidnext", "indexed_from", "messages", "unseen", "modseq")
    ),
    _required("active_at", Float),
)

_OWED_WORK = ("unsorted", "changed")
_STREAM_KEYS = ("stream", "family")
messages = Table(
    "messages",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("fingerprint", Text, nullable=False, unique=True),
    _required("arrived", Float),
    Column("home", Text),
    *(_required(name, Boolean) for name in (*_OWED_WORK, "pinned", "engaged", "discounted")),
    *(Column(name, Float) for name in ("placed_at", "read_at", "moved_at", "corrected_at", "named_at")),
    Column("lesson", _Coded(_record_text, _lesson)),
    Column("sender_key", Integer),
    Column("sample_rank", Integer),
    *(_required(name, Text) for name in ("message_id", "sender", "sender_name", "subject", "list_id")),
    Column("kind", _Coded(str, Kind)),
    Column("stream_group", _Coded(str, Group)),
    *(Column(name, Integer) for name in _STREAM_KEYS),
    Index("messages_by_arrival", "arrived"),
    *(
        Index(f"messages_by_{name}", name, "arrived", sqlite_where=text(f"{name} IS NOT NULL"))
        for name in _STREAM_KEYS
    ),
    *(
        Index(f"messages_dragged_by_{name}", name, sqlite_where=text("corrected_at IS NOT NULL"))
        for name in _STREAM_KEYS
    ),
    *(Index(f"messages_{name}", name, sqlite_where=text(f"{name} = 1")) for name in _OWED_WORK),
    *(
        Index(f"messages_{name}", name, sqlite_where=text(f"{name} IS NOT NULL"))
        for name in ("sample_rank", "corrected_at")
    ),
    sqlite_autoincrement=True,  # cells name their message by id, so an id is never used twice
)

placements = Table(
    "placements",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("folder", Text),
    _required("uid", Integer),
    _required("message", Integer),
    _required("flags", _Flags),
    Index("placements_by_uid", "folder", "uid", unique=True),
    Index("placements_by_message", "message"),
    sqlite_autoincrement=True,
)

verdicts = Table(
    "verdicts",
    metadata,
    Column("message", Integer, primary_key=True),
    _required("time", Float),
    _required("outcome", _Coded(str, Outcome)),
    _required("reason", Text),
    Column("destination", Text),
    _required("by_engine", Boolean),
    Column("assessment", _Coded(_record_text, lambda stored: Assessment(**json.loads(stored)))),
    _required("origins", _TUPLE),
    _required("words", _TUPLE),
    _required("swept", Boolean),
    _required("pressing", Boolean),
    Index("verdicts_by_time", "time"),
    Index("verdicts_by_outcome", "outcome"),
)

journal = Table(
    "journal",
    metadata,
    Column("message", Integer, primary_key=True),
    _required("source", Text),
    _required("uid", Integer),
    _required("flags", _Flags),
    _required("destination", Text),
    _required("planned_at", Float),
    _required("mark", Integer),
    _required("first_uid", Integer),
    _required("removing", Boolean),
)

tallies = Table(
    "tallies",
    metadata,
    Column("day", Text, primary_key=True),
    *(
        _required(n, Integer)
        for n in ("seen", "set_aside", "filed", "corrections", "reversals", "naive", "memory", "dragged_away")
    ),
)

# Hashes of addresses and of the user's own Message-IDs, with when each last stood in that relation.
relations = Table(
    "relations",
    metadata,
    Column("key", Integer, primary_key=True),
    Column("relation", Text, primary_key=True),
    _required("time", Float),
    sqlite_with_rowid=False,
)

unsubscriptions = Table(
    "unsubscriptions",
    metadata,
    Column("stream", Integer, primary_key=True),
    _required("message", Integer),
    _required("time", Float),
    _required("progress", _Coded(str, Progress)),
    _required("link", Text),
    _required("note", Text),
)

questions = Table(
    "questions",
    metadata,
    Column("message", Integer, primary_key=True),
    _required("time", Float),
    _required("asked", _TUPLE),
    _required("told", Boolean),
)

facts = Table("facts", metadata, Column("name", Text, primary_key=True), Column("value", JSON))

requests = Table(
    "requests",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("action", Text),
    _required("arguments", JSON),
    _required("time", Float),
    Column("reply", JSON(none_as_null=True)),
    sqlite_autoincrement=True,
)

cells = Table(
    "cells",
    metadata,
    Column("id", Integer, primary_key=True),
    Column("origin", Integer),
    _required("folder", Text),
    _required("memory", Boolean),
    _required("body", LargeBinary),
)

genes = Table(
    "genes",
    metadata,
    Column("id", Integer, primary_key=True),
    _required("name", Text),
    _required("messages", Integer),
)

outcomes = Table("outcomes", metadata, Column("id", Integer, primary_key=True), _required("value", Text))

scalars = Table("scalars", metadata, Column("id", Text, primary_key=True), _required("value", Text))
