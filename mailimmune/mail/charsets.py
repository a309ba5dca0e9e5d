"""Bytes to text."""

import re
from contextlib import suppress
from unicodedata import normalize

import webencodings

# Newsletters pad their preview line with these, and spam splits words with them.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff]")
# Unicode normalisation is quadratic in a run of combining marks, and no writing has one this long.
_ENDLESS_MARKS = re.compile(r"[^\w\x00-\x7f]{200,}+")


def to_text(data: bytes, label: str = "") -> str:
    """As UTF-8 if it is that, else as labelled, else as guessed: labels are often wrong."""
    label = label.lower()
    # Mail programs claim these two by default, whatever they send.
    vague = not label or "ascii" in label or "utf-8" in label
    with suppress(UnicodeError):
        if not data.isascii() or (vague and b"\x1b" not in data):  # an escape starts ISO-2022
            return data.decode()
    with suppress(LookupError, ValueError):
        if not vague:
            # Senders write in their charset's extension, as browsers expect (WHATWG Encoding, section 4.2).
            web = None if data.isascii() or label.startswith("utf") else webencodings.lookup(label)
            text = data.decode(web.codec_info.name if web else label, "replace")
            return text.encode(errors="replace").decode()  # UTF-7 lets lone surrogates through
    import chardet  # its tables are large, and many mailboxes never need them

    guess = chardet.detect(data, encoding_era=chardet.EncodingEra.MODERN_WEB, prefer_superset=True)
    return data.decode(guess["encoding"] or "cp1252", "replace")


def canonical(text: str) -> str:
    """One spelling for text that looks the same."""
    return text if text.isascii() else normalize("NFC", _ENDLESS_MARKS.sub(" ", _INVISIBLE.sub("", text)))
