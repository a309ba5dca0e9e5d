"""Read LIST, STATUS and FETCH replies one at a time, so that an odd one costs no other.

They come as imaplib stores them: a pair of text and literal for each literal, then the rest of the line.
"""

import re
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from imapclient.exceptions import ProtocolError
from imapclient.response_parser import parse_response

Line = bytes | tuple[bytes, bytes]
Counts = dict[str, int]  # by the names of STATUS items
Items = dict[bytes, Any]  # by the names of FETCH items

NO_UID = 0  # news of a message that is named only by its position

_QUOTED = rb'"(?:[^"\\]|\\.)*"'
_LIST = re.compile(rb'\((.*?)\) +(?:NIL|"\\?(.)"|"") +(.+)', re.IGNORECASE | re.DOTALL)
_STATUS = re.compile(rb"(.*?) *\(([^()]*)\)\s*", re.DOTALL)
_FIELD_NAMES = re.compile(rb"HEADER\.FIELDS \([^)]*+\)")
_NUMBERED_ITEM = re.compile(rb"[( )](UID|X-GM-MSGID) (\d{1,20})\b", re.IGNORECASE)
_TEXT_ITEM = re.compile(rb"(INTERNALDATE|BODY\[[^]]*](?:<\d+>)?) +(%s|\{\d+}$)" % _QUOTED, re.IGNORECASE)


class ListedFolder(NamedTuple):
    attributes: frozenset[str]  # in lower case
    separator: bytes | None
    name: bytes


def folders(lines: Iterable[Line]) -> list[ListedFolder]:
    listed = []
    for text, literals in map(_joined, _replies(lines)):
        if found := _LIST.fullmatch(text):
            attributes = frozenset(found[1].decode(errors="replace").lower().split())
            listed.append(ListedFolder(attributes, found[2], _name(found[3], literals)))
    return listed


def statuses(lines: Iterable[Line]) -> list[tuple[bytes, Counts]]:
    return [
        (_name(found[1], literals), _counts(found[2]))
        for text, literals in map(_joined, _replies(lines))
        if (found := _STATUS.fullmatch(text))
    ]


def messages(lines: Iterable[Line]) -> dict[int, Items]:
    """By UID. A server may spread one message's items over several replies, and give its UID in only one."""
    fetched: dict[int, Items] = {}
    uids: dict[bytes, int] = {}
    parsed = [(_joined(reply)[0].partition(b" ")[0], _items(reply)) for reply in _replies(lines)]
    for position, items in parsed:
        if isinstance(uid := items.get(b"UID"), int):
            uids[position] = uid
            fetched.setdefault(uid, {}).update(items)
    for position, items in parsed:
        if not isinstance(items.get(b"UID"), int):
            uid = uids.get(position, NO_UID)
            fetched[uid] = items | fetched.get(uid, {})
    return fetched


def _replies(lines: Iterable[Line]) -> Iterator[list[Line]]:
    reply: list[Line] = []
    for line in lines:
        reply.append(line)
        if isinstance(line, bytes):
            yield reply
            reply = []


def _joined(reply: list[Line]) -> tuple[bytes, list[bytes]]:
    text = b"".join(line if isinstance(line, bytes) else line[0] for line in reply)
    return text, [line[1] for line in reply if isinstance(line, tuple)]


def _name(text: bytes, literals: list[bytes]) -> bytes:
    """Exchange and Gromox leave names with tabs or spaces unquoted, so such a name runs to the end."""
    if literals:
        return literals[0]
    text = text.strip(b" ")
    quoted = re.fullmatch(rb'(%s) +\(.*|(".*")' % _QUOTED, text, re.DOTALL)
    return re.sub(rb'\\(["\\])', rb"\1", (quoted[1] or quoted[2])[1:-1]) if quoted else text


def _counts(text: bytes) -> Counts:
    return {key.decode(): int(number) for key, number in re.findall(rb"([A-Z]+) +(\d{1,20})", text.upper())}


def _items(reply: list[Line]) -> Items:
    # The server repeats the names of the fields for every message, and the parser is slow over each byte.
    brief = [
        line if isinstance(line, bytes) else (_FIELD_NAMES.sub(b"HEADER.FIELDS", line[0]), line[1])
        for line in reply
    ]
    try:
        _, items = parse_response(brief)
        return {key.upper(): value for key, value in zip(items[::2], items[1::2], strict=True)}
    except (ProtocolError, ValueError, TypeError, AttributeError, RecursionError):
        return _salvaged(reply)


def _salvaged(reply: list[Line]) -> Items:
    """Gmail lets keywords hold brackets, and Xeams closes a reply too early. Most items can still be read."""
    text = _joined(reply)[0]
    items: Items = {key.upper(): int(number) for key, number in reversed(_NUMBERED_ITEM.findall(text))}
    if b"FLAGS " in text.upper():
        items[b"FLAGS"] = tuple(re.findall(rb"\\\w+", text))
    if b"BODYSTRUCTURE " in text.upper():
        items[b"BODYSTRUCTURE"] = ()
    for line in reply:
        piece, literal = line if isinstance(line, tuple) else (line, b"")
        for key, value in _TEXT_ITEM.findall(piece):
            items[key.upper()] = literal if value.startswith(b"{") else _name(value, [])
    return items
