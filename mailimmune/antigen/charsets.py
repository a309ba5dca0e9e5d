"""Bytes to text, for mail whose charset label is missing, unknown or wrong as often as not."""

import encodings
import pkgutil
import re
from encodings.aliases import aliases
from functools import lru_cache
from unicodedata import normalize

from chardetng_py import detect  # type: ignore[import-untyped]

# Python's other codecs (punycode, zlib, unicode_escape) must not be a sender's to choose.
_FAMILIES = ("big5", "cp", "euc", "gb", "hz", "iso", "johab", "koi8", "mac", "tis", "utf")
_CODECS = {module.name for module in pkgutil.iter_modules(encodings.__path__)}

# Senders label text with the small charset and write in its extension (WHATWG Encoding, section 4.2).
_EXTENSIONS = {
    "latin_1": "cp1252",
    "iso8859_9": "cp1254",
    "iso8859_8_i": "iso8859_8",
    "iso_8859_8_i": "iso8859_8",
    "windows_874": "cp874",
    "gb2312": "gb18030",
    "gbk": "gb18030",
    "big5": "cp950",
    "euc_kr": "cp949",
    "shift_jis": "cp932",
    "windows_31j": "cp932",
    "iso2022_jp": "iso2022_jp_ext",
}
_SURROGATES = re.compile("[\ud800-\udfff]")
_REPLACEMENT = "\ufffd"
# Newsletters pad their preview line with these, and spam splits words with them.
_INVISIBLE = re.compile("[\u00ad\u034f\u200b\u2060\ufeff]")
# Unicode normalisation is quadratic in a run of combining marks, and no writing has one this long.
_ENDLESS_MARKS = re.compile(r"[^\w\x00-\x7f]{200,}+")


def to_text(data: bytes, label: str = "") -> str:
    """Read `data` as UTF-8 if it is that, else as labelled, else as a browser would guess."""
    labelled = _codec(label)
    if data.isascii():
        return _from_seven_bits(data, labelled)
    for codec in ("utf_8", labelled):
        if codec and _is_mostly_sound(text := data.decode(codec, "replace")):
            return _SURROGATES.sub(_REPLACEMENT, text) if codec == "utf_7" else text
    return data.decode(_codec(detect(data)) or "cp1252", "replace")


def canonical(text: str) -> str:
    """One spelling for text that looks the same."""
    return text if text.isascii() else normalize("NFC", _ENDLESS_MARKS.sub(" ", _INVISIBLE.sub("", text)))


def _from_seven_bits(data: bytes, codec: str | None) -> str:
    if codec is None:
        codec = "iso2022_jp_ext" if b"\x1b$" in data else "ascii"
    elif codec.startswith(("utf_16", "utf_32")) and data.decode().replace("\n", "").isprintable():
        codec = "ascii"
    text = data.decode(codec, "replace")
    return _SURROGATES.sub(_REPLACEMENT, text) if codec == "utf_7" else text


def _is_mostly_sound(text: str) -> bool:
    """A damaged byte or a cut last character leaves the rest readable; the wrong charset does not."""
    if _REPLACEMENT not in text:
        return True
    text = text.removesuffix(_REPLACEMENT)
    beyond_ascii = len(text) - len(text.encode("ascii", "ignore"))
    return text.count(_REPLACEMENT) * 10 < beyond_ascii


@lru_cache(maxsize=256)
def _codec(label: str) -> str | None:
    name = encodings.normalize_encoding(label.lower()).removeprefix("x_")
    name = aliases.get(name, name)
    name = _EXTENSIONS.get(name, name)
    return name if name in _CODECS and name.startswith(_FAMILIES) else None
