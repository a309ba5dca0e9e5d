"""Whether a receiving server says that a message is not from its From domain (RFC 8601).

Anyone can write an Authentication-Results header, and a forger writes a pass. So a failure is believed
wherever it stands, and no pass in another header outweighs it.
"""

import re
from collections.abc import Iterator

from mailimmune.mail.addresses import canonical_address

_LONGEST_REPORT = 8000
_QUOTED_OR_COMMENT = re.compile(r'"([\w.@-]*+)"|"(?:[^"\\]|\\.)*+"|\((?:[^()]|\([^()]*+\))*+\)')
_PAIR = re.compile(r"(?<![^\s])([\w.-]++)(?:/\d)?\s*+=\s*+(\S*+)")
_CHECKED_NAMES = ("header.from", "header.d", "header.i", "smtp.mailfrom")


def is_forged(reports: list[str], sender: str) -> bool:
    """`reports` are the message's Authentication-Results."""
    domain = sender.rpartition("@")[2]
    return any(_failed(set(_results(report, domain))) for report in reports if "fail" in report.lower())


def _failed(results: set[str]) -> bool:
    if results & {"dmarc=fail", "compauth=fail"}:  # compauth is Microsoft's, for domains without DMARC too
        return True
    # A forwarder breaks SPF and a list breaks a signature, so neither failure is enough alone.
    return results >= {"spf=fail", "dkim=fail"} and not results & {"dmarc=pass", "dkim=pass"}


def _results(report: str, domain: str) -> Iterator[str]:
    """Each "method=result" that is about this domain, one above or below it, or none in particular."""
    plain = _QUOTED_OR_COMMENT.sub(lambda match: match[1] or " ", report[:_LONGEST_REPORT].lower())
    for pairs in filter(None, map(_PAIR.findall, plain.split(";"))):
        named = next(filter(None, map(dict(pairs).get, _CHECKED_NAMES)), domain)
        checked = canonical_address(named.rpartition("@")[2])
        if f".{checked}".endswith(f".{domain}") or domain.endswith(f".{checked}"):
            yield "=".join(pairs[0])
