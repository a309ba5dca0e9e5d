"""The rows of the database, as plain values. Times are seconds since the epoch."""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import Enum, StrEnum, auto
from hashlib import blake2b
from typing import Literal, NamedTuple

from mailimmune.immune.innate.kinds import Kind, Nature
from mailimmune.mail.message import Envelope
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX, Assessment, Lesson
from mailimmune.policy.streams import Group, stream_of

_LONGEST_TEXT = 250
RENUMBERED = -1


@dataclass(slots=True)
class Folder:
    """How far we have read a folder, and its status at the time."""

    name: str
    uidvalidity: int
    uidnext: int  # mail from here on is news
    indexed_from: int  # mail below this is history that is still to be indexed
    messages: int
    unseen: int
    modseq: int
    active_at: float = 0  # when the user last read or removed something here


@dataclass(slots=True)
class Placement:
    """One message in one folder."""

    folder: str
    uid: int
    message: int
    flags: Flags
    id: int = 0  # rises in the order that placements were found

    @property
    def live(self) -> bool:
        return Flags.DELETED not in self.flags


class State(Enum):
    NEW = auto()  # delivered to the inbox, and not yet decided on
    RESTING = auto()  # where it was found, kept, or put by the user
    MOVED = auto()  # where we put it
    PINNED = auto()  # it has come back to the inbox, so we never move it again


@dataclass(slots=True)
class Message:
    """One message, however many folders hold it. History starts as RESTING.

    | Transition           | When                                         | From          | To              |
    |----------------------|----------------------------------------------|---------------|-----------------|
    | `mark_placed`        | it turns up in the inbox                     | NEW, RESTING  | PINNED          |
    | `mark_delivered`     | and it is unknown and recent                 | PINNED        | NEW             |
    | `mark_decided`       | its verdict is recorded                      | NEW           | RESTING         |
    | `mark_moved_by_us`   | our move is confirmed                        | RESTING       | MOVED           |
    |                      | our move back to the inbox is confirmed      | MOVED         | PINNED          |
    | `mark_moved_by_user` | its home has changed, and not by us          | any           | RESTING, PINNED |

    Two kinds of work can be owed in any state. Each is marked along with a folder's cursor and cleared along
    with its lesson, so that a crash neither loses nor repeats it: `changed`, from `mark_changed` until
    `mark_followed`, and `sample_rank`.
    """

    fingerprint: str
    arrived: float
    home: str | None  # the folder that counts, of those that hold or last held it; None if unknown
    id: int = 0

    # What it is: at first by its headers, and by its text once that has been read. Streams are hashes.
    kind: Kind | None = None
    stream_group: Group | None = None
    stream: int | None = None
    family: int | None = None

    # Its state.
    unsorted: bool = False
    pinned: bool = False
    moved_at: float | None = None
    discounted: bool = False  # what became of it says nothing: we moved it, or its topic was forgotten

    # Work that is owed.
    changed: bool = False  # its placements or flags have, and may hold a lesson
    sample_rank: int | None = None  # its turn among the mail whose lessons are still to be taught

    # What the user did with it.
    placed_at: float | None = None  # when it was last seen to arrive in a folder
    read_at: float | None = None  # not set by "mark all read"
    engaged: bool = False  # answered or flagged, and we have taken note
    corrected_at: float | None = None
    lesson: Lesson | None = None

    # Its name: kept only for mail that was sorted or learned from, and only for a time.
    named_at: float | None = None
    message_id: str = ""
    sender: str = ""
    sender_name: str = ""
    subject: str = ""
    list_id: str = ""
    sender_key: int | None = None  # outlives `sender`, for `forget`

    @property
    def state(self) -> State:
        if self.unsorted:
            return State.NEW
        return State.MOVED if self.moved_at is not None else State.PINNED if self.pinned else State.RESTING

    @property
    def may_be_sorted(self) -> bool:
        return self.home == INBOX and not self.pinned

    @property
    def order(self) -> tuple[float, int]:
        return self.arrived, self.id

    @property
    def envelope(self) -> Envelope:
        """As much of it as rules and safeguards go by."""
        return Envelope("", sender=self.sender, list_id=self.list_id)

    @property
    def source(self) -> tuple[Literal["sender", "list"], str]:
        """Many write to a discussion list or a tracker, and none of them speaks for it."""
        is_list = self.list_id and (self.kind is Kind.LIST or self.family is None)
        return ("list", self.list_id) if is_list else ("sender", self.sender)

    def at_home(self, placements: Iterable[Placement]) -> Placement | None:
        return next((place for place in placements if place.live and place.folder == self.home), None)

    def mark_placed(self, now: float, *, in_inbox: bool) -> None:
        self.placed_at = now
        if in_inbox:
            self.pinned, self.unsorted = True, False

    def mark_delivered(self) -> None:
        self.pinned, self.unsorted = False, True

    def mark_decided(self) -> None:
        self.unsorted = False

    def mark_moved_by_us(self, home: str, now: float) -> None:
        self.home, self.changed, self.moved_at = home, True, None if home == INBOX else now
        self.discounted = True

    def mark_moved_by_user(self, home: str) -> None:
        self.home, self.moved_at, self.unsorted = home, None, False

    def mark_changed(self, read_at: float | None = None) -> None:
        self.changed, self.read_at = True, self.read_at or read_at

    def mark_snoozed(self) -> None:
        """Whatever becomes of it after that, such as lying unread, teaches nothing."""
        self.engaged = self.discounted = True

    def mark_unread(self) -> None:
        self.read_at = None

    def mark_came_from(self, source: str | None) -> None:
        """Its present folder will be read as a move from there, or as no move if that is None."""
        self.home, self.changed = source, True

    def mark_followed(self) -> None:
        self.changed = False

    def forget(self) -> None:
        """Nameless mail raises no weak lessons, so none comes back by itself."""
        self.named_at = self.sender_key = self.corrected_at = self.stream = self.family = None
        self.message_id = self.sender = self.sender_name = self.subject = self.list_id = ""

    def name(self, envelope: Envelope, now: float) -> None:
        self.named_at = self.named_at or now
        self.sender_key = key_of(envelope.sender)
        self.message_id = envelope.message_id[:_LONGEST_TEXT]
        self.sender = envelope.sender[:_LONGEST_TEXT]
        self.sender_name = envelope.sender_name[:_LONGEST_TEXT]
        self.subject = envelope.subject[:_LONGEST_TEXT]
        self.list_id = envelope.list_id[:_LONGEST_TEXT]

    def name_command(self, subject: str, about: str) -> None:
        """It is forgotten along with the sender that it is about."""
        self.subject, self.sender_key = subject[:_LONGEST_TEXT], key_of(about)

    def classify(self, envelope: Envelope, nature: Nature) -> None:
        stream, self.kind = stream_of(envelope, nature), nature.kind
        self.stream_group = stream.group if stream else None
        self.stream = key_of(stream.key) if stream else None
        self.family = key_of(stream.family) if stream and stream.family else None


