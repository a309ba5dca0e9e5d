"""What commands can ask the mailbox's owner to do. Arguments and replies are JSON."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import CANNOT_MOVE
from mailimmune.immune.innate.kinds import Kind
from mailimmune.mail.message import Envelope
from mailimmune.operations.senders import find_sender
from mailimmune.policy.decision import Rule
from mailimmune.policy.lessons import INBOX, LATER, Assessment
from mailimmune.policy.streams import Group
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Outcome, State, Verdict
from mailimmune.sync.fetch import fetch_mail
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync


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


def instruct(learner: Learner, sender: str, aside: bool) -> dict[str, Any]:
    """`keep` and `aside`. Returns the rule."""
    store = learner.store
    kind, value = find_sender(store, sender)
    rule = Rule(kind, value, LATER if aside else None, time.time())
    known = (message for message, _ in store.streams.recent(0))
    groups = {m.stream_group for m in known if rule.matches(Envelope("", sender=m.sender, list_id=m.list_id))}
    fields = asdict(replace(rule, spares_receipts=not groups or Group.MASS in groups))
    with store.transaction():
        store.facts[Fact.INSTRUCTIONS] = [fields, *_instructions_but(store, value)]
    return fields


def _instructions_but(store: Store, value: str) -> list[dict[str, Any]]:
    return [fields for fields in store.facts[Fact.INSTRUCTIONS] or () if fields["value"] != value]


def forget_sender(learner: Learner, address: str) -> int | None:
    """Returns how many lessons there were, or None if the address was unknown."""
    store, facts = learner.store, learner.store.facts
    messages, others = store.messages.sent_by(address), _instructions_but(store, address)
    lessons = sum(message.lesson is not None for message in messages)
    was_known = bool(messages) or len(others) < len(facts[Fact.INSTRUCTIONS] or ())
    streams = {message.stream for message in messages if message.stream and message.kind is not Kind.LIST}
    with learner.learning():
        learner.withdraw(messages)
        keys = learner.model.forget_sender(address, {message.list_id for message in messages})
        for fact in (Fact.ACCEPTED, Fact.SUGGESTED):
            facts[fact] = [key for key in facts[fact] or () if key not in keys]
        facts[Fact.INSTRUCTIONS] = others
        for message in messages:
            message.forget()
        store.messages.save(messages)
        store.messages.discount(streams=streams)
        store.verdicts.remove(message.id for message in messages)
    return lessons if was_known else None


def forget_topic(learner: Learner, topic: str) -> int:
    """That the topic's mail was wanted is not forgotten, or some of it might be set aside."""
    messages = [m for m in learner.store.messages.taught() if m.lesson and m.lesson.topic == topic]
    with learner.learning():
        learner.model.forget_topic(topic)
        for message in messages:
            message.lesson = message.lesson and replace(message.lesson, topic=None)
        learner.store.messages.save(messages)
        learner.store.messages.discount(home=topic)
    return len(messages)


def refresh(sync: Sync) -> None:
    sync.backfill.reach(INBOX, sync.store.folders.by_name()[INBOX].messages, sync.layout)
    sync.learn_habits()


def undo(sync: Sync, ids: list[int]) -> list[int]:
    """Returns the messages that are back in the inbox."""
    _require_moves(sync)
    store = sync.store
    places = store.placements.homes([m for m in store.messages.get(ids).values() if m.state is State.MOVED])
    sync.move_back(places)
    return [m.id for m in store.messages.get(place.message for place in places).values() if m.home == INBOX]


def sweep(sync: Sync, verdicts: list[dict[str, Any]]) -> int:
    """Carries out verdicts that the user has confirmed, and returns how many messages were moved."""
    _require_moves(sync)
    if sync.config.daemon.preview:
        raise MailimmuneError("In preview it moves nothing.", "Turn daemon.preview off, and restart it.")
    store = sync.store
    confirmed = [
        Verdict(**{**fields, "assessment": Assessment(**fields["assessment"])}) for fields in verdicts
    ]
    messages = store.messages.get(verdict.message for verdict in confirmed)
    nameless = store.placements.homes([message for message in messages.values() if not message.named_at])
    for key, mail in fetch_mail(sync.mailbox, nameless).mail.items():
        messages[key].name(mail.envelope, time.time())
    with store.transaction():
        store.messages.save(messages.values())
        store.facts[Fact.SWEPT] = list(messages)
    sync.carry_out_earlier(confirmed)
    return sum(verdict.outcome is Outcome.MOVED for verdict in store.verdicts.of(messages).values())


def _require_moves(sync: Sync) -> None:
    if not sync.mailbox.abilities.can_move:
        raise MailimmuneError(CANNOT_MOVE, "Move the mail in your mail client.")


def _by_name(*actions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {action.__name__: action for action in actions}


OFFLINE = _by_name(pause, resume, accept, instruct, forget_sender, forget_topic)
ONLINE = _by_name(refresh, undo, sweep)
