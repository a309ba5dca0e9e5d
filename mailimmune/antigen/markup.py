"""The words that an HTML part shows, and the hosts that text links to.

No tree is built: a conforming HTML parser takes quadratic time and memory on nested formatting tags.
"""

import re
from html import unescape

# Whatever is opened and never closed runs to the end, so no match is ever tried twice.
_COMMENT = re.compile(r"<!--.*?(?:-->|\Z)", re.DOTALL)
_CODE = re.compile(r"<(script|style)\b.*?(?:</\1[^>]*+>?|\Z)", re.DOTALL | re.IGNORECASE)
_IMAGE_TEXT = re.compile(r'''<img\s(?:[^<>]*?\s)?alt="([^"<>]*+)"''', re.IGNORECASE)
_REST_OF_TAG = r"""(?:[^>=]++|=\s*+(?:"[^"<]*+"|'[^'<]*+')?)*+>?"""
_INLINE_TAG = re.compile(
    rf"</?(?:a|b|i|u|s|em|big|font|span|small|strong|sub|sup|wbr)(?=[\s/>]){_REST_OF_TAG}", re.IGNORECASE
)
_TAG = re.compile(rf"<[a-zA-Z/!?]{_REST_OF_TAG}")
_OVERLONG_NUMBER = re.compile(r"&#\d{16,}")  # int() refuses thousands of digits
_LINK = re.compile(r"://(?:[^\s/?#@<>\"']{0,100}+@)?([\w-][\w.-]{0,252})")


def visible_text(html: str) -> str:
    """Inline tags vanish, so that they split no word; any other tag parts words. An image is its alt text."""
    # Mail programs end a comment that is never closed at its first ">", like any tag.
    commented, closing, rest = html.rpartition("-->")
    html = _CODE.sub("", _COMMENT.sub("", commented + closing) + rest)
    text = _TAG.sub(" ", _INLINE_TAG.sub("", _IMAGE_TEXT.sub(r" \1<img", html)))
    return " ".join(unescape(_OVERLONG_NUMBER.sub("", text)).split())


def link_hosts(source: str) -> list[str]:
    return [host.lower().rstrip(".") for host in _LINK.findall(source)]
