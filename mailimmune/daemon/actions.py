"""What commands can ask the mailbox's owner to do. Arguments and replies are JSON."""

import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from mailimmune.daemon.desk import Learner, at_home
from mailimmune.daemon.keeper import Job, Keeper
from mailimmune.daemon.moving import mover, sorter
from mailimmune.daemon.reading import read_at_home
from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import CANNOT_MOVE
from mailimmune.policy.assessment import Assessment
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.records import Outcome, Verdict


def pause(learner: Learner) -> None:
    with learner.store.transaction():
        learner.store.facts[Fact.PAUSED_AT] = time.time()


def resume(learner: Learner) -> int:
    """Returns how many messages were held."""
    facts = learner.store.facts
    with learner.store.transaction():
        if facts[Fact.BRAKE]:
            facts[Fact.BRAKE_RELEASED_AT] = time.time()
        facts[Fact.PAUSED_AT] = facts[Fact.BRAKE] = None
    return learner.store.messages.count_unsorted()


def accept(learner: Learner, keys: list[str]) -> None:
    with learner.learning():
        learner.model.accept(keys)
        learner.store.facts[Fact.ACCEPTED] = sorted({*keys, *(learner.store.facts[Fact.ACCEPTED] or ())})


def forget_sender(learner: Learner, address: str) -> int:
    store = learner.store
    messages = store.messages.sent_by(address)
    lessons = sum(message.lesson is not None for message in messages)
    with learner.learning():
        learner.withdraw(messages)
        learner.model.forget_sender(address)
        for message in messages:
            # Nameless mail raises no weak lessons, so these do not come back by themselves.
            message.named_at = message.sender_key = message.corrected_at = None
            message.message_id = message.sender = message.subject = ""
        store.messages.save(messages)
        store.verdicts.remove(message.id for message in messages)
        store.relations.forget_drags(address)
    return lessons


def forget_topic(learner: Learner, topic: str) -> int:
    """That the topic's mail was wanted is not forgotten, or some of it might be set aside."""
    messages = [m for m in learner.store.messages.taught() if m.lesson and m.lesson.topic == topic]
    with learner.learning():
        learner.model.forget_topic(topic)
        for message in messages:
            message.lesson = message.lesson and replace(message.lesson, topic=None)
        learner.store.messages.save(messages)
    return len(messages)


def refresh(keeper: Keeper) -> None:
    keeper.backfill.reach(INBOX, keeper.desk.store.folders.by_name()[INBOX].messages)
    keeper.do([Job.SETTLE])


def undo(keeper: Keeper, ids: list[int]) -> list[int]:
    """Returns the messages that are back in the inbox."""
    desk, store = keeper.desk, keeper.desk.store
    _require_moves(keeper)
    messages, placements = store.messages.get(ids), store.placements.of(ids)
    places = [p for m in messages.values() if m.moved_at and (p := at_home(m, placements.get(m.id, ())))]
    with store.transaction():
        mover.plan(desk, ((place, INBOX) for place in places))
    keeper.finish_moves()
    return [m.id for m in store.messages.get(place.message for place in places).values() if m.home == INBOX]


def sweep(keeper: Keeper, verdicts: list[dict[str, Any]]) -> int:
    """Carries out verdicts that the user has confirmed, and returns how many messages were moved."""
    desk = keeper.desk
    _require_moves(keeper)
    if desk.config.daemon.preview:
        raise MailimmuneError("In preview it moves nothing.", "Turn daemon.preview off, and restart it.")
    confirmed = [
        Verdict(**{**fields, "assessment": Assessment(**fields["assessment"])}) for fields in verdicts
    ]
    messages = desk.store.messages.get(verdict.message for verdict in confirmed)
    for key, mail in read_at_home(desk, [m for m in messages.values() if not m.named_at]).mail.items():
        messages[key].name(mail.envelope, time.time())
    with desk.store.transaction():
        desk.store.messages.save(messages.values())
        sorter.carry_out_later_verdicts(desk, confirmed)
    keeper.finish_moves()
    outcomes = desk.store.verdicts.of(verdict.message for verdict in confirmed).values()
    return sum(verdict.outcome is Outcome.MOVED for verdict in outcomes)


def _require_moves(keeper: Keeper) -> None:
    if not keeper.desk.mailbox.abilities.can_move:
        raise MailimmuneError(CANNOT_MOVE, "Move the mail in your mail client.")


def _by_name(*actions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {action.__name__: action for action in actions}


OFFLINE = _by_name(pause, resume, accept, forget_sender, forget_topic)
ONLINE = _by_name(refresh, undo, sweep)
