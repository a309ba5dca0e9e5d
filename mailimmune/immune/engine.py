"""What every engine offers. An engine only scores; thresholds and moves come later."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Protocol

from mailimmune.mail.message import Mail

INBOX = "INBOX"
LATER = "Later"


@dataclass(frozen=True, slots=True)
class Response:
    later: float  # rises with the belief that the mail is uninteresting; above 0 is a guess of Later
    topic: str | None = None  # the best guess; INBOX is "no topic"
    topic_score: float = 0.0  # rises with the belief that the guess is right
    habit: float | None = None  # like `later`, but learned from ignored mail too; None where they are one
    precedent: str | None = None  # where the user last moved such mail by hand


@dataclass(frozen=True, slots=True)
class Stimulus:
    """A lesson, as an engine feels it."""

    wanted: bool | None  # None says nothing about interest
    topic: str | None = None  # INBOX is "no topic"; None says nothing about topics
    strength: float = 1.0  # 1 for an explicit lesson, near 0 for a hint
    insistent: bool = False  # the user moved it by hand, so its like must follow at once
    lasting: bool = False  # the user undid our move, so it outlives ageing
    ignored: bool = False  # it was only left unread; `wanted` is None until the user accepts its kind


@dataclass(frozen=True, slots=True)
class Explanation:
    """The earlier messages and the words that weighed most, the heaviest first."""

    origins: tuple[int, ...] = ()
    words: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class CellRow:
    origin: int | None  # the message that raised it
    folder: str  # what it chiefly responds for
    memory: bool
    body: bytes  # receptor and concentrations, in the engine's own layout


@dataclass(slots=True)
class State:
    """A whole model, or what changed in one. Among changes, None removes the row."""

    cells: dict[int, CellRow | None] = field(default_factory=dict)
    genes: dict[int, tuple[str, int] | None] = field(default_factory=dict)  # name, messages that had it
    outcomes: dict[int, str | None] = field(default_factory=dict)  # JSON, by message: calibration's evidence
    scalars: dict[str, str] = field(default_factory=dict)  # JSON: counters, random state, accepted kinds


class Engine(Protocol):
    """Built as `Engine(settings, lexicon, saved)`. No I/O, no clock, seeded randomness."""

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        """Score the mail, guessing among `topics` and INBOX. Changes nothing."""

    def learn(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        """Take one lesson. Any earlier lesson from `origin` has been withdrawn."""

    def withdraw(self, origin: int) -> None:
        """Remove the cells that this message raised. Called before every lesson, so it must be cheap."""

    def overlook(self, origin: int | None) -> None:
        """Until the next call, the cells that this message raised bind nothing."""

    def forget_topic(self, topic: str) -> None: ...

    def forget_sender(self, address: str) -> None:
        """Drop the genes that name this address. Its lessons have been withdrawn."""

    def drop_unused_genes(self, most_messages: int) -> None:
        """Drop the library's genes that no cell carries, and that at most so many messages had."""

    def explain(self, mail: Mail, folder: str) -> Explanation:
        """What speaks for `folder`: LATER, a topic, or INBOX for wanted mail."""

    def age(self) -> None:
        """Timed housekeeping. Cells age by lessons, so a second call without one changes nothing."""

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]: ...

    def take_changes(self) -> State:
        """The cells, genes and scalars that changed since the last call."""
