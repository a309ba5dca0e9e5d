"""What goes into the model and what comes out, as plain values."""

from dataclasses import dataclass
from enum import StrEnum

from mailimmune.immune.engine import INBOX as INBOX
from mailimmune.immune.engine import LATER as LATER


def escaped(topic: str) -> str:
    """To the engines, LATER is where mail is set aside. A topic of that name ends in "/", as no folder does."""
    return f"{topic}/" if topic == LATER else topic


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


@dataclass(frozen=True, slots=True)
class Assessment:
    later_score: float = 0.0  # rises with the belief that it belongs in Later; above 0 is that guess
    set_aside: bool = False  # sure enough, after calibration
    topic: str | None = None  # the best guess; INBOX is "no topic"
    topic_score: float = 0.0
    file: bool = False  # sure enough; never for INBOX
    precedent: str | None = None  # where the user last moved such mail by hand
    suggestion: str = ""  # describes the accepted suggestion that set it aside, if one did
    taught_score: float = 0.0  # `later_score` from the user's moves alone
    habit_score: float = 0.0  # `later_score` from unread mail too, accepted or not
    unheeded: bool = False  # from a stranger, and much like mail that the user leaves unread
    favoured: bool = False  # of a kind that goes, but like mail of that kind that the user wants
    kind: str = ""
    urgent: str = ""


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A kind of mail that the user habitually leaves unread."""

    key: str
    description: str
    count: int
    examples: tuple[int, ...]  # origins, the newest first
