"""Header blocks (RFC 5322), their parameters (RFC 2045) and their encoded words (RFC 2047)."""

import binascii
import re
from itertools import groupby

from mailimmune.mail.charsets import canonical, to_text
from mailimmune.mail.transfer import decode_base64

# Values are still bytes, one to a character (Latin-1): their charset is not known until Content-Type is.
Fields = list[tuple[str, str]]

_LONGEST_DECODED = 4000  # bounds the work of `read_envelope`, which refuses nothing
_FIELD = re.compile(r"^([!-9;-~]++)[ \t]*+:[ \t]*+(.*+)", re.MULTILINE)
_PARAMETER = re.compile(r"""[;\s](\w++)(?:\*\d*+\*?)?\s*+=\s*+(?:"([^"]*+)|([^\s;]*+))""")
_ENCODED_WORD = r"=\?([^?\s*]*+)[^?\s]*+\?([bBqQ])\?([^?]*+)\?="
_WORD = re.compile(_ENCODED_WORD)
_RUN_OF_WORDS = re.compile(rf"{_ENCODED_WORD}(?:\s*+{_ENCODED_WORD})*+")


def split_head(entity: bytes) -> tuple[bytes, bytes]:
    """Split at the first empty line. Lines end in LF."""
    if entity.startswith(b"\n"):
        return b"", entity[1:]
    head, _, body = entity.partition(b"\n\n")
    return head, body


def read_fields(head: bytes) -> Fields:
    """Lower-case names with unfolded values. A line that is no field is skipped, as IMAP servers skip it."""
    unfolded = head.replace(b"\n\t", b" ").replace(b"\n ", b" ").decode("latin-1")
    return [(name.lower(), value) for name, value in _FIELD.findall(unfolded)]


def first_values(fields: Fields) -> dict[str, str]:
    return dict(reversed(fields))


def parameter(value: str, name: str) -> str:
    """One parameter of a header such as Content-Type, its continuations joined (RFC 2231)."""
    pieces = [quoted or bare for key, quoted, bare in _PARAMETER.findall(value) if key.lower() == name]
    return "".join(pieces if f"{name}*" in value.lower() else pieces[:1])


def header_text(value: str, charset: str) -> str:
    """A value as its reader sees it, on one line. `charset` is a hint for raw 8-bit bytes."""
    return decode_words(decode_raw(value, charset))


def decode_raw(value: str, charset: str) -> str:
    if value.isascii() and "\x1b" not in value:
        return value
    # Headers are never in a wide charset, whatever the body is in.
    return to_text(value.encode("latin-1"), "" if charset.lower().startswith("utf") else charset)


def decode_words(value: str) -> str:
    if "=?" in value:
        value = _RUN_OF_WORDS.sub(_decode_run, value[:_LONGEST_DECODED])
    return " ".join(canonical(value).split())


def _decode_run(run: re.Match[str]) -> str:
    """Neighbouring words are joined as bytes, since senders split characters between them."""
    return "".join(
        to_text(b"".join(_word_bytes(kind, text) for _, kind, text in words), charset)
        for charset, words in groupby(_WORD.findall(run[0]), key=lambda word: word[0].lower())
    )


def _word_bytes(kind: str, text: str) -> bytes:
    return decode_base64(text.encode()) if kind in "bB" else binascii.a2b_qp(text.encode(), header=True)
