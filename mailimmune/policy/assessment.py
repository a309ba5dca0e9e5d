"""What the model says about mail, as plain values."""

from dataclasses import dataclass


@dataclass(frozen=True, slots=True)
class Assessment:
    later_score: float = 0.0  # rises with the belief that it belongs in Later; above 0 is that guess
    set_aside: bool = False  # sure enough, after calibration
    topic: str | None = None  # the best guess; INBOX is "no topic"
    topic_score: float = 0.0
    file: bool = False  # sure enough; never for INBOX
    precedent: str | None = None  # where the user last moved such mail by hand
    kind: str = ""  # describes the accepted kind of mail that set it aside, if one did
    taught_score: float = 0.0  # `later_score` from the user's moves alone
    habit_score: float = 0.0  # `later_score` from unread mail too, accepted or not


@dataclass(frozen=True, slots=True)
class Suggestion:
    """A kind of mail that the user habitually leaves unread."""

    key: str
    description: str
    count: int
    examples: tuple[int, ...]  # origins, the newest first
