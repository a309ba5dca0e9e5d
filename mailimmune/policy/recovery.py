"""What became of a move that we intended, judged by where the message is now.

The same judgement ends every move, whether it has just been sent or a crash came in between.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from mailimmune.policy.flags import Flags


class Copy(Protocol):
    folder: str
    flags: Flags


C = TypeVar("C", bound=Copy)


class Fate(Enum):
    NOT_BEGUN = auto()
    IN_TRANSIT = auto()  # seen at neither end
    MOVED = auto()
    OVERTAKEN = auto()  # the user got there first


@dataclass(frozen=True)
class Trace(Generic[C]):
    destination: str
    flags_before: Flags
    original: C | None
    found_since: Sequence[C]  # not marked deleted; the earliest first
    passed_through: bool  # the destination gave out a UID that no live message there has
    by_copy: bool
    removal_begun: bool


@dataclass(frozen=True)
class Finding(Generic[C]):
    fate: Fate
    surplus: tuple[C, C] | None = None  # what to remove, and the twin that must first prove to be the same


def judge(trace: Trace[C]) -> Finding[C]:
    original, since = trace.original, trace.found_since
    copy = next((found for found in since if found.folder == trace.destination), None)
    live_original = original if original and Flags.DELETED not in original.flags else None

    if not copy and not (trace.passed_through and (since or not original)):
        if since or trace.passed_through or (original and not live_original):
            return Finding(Fate.OVERTAKEN)
        return Finding(Fate.NOT_BEGUN if original else Fate.IN_TRANSIT)

    our_marks = Flags.DELETED if trace.removal_begun else Flags.NONE
    if (
        original
        and since
        and original.flags & ~our_marks == trace.flags_before
        and (live_original or len(since) == 1)
    ):
        return Finding(Fate.MOVED, (original, since[0]))

    # The user has read or moved the original since we copied it. Theirs is the one that counts.
    theirs = live_original or next((found for found in reversed(since) if found is not copy), None)
    if trace.by_copy and copy and theirs and copy.flags == trace.flags_before:
        return Finding(Fate.OVERTAKEN, (copy, theirs))
    return Finding(
        Fate.MOVED, (original, since[0]) if original and since and (live_original or our_marks) else None
    )
