"""What became of a move that we intended, judged by where the message is now.

The same judgement ends every move, whether it has just been sent or a crash came in between.
"""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import Generic, Protocol, TypeVar

from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX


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
    discarding: Collection[str] = ()  # Trash and Junk
    marked_since: Sequence[C] = ()  # marked deleted


@dataclass(frozen=True)
class Finding(Generic[C]):
    fate: Fate
    surplus: tuple[C, C] | None = None  # what to remove, and the twin that must first prove to be the same


def judge(trace: Trace[C]) -> Finding[C]:
    original, since = trace.original, trace.found_since
    copy = next((found for found in since if found.folder == trace.destination), None)
    live_original = original if original and Flags.DELETED not in original.flags else None

    # We were cut off between marking a surplus copy and expunging it.
    kept_by_user = live_original or next((found for found in since if found.folder != INBOX), None)
    if trace.removal_begun and trace.marked_since and kept_by_user:
        return Finding(Fate.OVERTAKEN, (trace.marked_since[0], kept_by_user))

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
    kept = [found for found in since if found.folder not in trace.discarding]
    if trace.by_copy and not original and len(kept) > 1:
        # The user has handled both. A second copy is still our doing.
        surplus, *_, twin = sorted(kept, key=lambda found: (found.folder == INBOX, found.flags))
        return Finding(Fate.OVERTAKEN, (surplus, twin))
    return Finding(
        Fate.MOVED, (original, since[0]) if original and since and (live_original or our_marks) else None
    )


def judge_renumbered(source: str, destination: str, flags_before: Flags, copies: Sequence[C]) -> Finding[C]:
    """Without UIDs to go by, any second live copy at either end is ours: the plan was made with none."""
    ends = [copy for copy in copies if copy.folder in (source, destination)]
    if len(ends) < 2:
        return Finding(Fate.MOVED if ends and ends[0].folder == destination else Fate.OVERTAKEN)
    surplus, *_, twin = sorted(
        ends, key=lambda copy: (copy.flags != flags_before, copy.folder == destination)
    )
    return Finding(Fate.MOVED if twin.folder == destination else Fate.OVERTAKEN, (surplus, twin))
