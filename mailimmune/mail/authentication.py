"""What a receiving server says of a message's authenticity (RFC 8601).

Anyone can write an Authentication-Results header, and a forger writes a pass. So a failure is believed
wherever it stands, and no pass in another header outweighs it.
"""

import re
from collections.abc import Iterator, Sequence, Set

from mailimmune.mail.addresses import canonical_address

_LONGEST_REPORT = 8000
_QUOTED_OR_COMMENT = re.compile(r'"([\w.@+/-]*+)"|"(?:[^"\\]|\\.)*+"|\((?:[^()]|\([^()]*+\))*+\)')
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
    for pairs in _clauses(report):
        named = next(filter(None, map(dict(pairs).get, _CHECKED_NAMES)), domain)
        checked = canonical_address(named.rpartition("@")[2])
        if f".{checked}".endswith(f".{domain}") or domain.endswith(f".{checked}"):
            yield "=".join(pairs[0])


def is_signed(headers: Sequence[tuple[str, str]], fields: Set[str]) -> bool:
    """Whether the provider has verified a DKIM signature that covers these fields."""
    passes = [
        dict(pairs)
        for report in _providers_reports(headers)
        for pairs in _clauses(report)
        if pairs[0] == ("dkim", "pass")
    ]
    signatures = [
        dict(tag.partition("=")[::2] for tag in "".join(value.lower().split()).split(";"))
        for name, value in headers
        if name == "dkim-signature"
    ]

    def is_meant(result: dict[str, str], tags: dict[str, str]) -> bool:
        domain = result.get("header.d") or result.get("header.i", "").rpartition("@")[2]
        is_same = tags.get("b", "").startswith(result.get("header.b", "").strip('"'))
        return is_same and bool(tags.get("d")) and f".{domain}".endswith(f".{tags['d']}")

    # Where the result does not tell two signatures apart, both must cover the fields.
    meant = ([tags for tags in signatures if is_meant(result, tags)] for result in passes)
    return any(each and all(fields <= set(tags.get("h", "").split(":")) for tags in each) for each in meant)


def _providers_reports(headers: Sequence[tuple[str, str]]) -> Iterator[str]:
    """The unbroken top run from one domain. Microsoft's names no server, and stands alone."""
    provider = None
    for name, value in headers:
        if name == "authentication-results":
            server = value.partition(";")[0]
            domain = "".join(server.lower().split()[:1]).split(".")[-2:]
            if provider not in (None, domain):
                return
            yield value
            provider = domain
            if "=" in server:
                return
        elif provider and name in ("received", "dkim-signature", "from"):
            return


def _clauses(report: str) -> Iterator[list[tuple[str, str]]]:
    plain = _QUOTED_OR_COMMENT.sub(lambda match: match[1] or " ", report[:_LONGEST_REPORT].lower())
    return filter(None, map(_PAIR.findall, plain.split(";")))
