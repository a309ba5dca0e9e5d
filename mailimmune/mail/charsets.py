"""Bytes to text."""

import logging
import re
from contextlib import suppress
from unicodedata import normalize

import webencodings

# Newsletters pad their preview line with these, and spam splits words with them.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff]")
# Unicode normalisation is quadratic in a run of combining marks, and no writing has one this long.
_ENDLESS_MARKS = re.compile(r"[^\w\x00-\x7f]{200,}+")
_HALF_AN_ESCAPE = re.compile(rb"[\x80-\xff]=[0-9A-Fa-f]")  # of quoted-printable
_NEVER_CUT = 1000  # bytes

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty or damaged text


def to_text(data: bytes, label: str, *, is_html: bool = False) -> str:
    """Beautiful Soup reads it as labelled where it can, and otherwise asks cChardet."""
    from bs4 import UnicodeDammit  # slow to import, and most commands read no mail

    text = UnicodeDammit(data, _hints(label.lower()), is_html=is_html).unicode_markup or ""
    return text.encode(errors="replace").decode()  # UTF-7 lets lone surrogates through


def _hints(label: str) -> list[str]:
    """What a label means in practice: the extension that browsers read (WHATWG Encoding), or plain UTF-8."""
    web = None if label.startswith(("utf", "iso-2022", "us-ascii")) else webencodings.lookup(label)
    if label == "iso-2022-jp":  # Japanese mailers put it on all three of their charsets
        return [label, "utf-8", "euc-jp", "cp932"]
    # No label means ASCII, which ISO-2022-JP extends.
    return ["utf-8", web.codec_info.name] if web else [label or "iso-2022-jp", "utf-8"]


def whole_characters(data: bytes, label: str) -> bytes:
    """A fetch may cut a long text within a character, which would discredit the label for all of it."""
    if len(data) < _NEVER_CUT:
        return data
    if _HALF_AN_ESCAPE.fullmatch(data[-3:]):
        data = data[:-2]
    decoder = (webencodings.lookup(label) or webencodings.UTF8).codec_info.incrementaldecoder("ignore")
    with suppress(UnicodeError):  # a damaged escape sequence
        decoder.decode(data)
    return data.removesuffix(decoder.getstate()[0])


def canonical(text: str) -> str:
    """One spelling for text that looks the same."""
    return text if text.isascii() else normalize("NFC", _ENDLESS_MARKS.sub(" ", _INVISIBLE.sub("", text)))
