"""Abridge a long message by its BODYSTRUCTURE: all parts keep their place and type, but only text is kept."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from email.parser import BytesHeaderParser
from typing import Any

from mailimmune.mail.limits import FETCH_BYTES, READ_BYTES

_MOST_PARTS = 12
_BODY_TYPES = (b"text/plain", b"text/html", b"text/enriched", b"message/delivery-status")
_CALENDAR_TYPES = (b"text/calendar", b"text/x-vcalendar", b"application/ics")
_KEPT_PARAMETERS = (b"charset", b"format", b"delsp", b"method", b"name", b"report-type")


@dataclass
class _Part:
    section: str
    media_type: bytes
    parameters: dict[bytes, bytes] = field(default_factory=dict)
    encoding: bytes = b"7bit"
    size: int = 0
    is_attachment: bool = False
    children: list["_Part"] = field(default_factory=list)

    @property
    def is_calendar(self) -> bool:
        return self.media_type in _CALENDAR_TYPES or self.parameters.get(b"name", b"").endswith(b".ics")

    @property
    def limit(self) -> int:
        """Only markup can take up so much room before its text."""
        return READ_BYTES if self.media_type == b"text/html" else FETCH_BYTES

    def leaves(self) -> Iterator["_Part"]:
        if not self.children:
            yield self
        for child in self.children:
            yield from child.leaves()


class Abridgement:
    """Ask the server for `items`, and give its reply to `message`."""

    def __init__(self, start: bytes, structure: Any) -> None:
        """Raises ValueError if the structure gives nothing better than the message's `start`."""
        head = re.match(rb".*?\r?\n\r?\n", start, re.DOTALL)
        try:
            self._root = _part(structure, "", is_message=True)
        except (AttributeError, LookupError, TypeError, RecursionError) as error:
            raise ValueError("unreadable structure") from error
        self._head = head[0] if head else b""
        boundary = BytesHeaderParser().parsebytes(self._head).get_boundary("")
        if not head or (self._root.media_type.startswith(b"multipart/") and not boundary):
            raise ValueError("the header does not fit the structure")
        self._boundary = boundary.encode(errors="surrogateescape")
        parts = _worth_reading(list(self._root.leaves()))
        if parts == [self._root] and self._root.limit == FETCH_BYTES:
            raise ValueError("its start is all that would be fetched")
        self._room = READ_BYTES - len(self.message({}))
        share = _fair_share([min(part.size, part.limit) for part in parts], READ_BYTES)
        self._sections = {part.section: min(share, part.limit) for part in parts}

    @property
    def items(self) -> str:
        """Empty when the message has no text."""
        return " ".join(f"BODY.PEEK[{section}]<0.{size}>" for section, size in self._sections.items())

    def is_met(self, contents: Mapping[str, bytes]) -> bool:
        return contents.keys() >= set(self._sections)

    def message(self, contents: Mapping[str, bytes]) -> bytes:
        """`contents` are by section."""
        share = _fair_share([len(content) for content in contents.values()], self._room) if contents else 0
        return (self._head + _body(self._root, contents, share, self._boundary))[:READ_BYTES]


def _part(fields: Any, section: str, is_message: bool = False) -> _Part:
    """RFC 3501 7.4.2 gives the fields, and 6.4.5 the numbering."""
    if isinstance(fields[0], tuple):
        count = next(index for index, each in enumerate((*fields, None)) if not isinstance(each, tuple))
        children = [_part(child, _below(section, number)) for number, child in enumerate(fields[:count], 1)]
        return _Part(section, b"multipart/" + _word(fields[count]), children=children)
    section = _below(section, 1) if is_message else section
    pairs = [each if isinstance(each, bytes) else b"" for each in fields[2] or ()]
    part = _Part(
        section,
        _word(fields[0]) + b"/" + _word(fields[1]),
        {key.lower(): value for key, value in zip(pairs[::2], pairs[1::2], strict=False)},
        _word(fields[5] or b"7bit"),
        int(fields[6]),
        any(map(_says_attachment, fields[7:])),
    )
    if part.media_type == b"message/rfc822" and len(fields) > 8 and isinstance(fields[8], tuple):
        part.children, part.encoding = [_part(fields[8], section, is_message=True)], b"7bit"
    return part


def _says_attachment(extension: Any) -> bool:
    """The disposition's place among the fields differs by type."""
    match extension:
        case (bytes(disposition), _):
            return disposition.lower() == b"attachment"
    return False


def _below(section: str, number: int) -> str:
    return f"{section}.{number}" if section else str(number)


def _word(value: bytes) -> bytes:
    return re.sub(rb"[^\w.+-]", b"", value.lower())[:100]


def _worth_reading(leaves: list[_Part]) -> list[_Part]:
    """An attached text is read only when the message has no other."""
    filled = [part for part in leaves if part.size]
    calendars = [part for part in filled if part.is_calendar][: _MOST_PARTS // 2]
    texts = [part for part in filled if not part.is_calendar]
    bodies = [part for part in texts if part.media_type in _BODY_TYPES and not part.is_attachment]
    attached = [part for part in texts if part.media_type.startswith(b"text/")]
    return [*calendars, *(bodies or attached)][:_MOST_PARTS]


def _fair_share(sizes: list[int], room: int) -> int:
    """The most that any one part may take, when short parts leave what they do not need to the others."""
    left = room
    for done, size in enumerate(sorted(sizes)):
        if size > (share := left // (len(sizes) - done)):
            return max(share, 0)
        left -= size
    return room


def _body(part: _Part, contents: Mapping[str, bytes], share: int, boundary: bytes) -> bytes:
    if part.media_type.startswith(b"multipart/"):
        entities = (b"--%s\r\n%s\r\n" % (boundary, _entity(each, contents, share)) for each in part.children)
        return b"".join(entities) + b"--%s--\r\n" % boundary
    if part.children:
        return _entity(part.children[0], contents, share)
    content = contents.get(part.section, b"")[:share]
    if part.encoding == b"base64" and len(content) < part.size:  # decoders want whole groups of four
        content = content[: content.rfind(b"\n") + 1] or content[: len(content) // 4 * 4]
    return content


def _entity(part: _Part, contents: Mapping[str, bytes], share: int) -> bytes:
    boundary = b"=_abridged_%s_=" % part.section.encode()
    parameters = {key: part.parameters[key] for key in _KEPT_PARAMETERS if key in part.parameters}
    if part.media_type.startswith(b"multipart/"):
        parameters[b"boundary"] = boundary
    header = b"Content-Type: " + part.media_type
    for key, value in parameters.items():
        header += b'; %s="%s"' % (key, re.sub(rb'["\\\r\n]', b"", value)[-100:])
    header += b"\r\nContent-Transfer-Encoding: " + part.encoding
    if part.is_attachment:
        header += b"\r\nContent-Disposition: attachment"
    return header + b"\r\n\r\n" + _body(part, contents, share, boundary)
