"""What commands can ask the mailbox's owner to do. Arguments and replies are JSON."""

import time
from collections.abc import Callable
from dataclasses import asdict, replace
from typing import Any

from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import CANNOT_MOVE
from mailimmune.immune.innate.kinds import Kind
from mailimmune.operations.senders import find_sender
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, Assessment
from mailimmune.policy.piles import NEVER, UNSUBSCRIBE, is_snooze
from mailimmune.reports.decisions import find_message
from mailimmune.reports.wording import verdict_line
from mailimmune.store.controls import Fact
from mailimmune.store.records import Outcome, State, Verdict
from mailimmune.sync import steering
from mailimmune.sync.fetch import name_mail
from mailimmune.sync.learner import Learner
from mailimmune.sync.retention import stale_mail
from mailimmune.sync.round import Sync


def accept(learner: Learner, keys: list[str]) -> None:
    with learner.learning():
        steering.accept(learner, keys)


def instruct(learner: Learner, sender: str, destination: str | None) -> dict[str, Any]:
    """`keep` and `aside`. Returns the rule."""
    store = learner.store
    with store.transaction():
        return asdict(steering.instruct(store, find_sender(store, sender), destination, time.time()))


def forget_sender(learner: Learner, address: str) -> int | None:
    """Returns how many lessons there were, or None if the address was unknown."""
    store, facts = learner.store, learner.store.facts
    messages, others = store.messages.sent_by(address), steering.instructions_but(store, address)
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
        store.unsubscriptions.remove(message.id for message in messages)
        asked = [question for question in store.questions.all() if address in question.asked]
        store.questions.save(replace(question, asked=()) for question in asked)
        for message in store.messages.get(question.message for question in asked).values():
            message.forget()
            store.messages.save([message])
    return lessons if was_known else None


def forget_topic(learner: Learner, topic: str) -> int:
    """That the topic's mail was wanted is not forgotten, or some of it might be set aside."""
    facts = learner.store.facts
    messages = [m for m in learner.store.messages.taught() if m.lesson and m.lesson.topic == topic]
    with learner.learning():
        learner.model.forget_topic(topic)
        for message in messages:
            message.lesson = message.lesson and replace(message.lesson, topic=None)
        learner.store.messages.save(messages)
        learner.store.messages.discount(home=topic)
        facts[Fact.TOPICS] = [name for name in facts[Fact.TOPICS] or () if name != topic]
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
    _refuse_in_preview(sync)
    store = sync.store
    confirmed = [
        Verdict(**{**fields, "assessment": Assessment(**fields["assessment"])}) for fields in verdicts
    ]
    messages = store.messages.get(verdict.message for verdict in confirmed)
    name_mail(sync.mailbox, store, messages.values(), time.time())
    with store.transaction():
        store.messages.save(messages.values())
        store.facts[Fact.SWEPT] = list(messages)
    sync.carry_out_earlier(confirmed)
    return sum(verdict.outcome is Outcome.MOVED for verdict in store.verdicts.of(messages).values())


def never(sync: Sync, sender: str) -> dict[str, Any]:
    find_sender(sync.store, sender)
    folder = sync.orders.folder(NEVER)
    return instruct(sync.learner, sender, NEVER) | {"destination": folder}


def unsubscribe(sync: Sync, sender: str) -> dict[str, Any]:
    """Returns the rule. The request's outcome is for `log` and the digest to tell."""
    _refuse_in_preview(sync)
    sync.orders.leave(find_sender(sync.store, sender))
    folder = sync.orders.folder(UNSUBSCRIBE)
    rule = instruct(sync.learner, sender, UNSUBSCRIBE) | {"destination": folder}
    sync.obey_orders()
    return rule


def snooze(sync: Sync, query: str, until: str) -> str:
    """Returns what to tell the user."""
    _require_moves(sync)
    _refuse_in_preview(sync)
    if not is_snooze(until):
        raise MailimmuneError(
            f"{until!r} is no time to snooze until.", "Try tomorrow, next week, 3 days or friday."
        )
    message = find_message(sync.store, query)
    folder = sync.orders.folder(until.strip().capitalize())
    if not (places := sync.store.placements.homes([message])):
        raise MailimmuneError(
            "That message is no longer on the server.", "`mailimmune log` lists recent ones."
        )
    if message.home != folder:
        sync.relocate(places, folder, "you snoozed it")
    sync.obey_orders()
    return verdict_line(sync.store.verdicts.of([message.id])[message.id], message)


def expire(sync: Sync, days: int, dry_run: bool) -> int:
    """Returns how many messages it moved, or would."""
    if not sync.layout.folders(Role.TRASH):
        raise MailimmuneError("No Trash folder was found.", "Name it as folders.trash in the config.")
    stale = [place.message for place in stale_mail(sync.store, sync.layout, days, time.time())]
    if dry_run:
        return len(stale)
    _require_moves(sync)
    _refuse_in_preview(sync)
    sync.expire(days)
    return sum(message.home == sync.layout.bin for message in sync.store.messages.get(stale).values())


def topic(sync: Sync, folder: str) -> str:
    sync.scanner.scan_all()
    with sync.store.transaction():
        adopted = steering.adopt_topic(sync.store, sync.layout, folder)
    if not adopted:
        free = ", ".join(sync.layout.folders(Role.OTHER)) or "none; make one in your mail client"
        raise MailimmuneError(f"{folder!r} is no folder that could become a topic.", f"These could: {free}.")
    sync.catch_up(full=True)
    return adopted


def _refuse_in_preview(sync: Sync) -> None:
    if sync.config.daemon.preview:
        raise MailimmuneError("In preview it moves nothing.", "Turn daemon.preview off, and restart it.")


def _require_moves(sync: Sync) -> None:
    if not sync.mailbox.abilities.can_move:
        raise MailimmuneError(CANNOT_MOVE, "Move the mail in your mail client.")


def _by_name(*actions: Callable[..., Any]) -> dict[str, Callable[..., Any]]:
    return {action.__name__: action for action in actions}


OFFLINE = _by_name(accept, instruct, forget_sender, forget_topic)
ONLINE = _by_name(refresh, undo, sweep, never, unsubscribe, snooze, expire, topic)
