"""What the user's handling of a stream says about its next message."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from math import log

from mailimmune.immune.innate.kinds import Kind
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Lesson
from mailimmune.policy.streams import GROUPS, Group

UNWANTED_KINDS = (Kind.PROMOTION, Kind.SOCIAL)
JUDGED = 20  # a stream's newest messages
DRAGS = 3  # its newest drags

_FADING = 0.9  # the weight of a message, against the next newer one
_CLEAR = 2.0  # evidence beyond this, either way, is no accident
_FOUND_IN_LATER = 2.0  # the evidence of a message that the user or a server rule had put there
_LEAST_FILED = 2
_LEAST_USUAL, _USUAL_SHARE = 2, 0.6

# Until a mailbox shows its own habits, these count as that many messages.
_USUAL_UNWANTED = (0.75, 3.5, 0.75)  # read, left unread, deleted unread
_USUAL_WANTED = (4.5, 0.4, 0.1)
_DILIGENCE = 0.75  # wanted mass mail is read this much of how often personal mail is

# A kind's default gives way for someone who wants most of it.
_LEAST_RESCUED_STREAMS = 5
_LEAST_COUNTED = 20
_MOSTLY_READ, _PREFERENCE = 0.6, 0.3


class Fate(Enum):
    READ = auto()
    LEFT_UNREAD = auto()
    DELETED_UNREAD = auto()
    FOUND_IN_LATER = auto()


_READING = (Fate.READ, Fate.LEFT_UNREAD, Fate.DELETED_UNREAD)


def fate_of(role: Role, *, read: bool, passed_over: bool) -> Fate | None:
    """For mail that we never moved. None while the user may still get to it, or never saw it."""
    match role:
        case Role.LATER:
            return Fate.FOUND_IN_LATER
        case Role.JUNK | Role.SENT | Role.IGNORED | Role.SNOOZE:
            return None
        case Role.TOPIC:
            return Fate.READ  # filing shows as much interest as reading does
    if read:
        return Fate.READ
    if role is Role.TRASH:
        return Fate.DELETED_UNREAD
    return Fate.LEFT_UNREAD if passed_over and role is not Role.OTHER else None


@dataclass(frozen=True, slots=True)
class Drag:
    """A move by hand, with the lesson and the folder that its message has now."""

    time: float
    lesson: Lesson
    folder: str | None
    kind: Kind | None


@dataclass(frozen=True, slots=True)
class Standing:
    settled: str | None = None  # the folder that a drag gave the stream; INBOX keeps it out of Later
    settled_at: float = 0
    never_filed: bool = False  # it was taken out of a topic
    many_topics: bool = False  # the user keeps its mail in several
    usual_topic: str | None = None  # where the user keeps all of its mail of this kind
    evidence: float = 0  # log likelihood ratio that it is unwanted, from what became of its mail
    read: int = 0
    judged: int = 0
    found_in_later: int = 0
    kind_is_wanted: bool = False
    usual_kind: Kind | None = None  # that of most of its mass mail
    sends_receipts: bool = False  # under the same name

    @property
    def is_read(self) -> bool:
        return self.evidence < -_CLEAR


class Habits:
    """How much reading says differs by person: some leave junk unread, and some archive all as read."""

    def __init__(
        self, fates: Mapping[tuple[Kind, Fate], int], rescued: Mapping[Kind, tuple[int, int]]
    ) -> None:
        """`rescued` has, by kind, the streams that the user took back and all that were moved."""

        def counts(*kinds: Kind) -> list[int]:
            return [sum(fates.get((kind, fate), 0) for kind in kinds) for fate in _READING]

        unwanted = _shares(counts(*UNWANTED_KINDS), _USUAL_UNWANTED)
        # Some never open a receipt, and the first share is that of mail that is read.
        wanted = max(_shares(counts(Kind.PERSON, *more), _USUAL_WANTED) for more in ((), (Kind.RECEIPT,)))
        read = max(wanted[0] * _DILIGENCE, unwanted[0])
        # Wanted mass mail that goes unread is treated as other mass mail is.
        unread = log((1 - unwanted[0]) / (1 - read))
        self._evidence = {
            Fate.READ: log(unwanted[0] / read),
            Fate.LEFT_UNREAD: unread,
            Fate.DELETED_UNREAD: unread and max(unread, min(log(unwanted[2] / wanted[2]), 2 * unread)),
            Fate.FOUND_IN_LATER: _FOUND_IN_LATER,
        }
        mass = [kind for kind, group in GROUPS.items() if group is Group.MASS]
        self.wanted_kinds = {
            kind
            for kind in UNWANTED_KINDS
            if _is_mostly_rescued(*rescued.get(kind, (0, 0)))
            or _is_preferred(counts(kind), counts(*(other for other in mass if other is not kind)))
        }

    def evidence(self, fates: Sequence[Fate], kind: Kind) -> float:
        """The newest first. People read personal and transactional mail in a notification, unopened."""
        shrugs = GROUPS[kind] in (Group.PERSONAL, Group.TRANSACTIONAL)
        weights = self._evidence
        if Fate.FOUND_IN_LATER in fates:  # whoever put some of it there chose to keep the rest
            weights = weights | {Fate.READ: min(weights[Fate.READ], -_FOUND_IN_LATER)}
        return sum(
            weights[fate] * _FADING**age
            for age, fate in enumerate(fates)
            if not shrugs or fate in (Fate.READ, Fate.FOUND_IN_LATER)
        )


def _shares(counts: Sequence[int], usual: Sequence[float]) -> list[float]:
    return [(count + prior) / (sum(counts) + sum(usual)) for count, prior in zip(counts, usual, strict=True)]


def _is_mostly_rescued(rescued: int, moved: int) -> bool:
    return rescued >= _LEAST_RESCUED_STREAMS and rescued > moved / 2


def _is_preferred(own: Sequence[int], others: Sequence[int]) -> bool:
    if min(sum(own), sum(others)) < _LEAST_COUNTED:
        return False
    return own[0] / sum(own) >= max(_MOSTLY_READ, others[0] / sum(others) + _PREFERENCE)


def settling_drag(drags: Sequence[Drag], kind: Kind, layout: Layout) -> tuple[Drag, str] | None:
    """The newest of a stream's drags settles it, with the folder that it is settled in."""
    if not drags:
        return None
    newest, topic = drags[0], drags[0].lesson.topic
    if newest.lesson.wanted:
        # One person writes on many topics, and a shop's codes do not belong with its receipts.
        agreed = all(drag.lesson.topic in (topic, None) for drag in drags)
        return newest, topic if topic and agreed and newest.kind in (kind, None) else INBOX
    # Many write to a list, so a junked post, or one among wanted ones, says nothing about the rest.
    is_junk = layout.role(newest.folder) is Role.JUNK
    if kind is Kind.LIST and (is_junk or any(drag.lesson.wanted for drag in drags)):
        return None
    if newest.kind in (Kind.SECURITY, Kind.CALENDAR):
        return None  # the user was done with it
    return newest, newest.folder if newest.folder and layout.role(
        newest.folder
    ) is Role.LATER else layout.later


def usual_kind(kinds: Sequence[Kind | None]) -> Kind | None:
    """A shop's soft offer reads like a newsletter, and a newsletter's special issue like an offer."""
    kind, count = Counter(kinds).most_common(1)[0]
    return kind if count >= _LEAST_USUAL and count > len(kinds) * _USUAL_SHARE else None


def usual_topic(homes: Sequence[str | None], layout: Layout) -> str | None:
    """`homes` are those of the stream's handled mail of one kind."""
    kept = Counter(home for home in homes if layout.role(home) is not Role.TRASH)
    topic = next(iter(kept), None)
    return (
        topic if len(kept) == 1 and kept[topic] >= _LEAST_FILED and layout.role(topic) is Role.TOPIC else None
    )
