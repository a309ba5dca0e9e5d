"""The message flags that say something about the user."""

from enum import IntFlag


class Flags(IntFlag):
    NONE = 0
    SEEN = 1
    ANSWERED = 2
    FLAGGED = 4
    DELETED = 8  # counts as gone: some clients expunge only much later


def is_engaged(flags: Flags) -> bool:
    return Flags.ANSWERED in flags or Flags.FLAGGED in flags
