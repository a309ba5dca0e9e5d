"""What the user's handling of one message teaches."""

from dataclasses import dataclass
from enum import StrEnum

from mailimmune.immune.engine import INBOX as INBOX
from mailimmune.immune.engine import LATER as LATER


class Evidence(StrEnum):
    REVERSAL = "reversal"  # the user undid one of our moves
    DRAG = "drag"  # the user moved it there
    EXPLICIT = "explicit"  # answered, flagged, or confirmed outright
    HISTORY = "history"  # it was there before the first start
    KEPT = "kept"  # read, and kept or archived
    OPENED = "opened"  # read, then deleted: says only that the user does not ignore such mail
    DELIVERED = "delivered"  # a server rule put it there
    UNCHALLENGED = "unchallenged"  # left where we put it while the user was active there
    IGNORED = "ignored"  # deleted unread, or left unread while newer mail was read


@dataclass(frozen=True, slots=True)
class Lesson:
    evidence: Evidence
    wanted: bool | None  # None says nothing about interest
    topic: str | None = None  # INBOX means "no topic"; None says nothing about topics
    weight: float = 1.0  # below 1 for one of hundreds moved at once
