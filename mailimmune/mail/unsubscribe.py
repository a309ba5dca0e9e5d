"""How a message says that its mailing can be left (RFC 2369 and RFC 8058)."""

import re
from typing import NamedTuple

from mailimmune.mail.authentication import is_signed
from mailimmune.mail.message import Mail

_LINK, _POST = "list-unsubscribe", "list-unsubscribe-post"
_SCHEMES = ("https://", "http://", "mailto:")  # the best first
_LISTED = re.compile(r"<([!#-;=?-~]{1,2000})>")


class WayOut(NamedTuple):
    link: str  # empty if there is none
    one_click: bool


def way_out(mail: Mail) -> WayOut:
    lists, posts = (
        ["".join(v.split()) for name, v in mail.headers if name == each] for each in (_LINK, _POST)
    )
    # A signature covers the lowest of repeated headers (RFC 6376 5.4.2).
    offered = _LISTED.findall(lists[-1]) if lists else []
    link = next((url for scheme in _SCHEMES for url in offered if url.lower().startswith(scheme)), "")
    is_offered = len(lists) == 1 and [post.lower() for post in posts] == ["list-unsubscribe=one-click"]
    is_safe = link.lower().startswith("https://") and not mail.envelope.forged
    return WayOut(link, is_offered and is_safe and is_signed(mail.headers, {_LINK, _POST}))
