"""The one door to learning, for the daemon and for replay alike."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pkgutil import resolve_name

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.immune.engine import Engine, Explanation, State, Stimulus
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.immune.settings import EngineSettings
from mailimmune.mail.message import Envelope, Mail
from mailimmune.model.calibration import Thresholds, calibrate
from mailimmune.model.ledger import Entry, Ledger
from mailimmune.model.suggestions import STRANGERS, describe, named_kinds, suggest
from mailimmune.policy.lessons import INBOX, LATER, Assessment, Evidence, Lesson, Suggestion, escaped
from mailimmune.policy.standing import UNWANTED_KINDS

# Raise it when genes, cells or scores change their meaning. Stored lessons are then taught again.
VERSION = 2

# The less sure a lesson, the less one cell may do, so that a slip is outvoted.
STRENGTHS = {
    Evidence.REVERSAL: 1.0,
    Evidence.DRAG: 1.0,
    Evidence.EXPLICIT: 1.0,
    Evidence.HISTORY: 0.75,
    Evidence.KEPT: 0.55,
    Evidence.DELIVERED: 0.3,
    Evidence.IGNORED: 0.3,
    Evidence.UNCHALLENGED: 0.15,
}

# Thresholds are refreshed once this share of their evidence is new, and after every reversal.
STALE_SHARE = 0.04

# Half the margin. Below it, only an accepted suggestion lets unread mail speak against a stranger.
UNHEEDED = 0.5


# Each is imported only when chosen.
ENGINES = {
    "default": "mailimmune.immune.adaptive.clonal:ClonalEngine",
    "aisec": "mailimmune.immune.published.aisec:Aisec",
    "extended-aisec": "mailimmune.immune.published.extended:ExtendedAisec",
    "proaddcs": "mailimmune.immune.published.proaddcs:Proaddcs",
    "danger": "mailimmune.immune.published.danger:Danger",
}


def build_engine(settings: EngineSettings, lexicon: Lexicon, saved: State) -> Engine:
    engine: Engine = resolve_name(ENGINES[settings.name])(settings, lexicon, saved)
    return engine


class Model:
    def __init__(
        self, settings: EngineSettings, lexicon: Lexicon, topics: Sequence[str], saved: State | None = None
    ) -> None:
        saved = saved or State()
        self._settings = settings
        self.set_topics(topics)
        self._engine = build_engine(settings, lexicon, saved)
        self._ledger = Ledger(saved.outcomes)
        self._thresholds = Thresholds(*json.loads(saved.scalars.get("thresholds", "[]")))
        self._stale: int = json.loads(saved.scalars.get("stale", "0"))
        self._accepted = set(json.loads(saved.scalars.get("accepted", "[]")))
        self._version: int = json.loads(saved.scalars.get("version", "1")) if saved.scalars else VERSION
        self._saved_scalars = dict(saved.scalars)

    @property
    def is_current(self) -> bool:
        return self._version == VERSION

    def upgrade(self, to_be_taught_again: Iterable[int]) -> None:
        """Thresholds and accepted suggestions stay, and so do the cells of all other lessons."""
        for origin in to_be_taught_again:
            self.withdraw(origin)
        self._engine.drop_unused_genes(1)  # so that each of those messages is counted afresh
        self._version = VERSION

    def set_topics(self, topics: Sequence[str]) -> None:
        self._folders = {escaped(topic): topic for topic in topics}
        self._topics = list(self._folders)

    def assess(self, mail: Mail) -> Assessment:
        response, thresholds = self._engine.respond(mail, self._topics), self._thresholds
        habit = response.later if response.habit is None else response.habit
        precedent, nature = response.precedent, nature_of(mail)
        follows = precedent == LATER and thresholds.follow_precedents
        taught = response.later > (0 if follows else thresholds.later)
        kind, is_new = self._accepted_kind(mail.envelope), self._ledger.is_stranger(mail.envelope.sender)
        habitual = kind is not None and habit > (thresholds.stranger if kind == STRANGERS else 0)
        set_aside = (taught or habitual) and precedent in (None, LATER)
        sure_of_topic = response.topic_score > thresholds.filing and precedent in (None, response.topic)
        return Assessment(
            later_score=max(response.later, habit) if kind else response.later,
            set_aside=set_aside,
            topic=self._folders.get(response.topic or "", response.topic),
            topic_score=response.topic_score,
            file=sure_of_topic and response.topic in self._topics,
            precedent=precedent,
            suggestion=describe(kind) if kind and set_aside and not taught else "",
            taught_score=response.later,
            habit_score=habit,
            unheeded=habit > max(thresholds.stranger, UNHEEDED) and is_new and precedent is None,
            favoured=nature.kind in UNWANTED_KINDS and habit < thresholds.favoured,
            kind=nature.kind,
            urgent=nature.urgent,
        )

    def teach(self, origin: int, mail: Mail, lesson: Lesson, first: Assessment | None = None) -> None:
        """Replace this message's lesson. `first` is its assessment on arrival, if it had one."""
        self.withdraw(origin)
        self._ledger.put(
            origin, self._entry(mail.envelope, nature_of(mail).kind, lesson, first or self.assess(mail))
        )
        if lesson.evidence in STRENGTHS:
            self._engine.learn(origin, mail, self._stimulus(mail.envelope, lesson))
        self._stale += 1
        if lesson.evidence is Evidence.REVERSAL or self._stale >= STALE_SHARE * len(self._ledger.entries):
            self._calibrate()

    def withdraw(self, origin: int) -> None:
        self._engine.withdraw(origin)
        self._stale += origin in self._ledger.entries
        self._ledger.remove(origin)

    @contextmanager
    def overlooking(self, origin: int) -> Iterator[None]:
        """To assess a message without its own lesson.

        Cells balance each other, so leaving out many wanted ones would turn the rest against all mail.
        """
        self._engine.overlook(origin)
        try:
            yield
        finally:
            self._engine.overlook(None)

    def forget_topic(self, topic: str) -> None:
        topic = escaped(topic)
        self._engine.forget_topic(topic)
        for origin, entry in list(self._ledger.entries.items()):
            if topic in (entry.topic, entry.guess):
                self._ledger.remove(origin)
        self._calibrate()

    def forget_sender(self, address: str, lists: Iterable[str] = ()) -> set[str]:
        """Drop all that names this address, and all that no other mail needs. Returns such suggestions' keys.

        The caller has withdrawn the lessons of its older mail.
        """
        keys = {key for list_id in ("", *lists) for key in named_kinds(address, list_id)}
        for origin, entry in list(self._ledger.entries.items()):
            if entry.sender == address:
                keys.update(named_kinds(address, entry.list_id))
                self.withdraw(origin)
        keys.difference_update(*(named_kinds(e.sender, e.list_id) for e in self._ledger.entries.values()))
        self._engine.forget_sender(address)
        self._engine.drop_unused_genes(sys.maxsize)
        self._accepted -= keys
        return keys

    def explain(self, mail: Mail, set_aside: bool, assessment: Assessment) -> Explanation:
        """What spoke for setting it aside, or else for its topic."""
        return self._engine.explain(mail, LATER if set_aside else escaped(assessment.topic or INBOX))

    def age(self) -> None:
        self._engine.age()

    def suggestions(self) -> list[Suggestion]:
        return suggest(self._ledger.entries, self._accepted, self._thresholds.stranger)

    def accept(self, keys: Iterable[str]) -> None:
        self._accepted.update(keys)

    def strongest_genes(self, limit: int) -> dict[str, list[tuple[str, float]]]:
        return self._engine.strongest_genes(limit)

    def take_changes(self) -> State:
        changes = self._engine.take_changes()
        own = {"thresholds": self._thresholds, "stale": self._stale, "accepted": sorted(self._accepted)}
        own["version"] = self._version
        scalars = changes.scalars | {name: json.dumps(value) for name, value in own.items()}
        changed = dict(scalars.items() - self._saved_scalars.items())
        self._saved_scalars |= changed
        return State(changes.cells, changes.genes, self._ledger.take_changes(), changed)

    def _accepted_kind(self, envelope: Envelope) -> str | None:
        if not self._accepted:
            return None
        kinds = named_kinds(envelope.sender, envelope.list_id)
        if self._ledger.is_stranger(envelope.sender):
            kinds.append(STRANGERS)
        return next(filter(self._accepted.__contains__, kinds), None)

    def _stimulus(self, envelope: Envelope, lesson: Lesson) -> Stimulus:
        ignored = lesson.evidence is Evidence.IGNORED
        by_hand = lesson.evidence in (Evidence.DRAG, Evidence.REVERSAL) and lesson.weight >= 1
        return Stimulus(
            wanted=None if ignored and not self._accepted_kind(envelope) else lesson.wanted,
            topic=lesson.topic and escaped(lesson.topic),
            strength=STRENGTHS[lesson.evidence] * lesson.weight,
            insistent=by_hand,
            lasting=by_hand and lesson.evidence is Evidence.REVERSAL,
            ignored=ignored,
        )

    def _entry(self, envelope: Envelope, kind: str, lesson: Lesson, first: Assessment) -> Entry:
        return Entry(
            serial=self._ledger.next_serial(),
            evidence=lesson.evidence.value,
            weight=lesson.weight,
            wanted=lesson.wanted,
            topic=lesson.topic and escaped(lesson.topic),
            taught_score=first.taught_score,
            habit_score=first.habit_score,
            guess=first.topic and escaped(first.topic),
            topic_score=first.topic_score,
            precedent=first.precedent,
            sender=envelope.sender,
            list_id=envelope.list_id,
            stranger=self._ledger.is_stranger(envelope.sender),
            kind=kind,
        )

    def _calibrate(self) -> None:
        self._thresholds = calibrate(self._ledger.entries.values(), self._settings, self._thresholds)
        self._stale = 0
