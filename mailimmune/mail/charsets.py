"""Bytes to text."""

import logging
import re
from unicodedata import normalize

import webencodings

# Newsletters pad their preview line with these, and spam splits words with them. UTF-7 can spell surrogates.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff\ud800-\udfff]")
# Unicode normalisation is quadratic in a run of combining marks, and no writing has one this long.
_ENDLESS_MARKS = re.compile(r"[^\w\x00-\x7f]{200,}+")

logging.getLogger("bs4.dammit").setLevel(logging.ERROR)  # it warns of every empty or damaged text


def to_text(data: bytes, label: str, *, is_html: bool = False) -> str:
    """Beautiful Soup reads it as labelled where it can, and otherwise asks chardet."""
    from bs4 import UnicodeDammit  # slow to import, and most commands read no mail

    return UnicodeDammit(data, _hints(label.lower()), is_html=is_html).unicode_markup or ""


def _hints(label: str) -> list[str]:
    """What a label means in practice: the extension that browsers read (WHATWG Encoding), or plain UTF-8."""
    web = None if label.startswith(("utf", "iso-2022", "us-ascii")) else webencodings.lookup(label)
    # No label means ASCII, which ISO-2022-JP extends.
    return ["utf-8", web.codec_info.name] if web else [label or "iso-2022-jp", "utf-8"]


def canonical(text: str) -> str:
    """One spelling for text that looks the same."""
    return text if text.isascii() else normalize("NFC", _ENDLESS_MARKS.sub(" ", _INVISIBLE.sub("", text)))
