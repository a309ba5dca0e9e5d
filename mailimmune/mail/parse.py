"""Raw bytes to a Mail.

The parts are walked here because what we read is often cut short or damaged. On such mail the standard
library loses text, at a third of the speed, and the compiled parsers refuse the whole message.
"""

import re

from mailimmune.mail.charsets import canonical, to_text
from mailimmune.mail.envelope import envelope_of
from mailimmune.mail.headers import Fields, first_values, header_text, parameter, read_fields, split_head
from mailimmune.mail.limits import (
    FETCH_BYTES,
    MAX_DEPTH,
    MAX_ENCODED_WORDS,
    MAX_HEADERS,
    MAX_PARTS,
    MAX_TEXT,
)
from mailimmune.mail.markup import link_hosts, visible_text
from mailimmune.mail.message import LimitError, Mail
from mailimmune.mail.transfer import decode_body

# These describe how the text was packed for transport, which says nothing about it.
_PACKAGING = frozenset(
    {"content-length", "content-md5", "content-transfer-encoding", "lines", "x-mime-autoconverted"}
)
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
_META_CHARSET = re.compile(rb"""charset=["']?([\w-]{1,40})""", re.IGNORECASE)
_BODY_TYPES = ("text/plain", "text/html", "text/enriched")
_ENCLOSED_TYPES = ("message/rfc822", "message/global")


def parse(raw: bytes) -> Mail:
    """Read the first FETCH_BYTES of a message. Raises LimitError and nothing else."""
    message = raw[:FETCH_BYTES].replace(b"\r\n", b"\n")
    if len(raw) >= FETCH_BYTES and b"\n\n" not in message:
        raise LimitError(f"its headers are longer than {FETCH_BYTES // 1024} KB")
    fields, body = _split(message)
    values = first_values(fields)
    walk = _Walk()
    text = walk.text_of(values, body, depth=0) or "\n".join(walk.attached_texts)
    charset = parameter(values.get("content-type", ""), "charset")
    return Mail(
        envelope=envelope_of(values),
        headers=tuple(
            (name, _media_type(value) if name == "content-type" else header_text(value, charset))
            for name, value in fields
            if name not in _PACKAGING
        ),
        text=text[:MAX_TEXT],
        link_hosts=tuple(dict.fromkeys(walk.link_hosts)),
        content_types=tuple(walk.content_types),
    )


def _split(entity: bytes) -> tuple[Fields, bytes]:
    head, body = split_head(entity)
    fields = read_fields(head)
    if len(fields) > MAX_HEADERS:
        raise LimitError(f"it has more than {MAX_HEADERS:,} headers")
    if head.count(b"=?") > MAX_ENCODED_WORDS:
        raise LimitError(f"its headers have more than {MAX_ENCODED_WORDS:,} encoded words")
    if not fields:
        return fields, entity
    if not body:  # the empty line may have been left out
        lines = head.split(b"\n")
        body = b"\n".join(line for line in lines if line[:1] not in b" \t" and not read_fields(line))
    return fields, body


def _media_type(content_type: str, default: str = "text/plain") -> str:
    found = _MEDIA_TYPE.search(content_type.partition(";")[0])
    return found[0].lower() if found else default


def _children(body: bytes, boundary: str) -> list[bytes]:
    """The parts between delimiter lines (RFC 2046, section 5.1.1). The closing one may be missing."""
    if not boundary:
        return []
    parts: list[list[bytes]] = []
    delimiter = b"\n--" + boundary.rstrip().encode("latin-1")
    for piece in (b"\n" + body).split(delimiter)[1:]:
        rest_of_line, _, part = piece.partition(b"\n")
        if rest_of_line.rstrip() == b"--":
            break
        if not rest_of_line.strip():
            parts.append([part])
        elif parts:  # a longer boundary that starts like this one
            parts[-1].append(piece)
    return [delimiter.join(pieces) for pieces in parts]


class _Walk:
    """One pass over a message's parts."""

    def __init__(self) -> None:
        self.content_types: list[str] = []
        self.link_hosts: list[str] = []
        self.attached_texts: list[str] = []

    def text_of(self, values: dict[str, str], body: bytes, depth: int, default: str = "text/plain") -> str:
        if depth > MAX_DEPTH:
            raise LimitError(f"its parts are nested more than {MAX_DEPTH} deep")
        if len(self.content_types) >= MAX_PARTS:
            raise LimitError(f"it has more than {MAX_PARTS} parts")
        content_type = values.get("content-type", "")
        media_type = _media_type(content_type, default)
        self.content_types.append(media_type)
        if media_type.startswith("multipart/"):
            if children := _children(body, parameter(content_type, "boundary")):
                return self._multipart(media_type, children, depth)
            media_type = "text/plain"
        if not media_type.startswith("text/") and media_type not in _ENCLOSED_TYPES:
            return ""
        data = decode_body(body, values.get("content-transfer-encoding", "").lower().strip('" '))
        if media_type in _ENCLOSED_TYPES:
            return self._child(data.replace(b"\r\n", b"\n"), depth)
        text = self._leaf(media_type, data, parameter(content_type, "charset"))
        if media_type in _BODY_TYPES and not values.get("content-disposition", "").lower().startswith(
            "attach"
        ):
            return text
        self.attached_texts.append(text)
        return ""

    def _child(self, entity: bytes, depth: int, default: str = "text/plain") -> str:
        fields, body = _split(entity)
        return self.text_of(first_values(fields), body, depth + 1, default)

    def _multipart(self, media_type: str, children: list[bytes], depth: int) -> str:
        default = "message/rfc822" if media_type == "multipart/digest" else "text/plain"
        texts = [self._child(child, depth, default) for child in children]
        if media_type == "multipart/alternative":
            # The plain one may be a stub, and the HTML one may be cut off inside its style sheet.
            return max(texts, key=len)
        return "\n".join(filter(None, texts))

    def _leaf(self, media_type: str, data: bytes, charset: str) -> str:
        is_html = media_type == "text/html"
        if is_html and not charset and (meta := _META_CHARSET.search(data, 0, 2048)):
            charset = meta[1].decode()
        source = to_text(data, charset)
        text = visible_text(source) if is_html else source.replace("\r\n", "\n")
        text = canonical(text).strip()[:MAX_TEXT]
        self.link_hosts += link_hosts(source if is_html else text)
        return text
