"""The digest's links, and the subjects that they write: "mailimmune ACTION WHAT TOKEN"."""

import hmac
import re
from dataclasses import dataclass
from enum import StrEnum
from hashlib import blake2b
from urllib.parse import quote

from mailimmune.mail.message import Envelope


class Action(StrEnum):
    KEEP = "keep"
    NEVER = "never"
    UNSUBSCRIBE = "unsubscribe"
    ACCEPT = "accept"
    TOPIC = "topic"
    UNDO = "undo"
    PAUSE = "pause"
    RESUME = "resume"


# A token is the start and the end of the digest's period, and a signature.
_SUBJECT = re.compile(
    rf"mailimmune ({'|'.join(Action)}) (.+) ([0-9a-f]{{9}})([0-9a-f]{{9}})([0-9a-f]{{20}})",
    re.IGNORECASE | re.ASCII,
)


@dataclass(frozen=True)
class Command:
    action: Action
    what: str
    since: int
    until: int

    def signature(self, secret: str) -> str:
        signed = f"{self.action} {plain(self.what)} {self.since} {self.until}"
        return hmac.new(secret.encode(), signed.encode(errors="replace"), "sha256").hexdigest()[:20]


@dataclass(frozen=True)
class Links:
    address: str
    secret: str
    since: float
    until: float

    def to(self, action: Action, what: str) -> str:
        command = Command(action, what, max(0, int(self.since)), int(self.until) + 1)
        token = f"{command.since:09x}{command.until:09x}{command.signature(self.secret)}"
        subject = f"mailimmune {action} {' '.join(what.split())} {token}"
        return f"mailto:{quote(self.address, safe='@')}?subject={quote(subject, safe='@', errors='replace')}"


def plain(text: str) -> str:
    """Mail clients fold and trim subjects."""
    return " ".join(text.casefold().split())


def handle_of(suggestion_key: str) -> str:
    return blake2b(suggestion_key.encode(), digest_size=4).hexdigest()


def command_in(envelope: Envelope, secret: str | None) -> Command | None:
    """Whoever is forwarded a digest can draw a reply with a command's subject, or pose as the user."""
    found = _SUBJECT.fullmatch(" ".join(envelope.subject.split()))
    if not (found and secret) or envelope.automatic or envelope.references or envelope.forged:
        return None
    command = Command(Action(found[1].lower()), found[2], int(found[3], 16), int(found[4], 16))
    return command if hmac.compare_digest(command.signature(secret), found[5].lower()) else None
