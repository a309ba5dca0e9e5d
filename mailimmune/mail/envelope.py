"""A message's identity and correspondents, from a few headers."""

import re
from calendar import timegm
from email.utils import parsedate_tz
from hashlib import blake2b

from mailimmune.mail.message import Envelope
from mailimmune.mail.mime import Part, decode_raw, decode_words, header_text, read_headers

ENVELOPE_FIELDS = (
    "Message-ID",
    "Date",
    "From",
    "To",
    "Cc",
    "Subject",
    "List-Id",
    "In-Reply-To",
    "References",
    "Content-Type",  # its charset tells how to read raw 8-bit headers
)

# Quoted names, comments and encoded words may hold what looks like an address, and never count as one.
_DECORATION = re.compile(r'\\.|"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|=\?[^?\s]*+\?[bBqQ]\?[^?]*+\?=(?!@)')
_ADDRESS = re.compile(r"(?<![^\s<>,;:])[^\s<>,;:@]++@[^\s<>,;]++")
_BRACKETED = re.compile(r"<([^<>]*+)>")
_ESCAPE_OR_QUOTE = re.compile(r'\\(.)|"')


def read_envelope(raw: bytes) -> Envelope:
    """The same for a whole message, its first bytes, or just its ENVELOPE_FIELDS. Never raises."""
    return envelope_of(read_headers(raw))


def envelope_of(message: Part) -> Envelope:
    values = dict(reversed(message.items()))
    charset = message.charset()

    def field(name: str) -> str:
        return decode_raw(values.get(name, ""), charset)

    message_id = _identifier(field("message-id"))
    sender, sender_name = _author(field("from"))
    subject = header_text(values.get("subject", ""), charset)
    recipients = _addresses(f"{field('to')}, {field('cc')}")
    references = _BRACKETED.findall(field("references") + field("in-reply-to"))
    # A client that moves mail by APPEND may refold, re-encode and reorder headers, or change the time zone.
    identity = (message_id, _moment(field("date")), sender, subject.replace(" ", ""), *sorted(recipients))
    return Envelope(
        fingerprint=blake2b("\n".join(identity).encode(), digest_size=12).hexdigest(),
        message_id=message_id,
        sender=sender,
        sender_name=sender_name,
        subject=subject,
        list_id=_identifier(field("list-id")).lower(),
        recipients=recipients,
        references=tuple(dict.fromkeys(filter(None, map(_without_spaces, references)))),
    )


def _identifier(value: str) -> str:
    bracketed = _BRACKETED.search(value)
    return _without_spaces(bracketed[1] if bracketed else value)


def _without_spaces(value: str) -> str:
    return "".join(value.split())


def _addresses(value: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(_ADDRESS.findall(_DECORATION.sub(" ", value).lower())))


def _author(value: str) -> tuple[str, str]:
    """The address and the display name. An address in angle brackets beats one outside them."""
    plain = _DECORATION.sub(" ", value)
    found = _ADDRESS.search(",".join([*_BRACKETED.findall(plain), plain]))
    address = found[0] if found else ""
    name = value.replace(f"<{address}>" if f"<{address}>" in value else address, "").strip()
    if name.startswith("(") and name.endswith(")"):
        name = name[1:-1]
    return address.lower(), decode_words(_ESCAPE_OR_QUOTE.sub(lambda match: match[1] or "", name))


def _moment(date: str) -> str:
    try:
        parts = parsedate_tz(date)
        return str(timegm(parts[:6]) - (parts[9] or 0)) if parts else _without_spaces(date)
    except (ValueError, OverflowError, IndexError):
        return _without_spaces(date)
