"""Simulated users: what each one's handling of a message teaches, and when."""

from dataclasses import dataclass
from random import Random

from mailimmune.policy.lessons import INBOX, LATER, Evidence, Lesson


@dataclass(frozen=True, slots=True)
class User:
    """By default, one who confirms or corrects every message at once."""

    delay: int = 0  # messages that arrive before a lesson is given
    corrects: float = 1.0  # the share of mistakes that get corrected
    reader: bool = False  # opens wanted mail, leaves the rest unread, accepts suggestions, moves nothing
    slips: float = 0.05  # how often the reader errs, each way
    seed: int = 0

    def lesson(self, folder: str, moved_to: str | None, chance: Random) -> Lesson | None:
        """What follows when mail that belongs in `folder` was moved to `moved_to`, or left in the inbox."""
        wanted = folder != LATER
        if self.reader:
            if moved_to:
                return None
            opened = wanted != (chance.random() < self.slips)
            return Lesson(Evidence.KEPT if opened else Evidence.IGNORED, opened)
        if (moved_to or INBOX) == folder:
            evidence = Evidence.EXPLICIT
        elif chance.random() < self.corrects:
            evidence = Evidence.REVERSAL if moved_to else Evidence.DRAG
        else:
            return None
        return Lesson(evidence, wanted, folder if wanted else None)
