"""The standard library's `email`, held to our limits."""

import re
from collections.abc import Iterator
from email.errors import HeaderParseError, InvalidBase64LengthDefect
from email.header import decode_header
from email.message import Message
from email.parser import BytesParser
from email.policy import Compat32
from functools import cached_property, partial
from itertools import count
from typing import Any, cast

from mailimmune.mail.charsets import canonical, to_text
from mailimmune.mail.limits import FETCH_BYTES, MAX_DEPTH, MAX_PARTS, READ_BYTES
from mailimmune.mail.message import LimitError

_LONGEST_CONTENT_TYPE = 1000  # `email` takes quadratic time over its parameters
_LONGEST_DECODED = 4000  # bounds the work of `read_envelope`, which refuses nothing
_ENCLOSED = ("message/rfc822", "message/global")
_END_OF_HEADERS = re.compile(rb"\n\n|\r\r")
_LINE_ENDS = re.compile(rb"(?:\r?\n|\r){0,2}")
_FIELD = re.compile(rb"(?<![^\r\n])([!-9;-~]++)[ \t]*+(:[^\r\n]*+(?:\r?[\r\n][ \t][^\r\n]*+)*+)")
_PLAIN_FIELDS = re.compile(rb"(?:[!-9;-~]++:.*+\n(?:[ \t].*+\n)*+)++\n")
_ENCODED_WORDS = re.compile(r"{0}(?:\s*+{0})*+".format(r"=\?[^?\s]*+\?[bBqQ]\?[^?]*+\?="))


class _Unfolded(Compat32):
    def header_source_parse(self, sourcelines: list[str]) -> tuple[str, str]:
        name, _, value = " ".join([line.strip(" \t\r\n") for line in sourcelines]).partition(":")
        name, value = name.lower(), value.lstrip(" \t")
        if name == "content-transfer-encoding":
            return name, value.lower().strip('" ')
        return name, value[:_LONGEST_CONTENT_TYPE] if name == "content-type" else value

    def header_fetch_parse(self, name: str, value: str) -> str:
        return value


_POLICY = _Unfolded()


class Part(Message):
    """A message or one of its parts. Header values keep their 8-bit bytes, as surrogates."""

    def __init__(self, within: "Part | None", policy: Any) -> None:
        super().__init__(policy)
        self._depth: int = within._depth + 1 if within is not None else 0
        self._count: Iterator[int] = within._count if within is not None else count(2)

    def attach(self, payload: Any) -> None:
        """The parser attaches each part before it reads it, so a limit stops the work at once."""
        payload._depth, payload._count = self._depth + 1, self._count
        if next(self._count) > MAX_PARTS:
            raise LimitError(f"it has more than {MAX_PARTS} parts")
        if payload._depth > MAX_DEPTH:
            raise LimitError(f"its parts are nested more than {MAX_DEPTH} deep")
        super().attach(payload)

    def get_content_maintype(self) -> str:
        """The parser would look for an enclosed message's headers without undoing its base64."""
        return "application" if self._is_encoded_message() else super().get_content_maintype()

    def children(self) -> list["Part"]:
        if self._is_encoded_message() and not self.is_multipart():
            enclosed = read_message(self.content(), within=self)
            self.set_payload([])
            self.attach(enclosed)
        has_children = self.is_multipart() and self.get_content_type().startswith(("multipart/", *_ENCLOSED))
        return cast(list[Part], self.get_payload()) if has_children else []

    def content(self) -> bytes:
        data = cast(bytes | None, self.get_payload(decode=True)) or b""
        if self.defects and isinstance(self.defects.pop(), InvalidBase64LengthDefect):
            # A fetch may end one character into a group of four, and `email` then decodes nothing.
            self.set_payload(data[:-1].decode("ascii", "ignore"))
            return cast(bytes, self.get_payload(decode=True))
        return data

    @cached_property
    def charset_label(self) -> str:
        try:
            return self.get_content_charset("")
        except (TypeError, ValueError):
            return ""

    def _is_encoded_message(self) -> bool:
        return self["content-transfer-encoding"] == "base64" and self.get_content_type() in _ENCLOSED


def read_message(raw: bytes, within: Part | None = None) -> Part:
    """Raises LimitError and nothing else."""
    try:
        return _parser(within).parsebytes(b"".join(_split(raw)))
    except (TypeError, ValueError) as error:  # from RFC 2231 parameters that contradict each other
        raise LimitError("the boundary between its parts cannot be read") from error


def read_headers(raw: bytes) -> Part:
    """Never raises."""
    return _parser(None).parsebytes(_split(raw[:FETCH_BYTES])[0], headersonly=True)


def _parser(within: Part | None) -> "BytesParser[Part]":
    return BytesParser(partial(Part, within), policy=cast(Any, _POLICY))


def _split(raw: bytes) -> tuple[bytes, bytes]:
    """The header fields and the rest. IMAP servers skip a stray line among them, where `email` would stop."""
    message = raw[:READ_BYTES].replace(b"\r\n", b"\n")
    if (plain := _PLAIN_FIELDS.match(message)) and b"\r" not in plain[0]:
        return plain[0], message[plain.end() :]
    end = _END_OF_HEADERS.search(b"\n" + message)
    fields = list(_FIELD.finditer(message, 0, max(end.start() - 1, 0) if end else len(message)))
    head = b"".join(b"%s%s\n" % field.groups() for field in fields) + b"\n"
    return head, _LINE_ENDS.sub(b"", message[fields[-1].end() if fields else 0 :], count=1)


def header_text(value: str, charset: str) -> str:
    """A value as its reader sees it, on one line. `charset` is a hint for raw 8-bit bytes."""
    return decode_words(decode_raw(value, charset))


def decode_raw(value: str, charset: str) -> str:
    if value.isascii() and "\x1b" not in value:
        return value
    # Headers are never in a wide charset, whatever the body is in.
    return to_text(value.encode("ascii", "surrogateescape"), "" if charset.startswith("utf") else charset)


def decode_words(value: str) -> str:
    """Undo RFC 2047. `decode_header` would garble the text around the encoded words, so it gets only them."""
    if "=?" in value:
        value = _ENCODED_WORDS.sub(_decoded, value[:_LONGEST_DECODED])
    return " ".join(canonical(value).split())


def without_encoded_words(value: str) -> str:
    """They may hold what looks like an address, and never count as one."""
    return _ENCODED_WORDS.sub(lambda words: words[0] if value.startswith("@", words.end()) else " ", value)


def _decoded(words: re.Match[str]) -> str:
    try:
        return "".join(
            data if isinstance(data, str) else to_text(data, (label or "").partition("*")[0])
            for data, label in decode_header(words[0])
        )
    except HeaderParseError:
        return words[0]
