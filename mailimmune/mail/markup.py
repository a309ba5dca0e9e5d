"""The words that an HTML part shows, its links, and its markup for machines."""

import re

from lxml import etree

_INLINE_TAGS = ("a", "b", "i", "u", "s", "em", "big", "font", "span", "small", "strong", "sub", "sup", "wbr")
_LINK = re.compile(r"://(?:[^\s/?#@<>\"']{0,100}+@)?([\w-][\w.-]{0,252})")
_ANCHOR = re.compile(r"<[aA]\s")
_JSON_TYPE = re.compile(r'"@type"\s{0,20}:\s{0,20}"(?:https?://schema\.org/)?(\w{1,40})"')
_MICRODATA_TYPE = re.compile(r"schema\.org/(\w{1,40})")
_PARSER = etree.HTMLParser(encoding="utf-8", remove_comments=True, remove_pis=True, huge_tree=True)


def visible_text(html: str) -> str:
    """Inline tags vanish, so that they split no word; any other tag parts words. An image is its alt text."""
    # Mail programs also show what follows </html>, or a comment that is never closed.
    commented, closing, rest = re.sub("(?i)</html>", "", html).rpartition("-->")
    page = etree.fromstring(f"<html>{commented}{closing}{rest.replace('<!--', '<!')}".encode(), _PARSER)
    etree.strip_elements(page, "script", "style", with_tail=False)
    etree.strip_tags(page, *_INLINE_TAGS)
    pieces = (
        (element.get("alt", "") if element.tag == "img" else element.text)
        if event == "start"
        else element.tail
        for event, element in etree.iterwalk(page, events=("start", "end"))
    )
    return " ".join(" ".join(filter(None, pieces)).split())


def link_hosts(source: str) -> list[str]:
    return [host.lower().rstrip(".") for host in _LINK.findall(source)]


def count_links(source: str, is_html: bool) -> int:
    return len((_ANCHOR if is_html else _LINK).findall(source))


def schema_types(html: str) -> list[str]:
    return _JSON_TYPE.findall(html) + _MICRODATA_TYPE.findall(html) if "schema.org" in html else []
