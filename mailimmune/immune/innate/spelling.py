"""One spelling for phrases and for the text that is searched for them."""

import re
from string import ascii_lowercase, digits
from unicodedata import normalize

_ACCENTS = re.compile("[\u0300-\u036f]")
_OTHER_SIGNS = re.compile(r"[^\x00-\x7f](?<!\w)")
_ASCII_SIGNS = bytes(byte for byte in range(128) if chr(byte) not in f"{ascii_lowercase}{digits}%$")
_PLAIN = bytes.maketrans(_ASCII_SIGNS + digits.encode(), b" " * len(_ASCII_SIGNS) + b"0" * len(digits))


def fold(text: str) -> str:
    """Lower-case words without accents or punctuation, every digit a 0 and every currency a $."""
    if not text.isascii():
        text = normalize("NFKD", text).replace("€", "$").replace("£", "$").replace("ı", "i")
        text = _OTHER_SIGNS.sub(" ", _ACCENTS.sub("", text))
    # As bytes, since translating a str is many times slower.
    plain = text.casefold().encode().translate(_PLAIN).replace(b"$", b" $ ").replace(b" %", b"%")
    return b" ".join(plain.split()).decode()
