"""The model and the messages' records, kept in step. It needs no server."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import contextmanager

from mailimmune.antigen.lexicon import Lexicon, open_lexicon
from mailimmune.config.schema import Config
from mailimmune.errors import ConfigError
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.mail.message import Mail
from mailimmune.model.model import Model
from mailimmune.policy.feedback import BY_HAND
from mailimmune.policy.lessons import Assessment, Lesson
from mailimmune.policy.sampling import SAMPLE_SIZE
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Message

log = logging.getLogger(__name__)


def load_model(config: Config, store: Store, lexicon: Lexicon | None = None) -> Model:
    learned_by = store.facts[Fact.ENGINE]
    if learned_by not in (None, config.engine.name):
        raise ConfigError(
            f"engine.name is {config.engine.name!r}, but this mailbox was learned by {learned_by!r}.",
            f"Change it back, or run `mailimmune rebuild {config.name}`.",
        )
    return Model(config.engine, lexicon or open_lexicon(), config.folders.topics, store.learned.load())


class Learner:
    def __init__(self, config: Config, store: Store, lexicon: Lexicon | None = None) -> None:
        self.store = store
        self.model = load_model(config, store, lexicon)
        self._engine = config.engine.name

    @contextmanager
    def learning(self) -> Iterator[None]:
        """One transaction for lessons and the cells that they change. No network work belongs inside."""
        with self.store.transaction():
            yield
            self.store.learned.save(self.model.take_changes())
            self.store.facts[Fact.ENGINE] = self._engine

    def teach(
        self, message: Message, mail: Mail, lesson: Lesson, now: float, first: Assessment | None = None
    ) -> None:
        message.lesson = lesson
        message.name(mail.envelope, now)
        try:
            message.classify(mail.envelope, nature_of(mail))
            self.model.teach(message.id, mail, lesson, first)
        except Exception:
            log.exception("A message could not be learned from. Its lesson is noted, and raises no cell.")
            self.model.withdraw(message.id)

    def withdraw(self, messages: Iterable[Message]) -> None:
        for message in messages:
            if message.lesson:
                self.model.withdraw(message.id)
                message.lesson = None

    def upgrade_model(self) -> None:
        """Queue the lessons of another model version to be taught again, from the mail itself.

        A lesson whose mail has left the server keeps its cell, which still binds by the genes that both
        versions share.
        """
        if self.model.is_current:
            return
        taught = [m for m in self.store.messages.taught() if m.lesson and m.lesson.weight]
        placements = self.store.placements.of(message.id for message in taught)
        present = [message for message in taught if message.at_home(placements.get(message.id, ()))]
        # Corrections come last, so that no older lesson talks over them.
        present.sort(
            key=lambda m: (bool(m.lesson and m.lesson.evidence in BY_HAND), m.corrected_at or m.arrived)
        )
        again = present[-SAMPLE_SIZE:]
        log.info("This version reads mail differently, so it goes over its lessons again.")
        for rank, message in enumerate(again):
            message.sample_rank = rank
        with self.learning():
            self.model.upgrade(message.id for message in again)
            self.store.messages.save(again)
