"""What the user's handling of mail means."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

from mailimmune.durations import DAY
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence, Lesson

NOWHERE = ""  # the home of mail before its delivery
BY_HAND = (Evidence.DRAG, Evidence.REVERSAL)
IGNORED = Lesson(Evidence.IGNORED, wanted=False)
ENGAGED = Lesson(Evidence.EXPLICIT, wanted=True)
KEPT_IN_INBOX = Lesson(Evidence.KEPT, wanted=True, topic=INBOX)
_OPENED = Lesson(Evidence.OPENED, wanted=None)
_ARCHIVES = (Role.ARCHIVE, Role.ALL, Role.OTHER)

# Unread mail is ignored once much newer mail has been read, or a little of it and days have passed.
MANY_READ_SINCE = 50
_FEW_READ_SINCE = 3
_IGNORED_AFTER = 3 * DAY
_PASSED_AFTER = DAY  # enough for a stream's standing, where a message that is read after all drops out
_KEPT_AFTER = DAY  # time to file or delete a message after reading it

# Which of a message's folders counts. A topic label says more than the inbox label, which beats Later.
_PRECEDENCE = (
    Role.TOPIC,
    Role.INBOX,
    Role.SNOOZE,
    Role.LATER,
    Role.OTHER,
    Role.JUNK,
    Role.TRASH,
    Role.ARCHIVE,
    Role.ALL,
)


def choose_home(previous: str | None, folders: Sequence[str], layout: Layout, labels: bool) -> str | None:
    """`folders` hold the message now; the one it reached last comes first."""
    ranked = [folder for folder in folders if layout.role(folder) in _PRECEDENCE]
    real = [folder for folder in ranked if layout.role(folder) is not Role.ALL]
    if real and not labels:
        # A folder that we know nothing about may be a virtual one, or an alias, and so show any other's mail.
        real = [folder for folder in real if layout.role(folder) is not Role.OTHER] or real
        # A copy is not a move until the original has gone.
        return previous if previous in real else real[0]
    if real and real[0] in layout.piles and INBOX not in real:
        return real[0]  # a drag out of the inbox leaves the topic's label on
    return min(ranked, key=lambda folder: _PRECEDENCE.index(layout.role(folder)), default=None)


def lesson_of_place(folder: str, layout: Layout, evidence: Evidence) -> Lesson | None:
    match layout.role(folder):
        case Role.LATER:
            return Lesson(evidence, wanted=False)
        case Role.TOPIC:
            return Lesson(evidence, wanted=True, topic=folder)
    return None


def lesson_of_move(
    source: str, destination: str, layout: Layout, *, unread: bool, read: bool, was_our_move: bool
) -> Lesson | None:
    """After "mark all read", a message is neither unread nor read."""
    if source == NOWHERE:
        return lesson_of_place(destination, layout, Evidence.DELIVERED)
    by_hand = Evidence.REVERSAL if was_our_move else Evidence.DRAG
    match layout.role(source), layout.role(destination):
        case Role.LATER, Role.LATER:
            return Lesson(Evidence.DRAG, wanted=False)  # our move was right, and this refines it
        case _, Role.LATER | Role.TOPIC:
            return lesson_of_place(destination, layout, by_hand)
        case (Role.LATER | Role.JUNK | Role.TRASH, Role.INBOX) | (Role.LATER, Role.OTHER):
            return Lesson(by_hand, wanted=True)
        case Role.TOPIC, Role.INBOX:
            return Lesson(by_hand, wanted=True, topic=INBOX)
        case Role.INBOX, Role.JUNK:
            return Lesson(by_hand, wanted=False)
        case Role.LATER, Role.TRASH | Role.JUNK:
            return Lesson(Evidence.UNCHALLENGED, wanted=False)
        case Role.INBOX, Role.TRASH if unread or read:
            return IGNORED if unread else _OPENED
        case Role.INBOX, role if read and role in _ARCHIVES:
            return Lesson(Evidence.KEPT, wanted=True)
    return None


def lesson_of_history(folder: str, layout: Layout, *, unread: bool, ignored: bool) -> Lesson | None:
    """What mail that was there before the first start teaches."""
    role = layout.role(folder)
    if role is Role.TRASH:
        return IGNORED if unread else _OPENED
    if role is Role.INBOX or role in _ARCHIVES:
        topic = INBOX if role is Role.INBOX else None
        return IGNORED if ignored else Lesson(Evidence.HISTORY, wanted=True, topic=topic)
    return lesson_of_place(folder, layout, Evidence.HISTORY)


@dataclass(frozen=True)
class ReadingPace:
    """How far the user has got with their mail. A message's `order` is its arrival time and its id."""

    latest_read: Sequence[tuple[float, int]]  # the newest first
    now: float
    mail_time: float  # now, by the server's clock

    def ignores(self, order: tuple[float, int], seen_at: float | None = None) -> bool:
        """`seen_at` is when we saw it arrive, if we did."""
        is_old = max(self.mail_time - order[0], self.now - (seen_at or self.now)) >= _IGNORED_AFTER
        return self._has_read(_FEW_READ_SINCE if is_old else MANY_READ_SINCE, order)

    @property
    def passed_until(self) -> float:
        """The user has had a chance to read the mail that had arrived by then."""
        if len(self.latest_read) < _FEW_READ_SINCE:
            return float("-inf")
        return min(self.latest_read[_FEW_READ_SINCE - 1][0], self.latest_read[0][0] - _PASSED_AFTER)

    def has_passed(self, arrived: float) -> bool:
        return arrived <= self.passed_until

    def keeps(self, order: tuple[float, int], read_at: float) -> bool:
        """It settles no later than ignoring does, or a busy day would show only the mail that was ignored."""
        return self._has_read(MANY_READ_SINCE, order) or self.now - read_at >= _KEPT_AFTER

    def _has_read(self, count: int, newer_than: tuple[float, int]) -> bool:
        return len(self.latest_read) >= count and self.latest_read[count - 1] > newer_than


def revised(old: Lesson | None, new: Lesson) -> Lesson | None:
    """The message's lesson from now on, or None where the old one stands."""
    if old is None:
        return new
    if new.evidence in BY_HAND:
        # Filing a rescued message does not make the rescue any less of one.
        keeps_rescue = old.evidence is Evidence.REVERSAL and old.wanted == new.wanted
        return replace(new, evidence=Evidence.REVERSAL) if keeps_rescue else new
    if new.evidence is Evidence.EXPLICIT:
        if old.wanted and old.evidence in (*BY_HAND, Evidence.EXPLICIT):
            return None
        return replace(new, topic=old.topic)
    if new.evidence is Evidence.IGNORED:
        return new if (old.evidence, old.topic) == (Evidence.HISTORY, INBOX) else None
    undecided = old.evidence is Evidence.HISTORY and old.wanted is None
    return new if undecided or old.evidence is Evidence.IGNORED else None