class Handling(NamedTuple):
    """What the user did with a message."""

    kind: Kind | None
    home: str | None
    read: bool
    arrived: float
    by_text: bool = False  # its kind is from its text, and not from its headers alone


class Outcome(StrEnum):
    KEPT = "kept"
    WAITING = "waiting"  # to be filed once it is read
    PREVIEWED = "previewed"
    MOVING = "moving"
    MOVED = "moved"
    FAILED = "failed"
    UNDONE = "undone"
    CORRECTED = "corrected"  # the user has moved it since
    SNOOZED = "snoozed"
    NOTED = "noted"  # it carried an order of the user's


@dataclass(slots=True)
class Verdict:
    """What was decided about one message, why, and what came of it."""

    message: int
    time: float
    outcome: Outcome
    reason: str
    destination: str | None = None
    by_engine: bool = False
    assessment: Assessment | None = None
    origins: tuple[int, ...] = ()
    words: tuple[str, ...] = ()
    swept: bool = False  # or otherwise not a decision on new mail
    pressing: bool = False  # urgent, or from someone the user writes to


@dataclass(slots=True)
class Move:
    """An entry of the journal: a move that is intended, and not yet known to be over."""

    message: int
    source: str
    uid: int
    flags: Flags  # of the original, when it was last seen before the move
    destination: str
    planned_at: float
    mark: (
        int  # placements with a higher id were found after this was planned; RENUMBERED if that says nothing
    )
    first_uid: int  # the lowest UID that it can get in the destination
    removing: bool = False  # the \Deleted on the original, if any, is ours


@dataclass(slots=True)
class Tally:
    """One day's counts. They outlive the messages' details."""

    day: str
    seen: int = 0
    set_aside: int = 0
    filed: int = 0
    corrections: int = 0
    reversals: int = 0  # the corrections that undid one of our moves
    naive: int = 0
    memory: int = 0
    dragged_away: int = 0  # the corrections that took unwanted mail out of the inbox

    @property
    def moved(self) -> int:
        return self.set_aside + self.filed


class Progress(StrEnum):
    OWED = "owed"
    DONE = "done"
    BY_HAND = "by hand"  # no request was possible, or it failed


@dataclass(slots=True)
class Unsubscription:
    """The user's wish to leave a mailing."""

    stream: int
    message: int
    time: float
    progress: Progress
    link: str
    note: str  # why it is left to the user


@dataclass(slots=True)
class Question:
    """A recent message of the user's own."""

    message: int
    time: float
    asked: tuple[str, ...]  # nobody, if it holds no question
    told: bool = False  # a digest has said that it is unanswered


def key_of(text: str) -> int:
    """Addresses and Message-IDs that only need to be recognised are kept as hashes."""
    return int.from_bytes(blake2b(text.encode(errors="replace"), digest_size=8).digest(), signed=True)
