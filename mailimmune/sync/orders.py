"""Carry out the user's orders: a drag to a folder that acts, or a digest's link.

An order is noted along with its folder's cursor, and struck off along with its effect, so it is obeyed once.
"""

import logging
from contextlib import suppress
from typing import Any

from mailimmune.durations import DAY, Clock
from mailimmune.errors import MailimmuneError, StateError, UnreachableError
from mailimmune.imap.mailbox import Mailbox, TryLaterError
from mailimmune.policy.commands import Action, Command, handle_of, plain
from mailimmune.policy.decision import Rule
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.piles import NEVER, UNSUBSCRIBE
from mailimmune.policy.streams import Group
from mailimmune.store.controls import Fact
from mailimmune.store.records import Message, Outcome, Verdict
from mailimmune.sync import steering
from mailimmune.sync.fetch import fetch_mail, name_mail
from mailimmune.sync.learner import Learner
from mailimmune.sync.moves import Mover
from mailimmune.sync.scan import Scanner
from mailimmune.sync.unsubscribes import ask_to_leave

log = logging.getLogger(__name__)

_PILES = {Action.NEVER: NEVER, Action.UNSUBSCRIBE: UNSUBSCRIBE}
_REMEMBERED = 200  # commands that were obeyed


class Orders:
    def __init__(
        self, mailbox: Mailbox, learner: Learner, scanner: Scanner, mover: Mover, clock: Clock
    ) -> None:
        self._mailbox, self._learner, self._store = mailbox, learner, learner.store
        self._scanner, self._mover, self._clock = scanner, mover, clock

    @property
    def _layout(self) -> Layout:
        return self._scanner.layout

    def obey(self) -> bool:
        """Says whether there were any."""
        facts = self._store.facts
        orders = list(facts[Fact.ORDERS] or ())
        for order in orders:
            with suppress(TryLaterError):
                if "action" in order:
                    self._obey_command(order)
                else:
                    self._obey_drag(order)
        return self._clear_echoes() or bool(orders)

    def folder(self, leaf: str) -> str:
        """The folder of that name under Later, which is made if need be."""
        if not self._layout.under_later(leaf):
            self._mailbox.create(f"{self._layout.later}/{leaf}")
            self._scanner.scan_all()
        return self._layout.under_later(leaf) or self._layout.later

    def leave(self, source: steering.Source) -> None:
        """Unsubscribe through the sender's newest mailing."""
        store, now, rule = self._store, self._clock(), Rule(*source, None)
        theirs = [message for message, _ in store.streams.recent(0) if rule.matches(message.envelope)]
        theirs.sort(key=lambda message: (message.stream_group is Group.MASS, message.arrived))
        places = store.placements.homes(theirs)[-1:]
        if not places:
            raise MailimmuneError(
                f"None of the latest mail from {rule.value} is on the server.",
                f"Drag its next message to {self._layout.later}/{UNSUBSCRIBE}.",
            )
        if not (mail := fetch_mail(self._mailbox, places).mail):
            raise TryLaterError("The server withheld a message.", "Try again.")
        with store.transaction():
            for message in (message for message in theirs if message.id in mail):
                ask_to_leave(store, message, mail[message.id], now)

    def _obey_drag(self, order: dict[str, Any]) -> None:
        store, layout, now = self._store, self._layout, self._clock()
        messages = list(store.messages.get([order["message"]]).values())
        fetched = fetch_mail(self._mailbox, store.placements.homes(messages))
        if fetched.missing:
            return
        with store.transaction():
            for message in (message for message in messages if message.id in fetched.mail):
                message.name(fetched.mail[message.id].envelope, now)
                store.messages.save([message])
                if order["left never"]:
                    self._end_never(message, now)
                if message.home == layout.under_later(UNSUBSCRIBE):
                    ask_to_leave(store, message, fetched.mail[message.id], now)
                elif message.home == layout.under_later(NEVER) and message.stream:  # a forgery has none
                    steering.instruct(store, message.source, NEVER, now)
                    self._log(message, f"all further mail from {message.source[1]} goes to {message.home}")
            self._strike_off(order)

    def _end_never(self, message: Message, now: float) -> None:
        store = self._store
        for rule in (Rule(**fields) for fields in store.facts[Fact.INSTRUCTIONS] or ()):
            if rule.destination == NEVER and rule.matches(message.envelope):
                store.facts[Fact.INSTRUCTIONS] = steering.instructions_but(store, rule.value)
                if self._layout.role(message.home) in (Role.INBOX, Role.OTHER):
                    steering.instruct(store, (rule.kind, rule.value), None, now)

    def _obey_command(self, order: dict[str, Any]) -> None:
        store = self._store
        command = Command(Action(order["action"]), order["what"], order["since"], order["until"])
        source: steering.Source = ("sender" if "@" in command.what else "list", plain(command.what))
        obeyed = store.facts[Fact.OBEYED] or []
        is_new = order["key"] not in (key for key, _ in obeyed)
        try:
            if is_new and command.action in _PILES:
                self.folder(_PILES[command.action])
            if is_new and command.action is Action.UNSUBSCRIBE:
                self.leave(source)
        except (TryLaterError, UnreachableError, StateError):
            raise
        except MailimmuneError as error:
            log.warning("A digest's command was obeyed only in part. %s", error.problem)
        messages = list(store.messages.get([order["message"]]).values())
        name_mail(self._mailbox, store, messages, self._clock())
        with self._learner.learning():
            if is_new:
                self._perform(command, source)
                store.facts[Fact.OBEYED] = [*obeyed, [order["key"], order["subject"]]][-_REMEMBERED:]
                for message in messages:
                    message.name_command(f"mailimmune {command.action} {command.what}", source[1])
                    self._log(message, "your command was obeyed")
                store.messages.save(messages)
            self._strike_off(order)

    def _perform(self, command: Command, source: steering.Source) -> None:
        store, now, layout = self._store, self._clock(), self._layout
        match command.action:
            case Action.PAUSE:
                steering.pause(store, now)
            case Action.RESUME:
                steering.resume(store, now)
            case Action.NEVER | Action.UNSUBSCRIBE:
                steering.instruct(store, source, _PILES[command.action], now)
            case Action.KEEP:
                rule = steering.instruct(store, source, None, now)
                theirs = [m for m in store.messages.moved(command.since) if rule.matches(m.envelope)]
                aside = [message for message in theirs if layout.role(message.home) is Role.LATER]
                self._move_back(aside or theirs)
            case Action.UNDO:
                moved = store.messages.moved(command.since, command.until + DAY)
                sorted_out = [m for m in moved if layout.role(m.home) not in (Role.TRASH, Role.SNOOZE)]
                self._move_back([m for m in sorted_out if m.home != layout.under_later(NEVER)])
            case Action.ACCEPT:
                keys = (each.key for each in self._learner.model.suggestions())
                steering.accept(self._learner, (key for key in keys if handle_of(key) == plain(command.what)))
            case Action.TOPIC:
                steering.adopt_topic(store, layout, command.what)

    def _move_back(self, messages: list[Message]) -> None:
        if self._mover.may_move:
            self._mover.plan((place, INBOX) for place in self._store.placements.homes(messages))

    def _clear_echoes(self) -> bool:
        """A command goes to the user's own address, so it comes back, maybe before it is in Sent."""
        store, now = self._store, self._clock()
        if not (echoes := store.facts[Fact.ECHOES]):
            return False
        obeyed = {subject for _, subject in store.facts[Fact.OBEYED] or ()}
        done = [key for key, subject, _ in echoes if subject in obeyed]
        left = [echo for echo in echoes if echo[1] not in obeyed and abs(now - echo[2]) < DAY]
        if left == echoes:
            return False
        places = [
            p for each in store.placements.of(done).values() for p in each if p.folder == INBOX and p.live
        ]
        with store.transaction():
            if self._mover.may_move:
                self._mover.plan((place, self._layout.bin) for place in places)
            store.facts[Fact.ECHOES] = left
        return bool(places)

    def _log(self, message: Message, reason: str) -> None:
        self._store.verdicts.save([Verdict(message.id, self._clock(), Outcome.NOTED, reason, swept=True)])

    def _strike_off(self, order: dict[str, Any]) -> None:
        facts = self._store.facts
        facts[Fact.ORDERS] = [each for each in facts[Fact.ORDERS] if each != order] or None
