"""What every engine offers. An engine only scores; thresholds and moves come later."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mailimmune.immune.state import State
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


class Engine(Protocol):
    """Built as `Engine(settings, lexicon, saved)`. No I/O, no clock, seeded randomness."""

    def respond(self, mail: Mail, topics: Sequence[str]) -> Response:
        """Score the mail, guessing among `topics` and INBOX. Changes nothing."""

    def learn(self, origin: int, mail: Mail, stimulus: Stimulus) -> None:
        """Take one lesson. Any earlier lesson from `origin` has been withdrawn."""

    def withdraw(self, origin: int) -> None:
        """Remove the cells that this message raised. Called before every lesson, so it must be cheap."""

    def forget_topic(self, topic: str) -> None: ...

    def forget_sender(self, address: str) -> None:
        """Drop the genes that name this address. Its lessons have been withdrawn."""

    def explain(self, mail: Mail, folder: str) -> Explanation:
        """What speaks for `folder`: LATER, a topic, or INBOX for wanted mail."""

    def age(self) -> None:
        """Timed housekeeping. Cells age by lessons, so a second call without one changes nothing."""

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]: ...

    def take_changes(self) -> State:
        """The cells, genes and scalars that changed since the last call."""
