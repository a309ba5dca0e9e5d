"""Which mail belongs together. A stream is a list or a sender; a shop's offers and its receipts are two."""

import re
from enum import StrEnum
from typing import NamedTuple

from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.mail.message import Envelope


class Group(StrEnum):
    MASS = "mass"
    NOTICES = "notices"
    TRANSACTIONAL = "transactional"
    PERSONAL = "personal"


GROUPS = {
    **dict.fromkeys((Kind.PROMOTION, Kind.SOCIAL, Kind.NEWSLETTER, Kind.LIST), Group.MASS),
    Kind.NOTIFICATION: Group.NOTICES,
    **dict.fromkeys((Kind.RECEIPT, Kind.SECURITY, Kind.CALENDAR), Group.TRANSACTIONAL),
    Kind.PERSON: Group.PERSONAL,
}

# Letters mixed with digits are made up for one mailing. Digits alone may be a shop's number on a platform.
_TOKEN = re.compile(r"(?<![a-z\d])(?=[a-z]*\d)(?=\d*[a-z])[a-z\d]{6,}")
_DIGITS = re.compile(r"\d+")


class Stream(NamedTuple):
    group: Group
    key: str
    family: str  # all mail under one name from one domain; empty where that says nothing


def stream_of(envelope: Envelope, nature: Nature) -> Stream | None:
    """None for mail that cannot speak for the sender that it names."""
    if not envelope.list_id and (envelope.forged or not envelope.sender):
        return None
    group = Group.MASS if nature.kind is Kind.NOTIFICATION and nature.bulk else GROUPS[nature.kind]
    if group is Group.PERSONAL:
        return None if envelope.forged else Stream(group, f"{group} {envelope.sender}", "")
    local, _, domain = envelope.sender.rpartition("@")
    address = _TOKEN.sub("*", local) + "@" + domain
    key = f"{group} {envelope.list_id or address}"
    # On a discussion list or a tracker, the name is that of whoever wrote.
    if envelope.forged or (envelope.list_id and nature.kind in (Kind.LIST, Kind.NOTIFICATION)):
        return Stream(group, key, "")
    if name := envelope.sender_name.casefold():
        return Stream(group, key, f"{name} {'.'.join(domain.split('.')[-2:])}")
    return Stream(group, key, _DIGITS.sub("", envelope.sender))
