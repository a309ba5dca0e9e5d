"""Where unknown mail came from, judged by the UIDs that folders gave out while we were not looking."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import accumulate

from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX

_SOURCES = (Role.JUNK, Role.TRASH, Role.LATER, Role.SNOOZE, Role.TOPIC, Role.ARCHIVE, Role.OTHER)


@dataclass(frozen=True)
class Gap:
    """What two scans show of the time between them."""

    passed_through: Mapping[str, int]  # by folder: messages that came and went
    inbox_arrivals: Sequence[float]  # of the unknown mail there, in the order of its UIDs
    unknown_in_trash: int = 0
    known_purged: int = 0
    known_returned: int = 0  # to the folder that it left
    known_moved: int = 0


@dataclass(frozen=True)
class Restored:
    positions: Sequence[int] = ()  # among `inbox_arrivals`: the user may have put these there
    source: str | None = None  # where they were, if that is certain


def restored_mail(gap: Gap, layout: Layout) -> Restored:
    """New mail that landed in Junk, and was moved to the inbox at once, looks like any new mail."""
    passed = {
        name: count for name, count in gap.passed_through.items() if count and layout.role(name) in _SOURCES
    }
    through_trash = sum(count for name, count in passed.items() if layout.role(name) is Role.TRASH)
    binned_elsewhere = max(0, gap.unknown_in_trash - gap.passed_through.get(INBOX, 0))
    missing = (
        sum(passed.values()) - min(through_trash, gap.known_purged) - gap.known_returned - binned_elsewhere
    )
    if missing <= 0:
        return Restored()
    # A move keeps the time of arrival, so moved mail is often older than that before it.
    arrivals = gap.inbox_arrivals
    late = [n for n, newest in enumerate(accumulate(arrivals, max)) if arrivals[n] < newest]
    positions = late if len(late) >= missing else range(len(arrivals))
    is_certain = len(positions) == missing and len(passed) == 1 and not gap.known_moved
    return Restored(positions, next(iter(passed)) if is_certain else None)
