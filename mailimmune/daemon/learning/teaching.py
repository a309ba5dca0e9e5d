"""Teach a batch of lessons in one transaction, damped if it is a clean-up."""

import time
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from mailimmune.batches import grouped
from mailimmune.daemon.desk import Desk
from mailimmune.daemon.reading import read_at_home
from mailimmune.durations import MINUTE
from mailimmune.mail.message import Mail
from mailimmune.policy.feedback import BY_HAND
from mailimmune.policy.lessons import Evidence, Lesson
from mailimmune.store.records import Message
from mailimmune.store.relations import Relation

Teaching = tuple[Message, Lesson]

# Of mail that is moved all at once, a sample is fetched, and it weighs no more than _FULL_WEIGHT lessons.
_SAMPLE = 300
_FULL_WEIGHT = 100
_AT_ONCE = 10 * MINUTE  # clients move a large selection in pieces


def teach_all(
    desk: Desk, teachings: Sequence[Teaching], *, damped: bool, alongside: Callable[[], None] | None = None
) -> None:
    """`alongside` makes the writes that must commit together with the lessons."""
    if not teachings and not alongside:
        return
    store, learner, now = desk.store, desk.learner, time.time()
    chosen = _sampled(teachings, store.messages.count_corrected(now - _AT_ONCE)) if damped else teachings
    mail = read_at_home(desk, [message for message, _ in chosen]).mail
    chosen = sorted((teaching for teaching in chosen if teaching[0].id in mail), key=_arrival)
    verdicts = store.verdicts.of(mail)
    with learner.learning():
        # What the user has contradicted goes, whether or not the message is in the sample.
        learner.withdraw(message for message, lesson in teachings if lesson.evidence in BY_HAND)
        for message, lesson in (
            _one_per_conversation(chosen, mail) if desk.mailbox.abilities.labels else chosen
        ):
            verdict = verdicts.get(message.id)
            learner.teach(message, mail[message.id], lesson, verdict.assessment if verdict else None)
        store.relations.note(
            (mail[message.id].envelope.sender, Relation.RESCUED if lesson.wanted else Relation.SET_ASIDE, now)
            for message, lesson in chosen
            if lesson.evidence in BY_HAND
        )
        for message, lesson in teachings:
            if message.lesson is None:
                # Noted though not taught, so that it does not come up again.
                message.lesson = replace(lesson, weight=0)
        store.messages.save(message for message, _ in teachings)
        if alongside:
            alongside()


def _sampled(teachings: Sequence[Teaching], corrected_lately: int) -> list[Teaching]:
    chosen: list[Teaching] = []
    for lesson, group in grouped(teachings, lambda teaching: teaching[1]).items():
        newest = sorted(group, key=_arrival)[-_SAMPLE:]
        crowd = len(newest) + (corrected_lately if lesson.evidence is Evidence.DRAG else 0)
        weight = _FULL_WEIGHT / max(_FULL_WEIGHT, crowd)
        chosen += [(message, replace(lesson, weight=weight)) for message, _ in newest]
    return chosen


def _arrival(teaching: Teaching) -> tuple[float, int]:
    return teaching[0].arrived, teaching[0].id


def _one_per_conversation(teachings: Sequence[Teaching], mail: Mapping[int, Mail]) -> list[Teaching]:
    """Clients of label servers move a whole conversation when the user drags one message."""

    def conversation(message: Message, lesson: Lesson) -> object:
        envelope = mail[message.id].envelope
        root = next(iter(envelope.references), envelope.message_id)
        return (root, lesson.wanted, lesson.topic) if root and lesson.evidence in BY_HAND else message.id

    return list({conversation(*teaching): teaching for teaching in teachings}.values())
