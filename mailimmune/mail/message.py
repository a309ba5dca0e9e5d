"""A message as the later stages see it."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Envelope:
    """What a few stable headers say. Addresses are lower case; ids have no angle brackets."""

    fingerprint: str
    message_id: str = ""
    sender: str = ""
    sender_name: str = ""
    subject: str = ""
    list_id: str = ""
    recipients: tuple[str, ...] = ()
    references: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Mail:
    envelope: Envelope
    headers: tuple[tuple[str, str], ...] = ()  # lower-case name, decoded value
    text: str = ""
    link_hosts: tuple[str, ...] = ()
    content_types: tuple[str, ...] = ()  # of every part, attachments too


class LimitError(Exception):
    """The message is past a stated limit. The text says which, in a user's words."""
