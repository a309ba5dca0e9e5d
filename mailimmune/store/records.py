"""The rows of the database, as plain values. Times are seconds since the epoch."""

from dataclasses import dataclass
from enum import StrEnum

from mailimmune.mail.message import Envelope
from mailimmune.policy.assessment import Assessment
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import Lesson
from mailimmune.store.keys import key_of

_LONGEST_TEXT = 250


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
class Message:
    fingerprint: str
    arrived: float
    home: str | None  # the folder that counts, of those that hold or last held it; None if unknown
    id: int = 0
    # Work that is owed. It is marked along with the folder cursor, and cleared along with its result.
    unsorted: bool = False
    unsettled: bool = False  # its placements or flags changed
    study_rank: int | None = None  # its turn in the history sample
    placed_at: float | None = None  # when it was last seen to arrive in a folder
    pinned: bool = False  # the user put it in the inbox, so it is never moved again
    engaged: bool = False  # answered or flagged, and we have taken note
    read_at: float | None = None  # not set by "mark all read"
    moved_at: float | None = None  # set while it is where we put it
    lesson: Lesson | None = None
    corrected_at: float | None = None
    sender_key: int | None = None  # outlives `sender`, for `forget`
    # Kept only for mail that was sorted or learned from, and only for a time.
    named_at: float | None = None
    message_id: str = ""
    sender: str = ""
    subject: str = ""

    def name(self, envelope: Envelope, now: float) -> None:
        self.named_at = now
        self.sender_key = key_of(envelope.sender)
        self.message_id = envelope.message_id[:_LONGEST_TEXT]
        self.sender = envelope.sender[:_LONGEST_TEXT]
        self.subject = envelope.subject[:_LONGEST_TEXT]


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


class Outcome(StrEnum):
    KEPT = "kept"
    WAITING = "waiting"  # to be filed once it is read
    PREVIEWED = "previewed"
    MOVING = "moving"
    MOVED = "moved"
    FAILED = "failed"
    UNDONE = "undone"
    CORRECTED = "corrected"  # the user has moved it since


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
    swept: bool = False


@dataclass(slots=True)
class Move:
    """An entry of the journal: a move that is intended, and not yet known to be over."""

    message: int
    source: str
    uid: int
    flags: Flags  # of the original, when it was last seen before the move
    destination: str
    planned_at: float
    mark: int  # placements with a higher id were found after this was planned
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

    @property
    def moved(self) -> int:
        return self.set_aside + self.filed
