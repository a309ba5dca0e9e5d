"""Addresses, each in its one canonical form."""

import email.utils
import re
from contextlib import suppress
from functools import lru_cache
from unicodedata import normalize

from mailimmune.mail.mime import decode_words, without_encoded_words

_LONGEST_ADDRESS = 320
# Newer Pythons give up on a whole header for one fault in it, unless they are told not to.
_LENIENT = {"strict": False} if getattr(email.utils, "supports_strict_parsing", False) else {}
_BARE = re.compile(r'[^\s<>()",;:]*')
_PLAIN_LIST = re.compile(r"(?:[ ,]*+[\w.'+-]{1,64}+@[\w.-]{1,250}+(?<!\.)(?= *+(?:,|$)))*+[ ,]*+", re.ASCII)
_DOT_ATOM = re.compile(r"[\w.+-]+")
_ESCAPE_OR_QUOTE = re.compile(r'\\(.)|"')


def canonical_address(text: str) -> str:
    """Lower case, with the domain in Punycode. Takes "a@b", "Name <a@b>", "@b" or "b"; empty for nonsense."""
    text = text.strip()
    return _canonical(text) if _BARE.fullmatch(text) else read_author(text)[0]


def read_addresses(value: str) -> tuple[str, ...]:
    if _PLAIN_LIST.fullmatch(value):  # the library would take a quarter of a first start over these
        return tuple(dict.fromkeys(value.lower().replace(",", " ").split()))
    return tuple(dict.fromkeys(address for _, address in _mailboxes(value)))


def read_author(value: str) -> tuple[str, str]:
    """The address and the display name of a From header."""
    mailboxes = _mailboxes(value)
    if not mailboxes:
        return "", _display_name(value)
    # In "a@b <c@d>" the library sees two addresses, and a mail program shows the first as a name.
    lowered = value.lower()
    bracketed = (mailbox for mailbox in mailboxes[:10] if f"<{mailbox[1]}>" in lowered)
    name, address = next(bracketed, mailboxes[-1 if "<" in value else 0])
    before, bracket, _ = value.rpartition("<")
    if not (bracket and value.rstrip().endswith(">")):
        before = value.partition("(")[2].rpartition(")")[0] or name
    return address, _display_name(before)


def _display_name(phrase: str) -> str:
    return decode_words(_ESCAPE_OR_QUOTE.sub(lambda match: match[1] or "", phrase))


def _mailboxes(value: str) -> tuple[tuple[str, str], ...]:
    """The library is slow, and most mail is from and to the same few people."""
    return _parsed(value) if len(value) <= _LONGEST_ADDRESS else _parsed.__wrapped__(value)


@lru_cache(512)
def _parsed(value: str) -> tuple[tuple[str, str], ...]:
    try:
        found = email.utils.getaddresses([without_encoded_words(value)], **_LENIENT)
    except RecursionError:  # comments or groups, nested a thousand deep
        return ()
    return tuple((name, _canonical(address)) for name, address in found if "@" in address.strip("@"))


def _canonical(address: str) -> str:
    local, at, domain = normalize("NFC", address[:_LONGEST_ADDRESS].lower()).rpartition("@")
    if '"' not in local:
        local = local.rpartition(" ")[2]  # "Mei mei@example.org", without brackets
    elif _DOT_ATOM.fullmatch(local[1:-1]):
        local = local[1:-1]
    if not domain.isascii():
        import idna  # its tables are large, and few domains need them

        with suppress(UnicodeError):  # no such domain can exist, so no other spelling does
            domain = idna.encode(domain, uts46=True).decode()
    return local + at + domain.removesuffix(".")
