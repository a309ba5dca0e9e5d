"""What the daemon's steps work with."""

import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.antigen.wordnet import find_wordnet
from mailimmune.config.paths import cache_dir
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError
from mailimmune.imap.mailbox import Mailbox
from mailimmune.mail.message import Mail
from mailimmune.model.model import Model
from mailimmune.policy.assessment import Assessment
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import Lesson
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Placement


def load_model(config: Config, store: Store) -> Model:
    learned_by = store.facts[Fact.ENGINE]
    if learned_by not in (None, config.engine.name):
        raise ConfigError(
            f"engine.name is {config.engine.name!r}, but this mailbox was learned by {learned_by!r}.",
            f"Change it back, or run `mailimmune rebuild {config.name}`.",
        )
    lexicon = Lexicon(find_wordnet(), cache_dir())
    return Model(config.engine, lexicon, config.folders.topics, store.learned.load())


class Learner:
    """The model and its records, kept in step. It needs no server."""

    def __init__(self, config: Config, store: Store) -> None:
        self.config = config
        self.store = store
        self.model = load_model(config, store)

    @contextmanager
    def learning(self) -> Iterator[None]:
        """One transaction for lessons and the cells that they change. No network work belongs inside."""
        with self.store.transaction():
            yield
            self.store.learned.save(self.model.take_changes())
            self.store.facts[Fact.ENGINE] = self.config.engine.name

    def teach(self, message: Message, mail: Mail, lesson: Lesson, first: Assessment | None = None) -> None:
        self.model.teach(message.id, mail, lesson, first)
        message.lesson = lesson
        message.name(mail.envelope, time.time())

    def withdraw(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.lesson:
                self.model.withdraw(message.id)
                message.lesson = None


@dataclass
class Desk:
    """A learner, with one connection to its mailbox."""

    learner: Learner
    mailbox: Mailbox
    layout: Layout
    pulse: Callable[[], None]  # called whenever long work has got a step further
    unreadable: set[str] = field(default_factory=set)  # folders that the server lists but will not open

    @property
    def config(self) -> Config:
        return self.learner.config

    @property
    def store(self) -> Store:
        return self.learner.store

    def is_sent(self, placements: Iterable[Placement]) -> bool:
        """The user's own messages are never sorted or learned from, wherever else they sit."""
        return any(self.layout.role(placement.folder) is Role.SENT for placement in placements)


def at_home(message: Message, placements: Iterable[Placement]) -> Placement | None:
    return next((place for place in placements if place.live and place.folder == message.home), None)
