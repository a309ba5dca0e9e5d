"""What the receptors say about a message."""

from dataclasses import dataclass
from enum import StrEnum
from typing import NamedTuple


class Kind(StrEnum):
    PERSON = "person"
    CALENDAR = "calendar"
    SECURITY = "security"
    RECEIPT = "receipt"
    NOTIFICATION = "notification"
    LIST = "list"
    NEWSLETTER = "newsletter"
    PROMOTION = "promotion"
    SOCIAL = "social"


@dataclass(frozen=True, slots=True)
class Nature:
    kind: Kind
    bulk: bool  # its headers mark it as mass mail to subscribers, whatever its kind
    urgent: str = ""  # why, in words that follow "kept: "; empty when it is not


class Verdict(NamedTuple):
    """One receptor's answer."""

    kind: Kind
    urgent: str = ""
