"""A message as the later stages see it."""

from dataclasses import dataclass, field
from typing import Any


@dataclass(frozen=True, slots=True)
class Envelope:
    """What a few stable headers say. Addresses are canonical; ids have no angle brackets."""

    fingerprint: str
    message_id: str = ""
    sender: str = ""
    sender_name: str = ""
    subject: str = ""
    list_id: str = ""
    recipients: tuple[str, ...] = ()
    references: tuple[str, ...] = ()
    forged: bool = False  # a receiving server says that it failed authentication for its From domain
    automatic: bool = False  # it says that no person wrote it: an out-of-office reply, a bounce, a report


@dataclass(frozen=True, slots=True)
class Mail:
    envelope: Envelope
    headers: tuple[tuple[str, str], ...] = ()  # lower-case name, decoded value
    text: str = ""
    link_hosts: tuple[str, ...] = ()
    content_types: tuple[str, ...] = ()  # of every part, attachments too
    links: int = 0  # in the part that has most
    schema_types: frozenset[str] = frozenset()  # that its schema.org markup names: "Order"
    calendar_method: str = ""  # RFC 5546, 1.4: "REQUEST"
    # What later stages have worked out, so that none does so twice. It travels along to another process.
    memo: dict[str, Any] = field(default_factory=dict, init=False, compare=False, repr=False)


class LimitError(Exception):
    """The message is past a stated limit. The text says which, in a user's words."""
