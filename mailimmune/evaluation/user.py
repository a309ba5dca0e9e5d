"""What a replay is given: recorded mail, and a simulated user."""

from dataclasses import dataclass
from random import Random
from typing import Protocol

from mailimmune.policy.lessons import INBOX, LATER

MAIL_A_DAY = 50  # how often the reader looks at suggestions


class Recorded(Protocol):
    @property
    def folder(self) -> str: ...

    @property
    def arrived(self) -> float | None: ...

    def read(self) -> bytes: ...


@dataclass(frozen=True, slots=True)
class Downloaded:
    folder: str
    arrived: float
    raw: bytes

    def read(self) -> bytes:
        return self.raw


@dataclass(frozen=True, slots=True)
class Reaction:
    reads: bool = False
    drags_to: str | None = None


@dataclass(frozen=True, slots=True)
class User:
    """By default, one who corrects every mistake and reads all wanted mail, at once."""

    delay: int = 0  # messages that arrive before they react
    corrects: float = 1.0  # the share of mistakes that get corrected
    reader: bool = False  # opens wanted mail, leaves the rest unread, accepts suggestions, moves nothing
    slips: float = 0.05  # how often the reader errs, each way
    seed: int = 0

    def reaction(self, folder: str, moved_to: str | None, chance: Random) -> Reaction:
        """To mail that belongs in `folder`, and was moved to `moved_to` or left in the inbox."""
        wanted = folder != LATER
        if self.reader:
            return Reaction(reads=not moved_to and wanted != (chance.random() < self.slips))
        if (moved_to or INBOX) == folder:
            return Reaction(reads=wanted)
        if chance.random() < self.corrects:
            return Reaction(reads=wanted, drags_to=folder)
        return Reaction(reads=wanted and not moved_to)
