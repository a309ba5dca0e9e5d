"""Raw bytes to a Mail."""

import re

from mailimmune.mail.charsets import canonical, to_text, whole_characters
from mailimmune.mail.envelope import envelope_of
from mailimmune.mail.limits import FETCH_BYTES, MAX_ENCODED_WORDS, MAX_HEADERS, MAX_TEXT
from mailimmune.mail.markup import count_links, link_hosts, schema_types, visible_text
from mailimmune.mail.message import LimitError, Mail
from mailimmune.mail.mime import Part, header_text, read_headers, read_message

# These describe how the text was packed for transport, which says nothing about it.
_PACKAGING = frozenset(
    {"content-length", "content-md5", "content-transfer-encoding", "lines", "x-mime-autoconverted"}
)
_MEDIA_TYPE = re.compile(r"[\w.+-]{1,60}/[\w.+-]{1,100}", re.ASCII)
_BODY_TYPES = ("text/plain", "text/html", "text/enriched")
_CALENDAR_METHOD = re.compile(r"^METHOD:(\w{1,20})", re.MULTILINE | re.IGNORECASE)
_EMPTY_LINE = re.compile(rb"\n\r?\n|\r\r")


def parse(raw: bytes) -> Mail:
    """Read the first READ_BYTES of a message. Raises LimitError and nothing else."""
    if len(raw) >= FETCH_BYTES and not _EMPTY_LINE.search(raw, 0, FETCH_BYTES):
        raise LimitError(f"its headers are longer than {FETCH_BYTES // 1024} KB")
    message = read_message(raw)
    contents = _Contents()
    text = contents.text_of(message) or "\n".join(contents.attached_texts)
    return Mail(
        envelope_of(message),
        _headers(message),
        text[:MAX_TEXT],
        tuple(dict.fromkeys(contents.link_hosts)),
        tuple(contents.content_types),
        contents.links,
        frozenset(contents.schema_types),
        contents.calendar_method,
    )


def parse_headers(raw: bytes) -> Mail:
    """A Mail without text, from a whole message or from some of its header fields. Never raises."""
    message = read_headers(raw)
    try:
        _check_headers(message)
    except LimitError:
        return Mail(envelope_of(message))
    return Mail(envelope_of(message), _headers(message), content_types=(_media_type(message),))


def _headers(message: Part) -> tuple[tuple[str, str], ...]:
    charset = message.charset_label
    return tuple(
        (name, _media_type(message) if name == "content-type" else header_text(value, charset))
        for name, value in message.items()
        if name not in _PACKAGING
    )


def _check_headers(part: Part) -> None:
    if len(part) > MAX_HEADERS:
        raise LimitError(f"it has more than {MAX_HEADERS:,} headers")
    if "".join(part.values()).count("=?") > MAX_ENCODED_WORDS:
        raise LimitError(f"its headers have more than {MAX_ENCODED_WORDS:,} encoded words")


def _media_type(part: Part) -> str:
    found = _MEDIA_TYPE.search(part.get_content_type())
    return found[0] if found else "text/plain"


class _Contents:
    """What a message's parts hold."""

    def __init__(self) -> None:
        self.content_types: list[str] = []
        self.link_hosts: list[str] = []
        self.attached_texts: list[str] = []
        self.links = 0
        self.schema_types: list[str] = []
        self.calendar_method = ""

    def text_of(self, part: Part) -> str:
        _check_headers(part)
        media_type = _media_type(part)
        self.content_types.append(media_type)
        if texts := list(map(self.text_of, part.children())):
            if media_type == "multipart/alternative":
                # The plain one may be a stub, and the HTML one may be cut off inside its style sheet.
                return max(texts, key=len)
            return "\n".join(filter(None, texts))
        if media_type.startswith("multipart/"):  # its boundary never came
            media_type = "text/plain"
        if not media_type.startswith("text/"):
            return ""
        text = self._leaf(part, is_html=media_type == "text/html")
        if media_type == "text/calendar" and (method := _CALENDAR_METHOD.search(text)):
            self.calendar_method = method[1].upper()
        if media_type in _BODY_TYPES and part.get_content_disposition() != "attachment":
            return text
        self.attached_texts.append(text)
        return ""

    def _leaf(self, part: Part, is_html: bool) -> str:
        data = whole_characters(part.content(), part.charset_label)
        source = to_text(data, part.charset_label, is_html=is_html)
        text = visible_text(source) if is_html else source.replace("\r\n", "\n").replace("\r", "\n")
        text = canonical(text).strip()[:MAX_TEXT]
        linking = source if is_html else text
        self.link_hosts += link_hosts(linking)
        self.links = max(self.links, count_links(linking, is_html))
        if is_html:
            self.schema_types += schema_types(source)
        return text
