"""A message's identity and correspondents, from a few headers."""

import re
from calendar import timegm
from email.utils import parsedate_tz
from hashlib import blake2b

from mailimmune.mail.addresses import canonical_address, read_addresses, read_author
from mailimmune.mail.authentication import is_forged
from mailimmune.mail.message import Envelope
from mailimmune.mail.mime import Part, decode_raw, header_text, read_headers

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
    "Authentication-Results",
    "Auto-Submitted",
    "Precedence",
    "X-Autoreply",
    "X-Autorespond",
)

_BRACKETED = re.compile(r"<([^<>]*+)>")
_AUTOMATIC_FIELDS = ("auto-submitted", "x-autoreply", "x-autorespond")
_NO = re.compile(r"no\b|$", re.IGNORECASE)
# Exchange marks its out-of-office replies so, and not always with a header.
_AUTOMATIC_SUBJECT = re.compile(
    r"(automatic reply|(out of office )?auto-?reply|automatische antwort|automatisch antwoord"
    r"|réponse automatique|respuesta automática|risposta automatica) ?:",
    re.IGNORECASE,
)

# Users' databases hold fingerprints, so what goes into one must never change. A library's reading of odd
# addresses does, between versions of Python; these two patterns do not.
_DECORATION = re.compile(r'\\.|"(?:[^"\\]|\\.)*+"(?!@)|\([^()]*+\)|=\?[^?\s]*+\?[bBqQ]\?[^?]*+\?=(?!@)')
_ADDRESS = re.compile(r"(?<![^\s<>,;:])[^\s<>,;:@]++@[^\s<>,;]++")


def read_envelope(raw: bytes) -> Envelope:
    """The same for a whole message, its first bytes, or just its ENVELOPE_FIELDS. Never raises."""
    return envelope_of(read_headers(raw))


def envelope_of(message: Part) -> Envelope:
    values = dict(reversed(message.items()))
    charset = message.charset_label

    def field(name: str) -> str:
        return decode_raw(values.get(name, ""), charset)

    message_id = _identifier(field("message-id"))
    subject = header_text(values.get("subject", ""), charset)
    author, recipients = field("from"), f"{field('to')}, {field('cc')}"
    sender, sender_name = read_author(author)
    references = _BRACKETED.findall(field("references") + field("in-reply-to"))
    list_id = _identifier(field("list-id")).lower()
    return Envelope(
        fingerprint=_fingerprint(message_id, field("date"), author, subject, recipients),
        message_id=message_id,
        sender=sender,
        sender_name=sender_name,
        subject=subject,
        list_id=canonical_address(list_id) or list_id,
        recipients=read_addresses(recipients),
        references=tuple(dict.fromkeys(filter(None, map(_without_spaces, references)))),
        forged=is_forged(message.get_all("authentication-results", []), sender),
        automatic=_is_automatic(values, subject),
    )


def _identifier(value: str) -> str:
    bracketed = _BRACKETED.search(value)
    return _without_spaces(bracketed[1] if bracketed else value)


def _without_spaces(value: str) -> str:
    return "".join(value.split())


def _is_automatic(values: dict[str, str], subject: str) -> bool:
    """RFC 3834, and the marks that are older than it."""
    return (
        not all(_NO.match(values.get(name, "")) for name in _AUTOMATIC_FIELDS)
        or values.get("precedence", "").lower().startswith("auto")
        or bool(_AUTOMATIC_SUBJECT.match(subject))
    )


def _fingerprint(message_id: str, date: str, author: str, subject: str, recipients: str) -> str:
    """A client that moves mail by APPEND may refold, re-encode and reorder headers, or change the zone."""
    author = _DECORATION.sub(" ", author)
    found = _ADDRESS.search(",".join([*_BRACKETED.findall(author), author]))
    sender = found[0].lower() if found else ""
    addresses = sorted(set(_ADDRESS.findall(_DECORATION.sub(" ", recipients).lower())))
    identity = (message_id, _moment(date), sender, subject.replace(" ", ""), *addresses)
    return blake2b("\n".join(identity).encode(), digest_size=12).hexdigest()


def _moment(date: str) -> str:
    try:
        parts = parsedate_tz(date)
        return str(timegm(parts[:6]) - (parts[9] or 0)) if parts else _without_spaces(date)
    except (ValueError, OverflowError, IndexError):
        return _without_spaces(date)
