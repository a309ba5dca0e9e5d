"""Lifelike mail from a seed. Every address and link is in a reserved example domain."""

import binascii
import random
import tomllib
from dataclasses import dataclass
from datetime import UTC, datetime
from email.header import Header
from email.utils import format_datetime, formataddr
from functools import cache
from html import escape
from importlib.resources import files
from typing import Any

KINDS = ("personal", "work", "receipts", "travel", "newsletters", "promotions", "notifications")
OWNER = "alex@example.org"

_REPLY_SHARE = 0.3  # of the mail that people write


@dataclass(frozen=True)
class _Sender:
    address: str
    name: str
    subjects: list[str]
    sentences: list[str]
    closings: list[str]
    html_share: float
    is_bulk: bool

    @property
    def is_person(self) -> bool:
        return not self.html_share

    @property
    def domain(self) -> str:
        return self.address.partition("@")[2]


@cache
def _phrases() -> dict[str, Any]:
    return tomllib.loads((files("mailimmune.demo") / "templates/letters.toml").read_text("utf-8"))


@cache
def _senders(kind: str) -> dict[str, _Sender]:
    shared = _phrases()[kind]
    return {
        own["address"]: _Sender(
            own["address"],
            own["name"],
            shared["subjects"] + own.get("subjects", []) * 3,
            shared["sentences"] + own.get("sentences", []),
            shared["closings"],
            shared.get("html_share", 0),
            shared.get("bulk", False),
        )
        for own in shared["senders"]
    }


def senders(kind: str) -> list[str]:
    """The addresses that write this kind of mail."""
    return list(_senders(kind))


class _Slots(dict[str, str]):
    """Fills a slot on first use, so that a letter's subject and body agree."""

    def __init__(self, chance: random.Random) -> None:
        super().__init__(
            number=str(chance.randrange(10_000, 100_000)), amount=f"€{chance.uniform(5, 250):.2f}"
        )
        self._chance = chance

    def __missing__(self, slot: str) -> str:
        self[slot] = self._chance.choice(_phrases()["slots"][slot])
        return self[slot]


class Letters:
    """Equal seeds and equal calls give equal mail, each message with its own Message-ID."""

    def __init__(self, seed: int = 0) -> None:
        self._chance = random.Random(seed)

    def write(self, kind: str, when: datetime | None = None, sender: str | None = None) -> bytes:
        """One message of one of KINDS, with CRLF line ends; `sender` is one of `senders(kind)`."""
        author = _senders(kind)[sender or self._chance.choice(senders(kind))]
        slots = _Slots(self._chance)
        subject = self._chance.choice(author.subjects).format_map(slots)
        chosen = self._chance.sample(author.sentences, self._chance.randint(3, 6))
        paragraphs = [sentence.format_map(slots) for sentence in chosen] + [
            self._chance.choice(author.closings)
        ]
        headers = self._headers(author, subject[0].upper() + subject[1:], when or datetime.now(UTC))
        return (headers + self._body(author, paragraphs)).replace("\n", "\r\n").encode()

    def _identifier(self, domain: str) -> str:
        return f"<{self._chance.getrandbits(80):020x}@{domain}>"

    def _headers(self, author: _Sender, subject: str, when: datetime) -> str:
        date = format_datetime(when)
        lines = [
            f"Received: from mail.{author.domain} by mx.example.org with ESMTPS; {date}",
            f"Message-ID: {self._identifier(author.domain)}",
            f"Date: {date}",
            f"From: {formataddr((author.name, author.address))}",
            f"To: {OWNER}",
            "MIME-Version: 1.0",
        ]
        if author.is_person and self._chance.random() < _REPLY_SHARE:
            subject = f"Re: {subject}"
            lines.append(f"In-Reply-To: {self._identifier('example.org')}")
        if author.is_bulk:
            lines.append(f"List-Id: <{author.address.replace('@', '.')}>")
            lines.append(f"List-Unsubscribe: <https://{author.domain}/unsubscribe>")
        lines.append(f"Subject: {subject if subject.isascii() else Header(subject, 'utf-8').encode()}")
        return "\n".join(lines) + "\n"

    def _body(self, author: _Sender, paragraphs: list[str]) -> str:
        if author.is_person:
            return _part("plain", "\n\n".join(["Hi Alex,", *paragraphs]) + f"\n{author.name.split()[0]}")
        link = f"https://www.{author.domain}/{self._chance.getrandbits(32):x}"
        plain = _part("plain", "\n\n".join([*paragraphs, link]))
        if self._chance.random() >= author.html_share:
            return plain
        rows = "\n".join(f'<tr><td style="padding:8px">{escape(text)}</td></tr>' for text in paragraphs)
        html = _part(
            "html",
            "<html><head><style>body { font-family: sans-serif; color: #222 }</style></head><body>\n"
            f"<h1>{escape(author.name)}</h1>\n<table>{rows}</table>\n"
            f'<a href="{link}">View online</a></body></html>',
        )
        if self._chance.random() < 0.5:
            return html
        return f'Content-Type: multipart/alternative; boundary="=_b"\n\n--=_b\n{plain}--=_b\n{html}--=_b--\n'


def _part(subtype: str, text: str) -> str:
    return (
        f"Content-Type: text/{subtype}; charset=utf-8\nContent-Transfer-Encoding: quoted-printable\n\n"
        f"{binascii.b2a_qp(text.encode()).decode()}\n"
    )
