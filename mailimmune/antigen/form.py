"""Genes from how a message was sent, as opposed to what it says. Each starts with its field's name."""

import re
from functools import lru_cache

from mailimmune.antigen.words import translation
from mailimmune.mail.message import Mail

_LONGEST_VALUE = 80

# Dates, other filters' verdicts, what a mail client notes afterwards, signatures, and fields read elsewhere.
_UNEXPRESSED_HEADER = re.compile(
    r"date|time|expires|reply-by"
    r"|spam|junk|bogo|crm114|scan|virus|score|verdict|scl$|pyzor|razor|dcc|filter|classif|phish|x-ms-exchange"
    r"|status|keywords|label|folder|^x-t?uid|^x-mozilla|^x-evolution|^x-(offline)?imap|^x-account-key"
    r"|signature|^arc-|^autocrypt|^x-gm-|^x-google-smtp|^x-received|^thread-|message-id"
    r"|^(x-)?(subject|from|to|b?cc|references|in-reply-to|received)$"
)
_CLOCK = re.compile(r":\d\d\b")
_RELAY = re.compile(r"[ (\[@]([a-z\d-]{1,63}+\.[a-z\d.-]{1,80}+)")
_REPEATS = re.compile(r"(?<=(\w))\1+")
_NO_DIGITS = translation(lambda char: "" if char.isdigit() else char)
_SHAPE = translation(
    lambda char: "0" if char.isdigit() else "A" if char.isupper() else "a" if char.isalpha() else char
)


def header_genes(mail: Mail) -> list[str]:
    """Whole values tell senders apart better than their words do."""
    return [_header_gene(name, value[:_LONGEST_VALUE]) for name, value in mail.headers if _is_expressed(name)]


def relay_genes(mail: Mail) -> list[str]:
    hops = [value[:200].partition(" with ")[0] for name, value in mail.headers if name == "received"]
    return [f"relay:{host}" for host in _RELAY.findall(" ".join(hops).lower())]


def id_genes(mail: Mail) -> list[str]:
    """The pattern of a Message-ID gives away the program that sent it."""
    local, _, host = mail.envelope.message_id[:160].partition("@")
    return [f"id:{_REPEATS.sub('', local.translate(_SHAPE))[:12]}", f"id:@{host}"]


def reply_genes(mail: Mail) -> list[str]:
    marks = {
        "reply:re": mail.envelope.subject[:3].lower() == "re:",
        "reply:references": mail.envelope.references,
        "reply:quotes": "\n>" in mail.text,
    }
    return [mark for mark, present in marks.items() if present] or ["reply:no"]


@lru_cache(1024)
def _is_expressed(header: str) -> bool:
    return len(header) < _LONGEST_VALUE and not _UNEXPRESSED_HEADER.search(header)


@lru_cache(1024)
def _header_gene(name: str, value: str) -> str:
    return f"header:{name}={'' if _CLOCK.search(value) else value.translate(_NO_DIGITS)}"
