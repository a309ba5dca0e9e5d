"""One round, from a message's arrival to its move. The daemon, the commands and `evaluate` all run this."""

import logging
import secrets
import time
from collections.abc import Collection, Iterable, Sequence
from enum import Enum, auto

from mailimmune.config.schema import Config
from mailimmune.durations import DAY, HOUR, Clock
from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import CANNOT_MOVE, Mailbox
from mailimmune.policy import brake
from mailimmune.policy.layout import Layout
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.wording import verdict_line
from mailimmune.store.controls import Fact
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync import digests, history, learn, notices, questions, retention, snoozes
from mailimmune.sync.backfill import Backfill
from mailimmune.sync.decide import NOT_ASSESSED, Decider, hindrance_to
from mailimmune.sync.fetch import fetch_mail
from mailimmune.sync.folders import missing_folders
from mailimmune.sync.index import unlisted_in
from mailimmune.sync.installation import Installation
from mailimmune.sync.learner import Learner
from mailimmune.sync.moves import Mover
from mailimmune.sync.orders import Orders
from mailimmune.sync.scan import Scanner
from mailimmune.sync.standings import Standings
from mailimmune.sync.unsubscribes import Unsubscriber
from mailimmune.text import plural

log = logging.getLogger(__name__)

_BATCH = 125
_BATCHES_PER_SCAN = 8  # sent before any is confirmed, so that a burst waits for fewer scans
_BRAKE_REST = DAY  # once released, it lets the rest of the flood through
_FAILURES_IN_A_ROW = 3
_ASKED_FOR = 7 * DAY  # new mail that the server withholds for longer is left in the inbox for good
_REREAD_AT_ONCE = 1000  # of a folder that is read again: where the user's latest moves are


class Job(Enum):
    """Timed work, beyond what every round does."""

    FULL_SCAN = auto()
    LEARN_HABITS = auto()
    PRUNE = auto()
    DIGEST = auto()


class Sync:
    """Lasts as long as its connection. With `read_only`, nothing on the server is changed."""

    def __init__(
        self,
        config: Config,
        mailbox: Mailbox,
        learner: Learner,
        clock: Clock = time.time,
        *,
        read_only: bool = False,
        installation: Installation | None = None,
        progress: history.Progress = history.no_progress,
    ) -> None:
        self.config, self.mailbox, self.learner, self.store = config, mailbox, learner, learner.store
        self._clock, self._read_only, self._progress = clock, read_only, progress
        self.scanner = Scanner(config, mailbox, self.store, clock, may_create=not read_only)
        self.backfill = Backfill(mailbox, self.store, self.scanner.indexer, clock)
        self._installation = None if read_only else installation
        self._mover = Mover(mailbox, learner, clock, preview=config.daemon.preview)
        self.orders = Orders(mailbox, learner, self.scanner, self._mover, clock)
        self.unsubscriber = Unsubscriber(self.store)
        self._caught_up = self._owes_history = False
        self._withheld = 0
        self._standings: Standings | None = None

    @property
    def layout(self) -> Layout:
        return self.scanner.layout

    def standings(self) -> Standings:
        known, now = self._standings, self._clock()
        if not (known and known.layout == self.layout and 0 <= now - known.made_at < HOUR):
            known = self._standings = Standings(self.store, self.layout, now)
        return known

    def decider(self, now: float) -> Decider:
        return Decider(self.config, self.store, self.learner.model, self.standings(), now)

    def run(self, jobs: Collection[Job] = (), read_grace: float = 0) -> None:
        self.catch_up(full=Job.FULL_SCAN in jobs)
        if not self._read_only:
            self.obey_orders()
        self._file_read_mail(read_grace)
        self._sort_new_mail()
        if Job.LEARN_HABITS in jobs:
            self.learn_habits()
        if Job.PRUNE in jobs:
            self._prune()
        if not self._read_only:
            notices.announce_troubles(self.config, self.mailbox, self.store, self._clock())
            if Job.DIGEST in jobs:
                self._post_digest()

    def obey_orders(self) -> None:
        topics = self.store.facts[Fact.TOPICS]
        if self.orders.obey():
            self.catch_up(full=topics != self.store.facts[Fact.TOPICS])
        snoozes.note_snoozes(self.mailbox, self.store, self.layout, self._clock())
        if not (self.config.daemon.preview or self.store.facts[Fact.PAUSED_AT]):
            self.unsubscriber.send(self._clock())
        self.unsubscriber.collect()

    def _post_digest(self) -> None:
        config, store = self.config, self.store
        if not store.facts[Fact.PAUSED_AT] and snoozes.wake(
            self.mailbox, store, self._mover, self.layout, config.digest.hour, self._clock()
        ):
            self._finish_moves_and_learn()
        if not self.unsubscriber.is_busy:  # it is to tell how that went
            digests.post_digest_if_due(config, self.mailbox, self.learner, self.standings(), self._clock())

    def relocate(self, places: Iterable[Placement], destination: str, reason: str) -> None:
        with self.store.transaction():
            self._mover.relocate(places, destination, reason)
        self._finish_moves_and_learn()

    def expire(self, days: int) -> None:
        if places := retention.stale_mail(self.store, self.layout, days, self._clock()):
            self.relocate(places, self.layout.bin, f"it was left unread for {plural(days, 'day')}")

    def catch_up(self, *, full: bool = False) -> None:
        """Index what has changed on the server, and learn what the user meant by it."""
        full = full or not self._caught_up
        if self._installation and not self._caught_up:
            self._installation.take_charge(self.mailbox, self.store, self.scanner)
        if not self.store.facts[Fact.SECRET]:
            with self.store.transaction():
                self.store.facts[Fact.SECRET] = secrets.token_hex()
        if full:
            self.scanner.scan_all(thorough=True)
        else:
            self.scanner.scan_watched()
        self.learner.model.set_topics(self.layout.present_topics)
        self._finish_moves_and_learn()
        if self._installation and full and not self.layout.claims:
            self._installation.claim(self.mailbox, self.store, self.layout)
        if full or (self._owes_history and self.store.messages.unsorted(1)):
            # At a first start, kinds and reading habits sort new mail until the cells are ready.
            meanwhile = (
                self._sort_meanwhile if self._installation and not self.store.facts[Fact.SAMPLED] else None
            )
            self.backfill.retry(self.layout)
            history.choose_sample(self.store, self.backfill, self.layout, self._clock())
            history.learn_sample(self.mailbox, self.learner, self._clock(), self._progress, meanwhile)
            self._owes_history = self.backfill.was_refused or bool(self.store.messages.sampled())
        self.backfill.index_sent(self.layout)
        self._caught_up = True

    def _sort_meanwhile(self) -> None:
        self.scanner.scan_watched()
        self._sort_new_mail()

    def _sort_new_mail(self) -> None:
        unconfirmed = last = self._withheld = 0
        while not self._is_held() and (batch := self.store.messages.unsorted(_BATCH, after=last)):
            last = batch[-1].id
            if (moving := self._decide(batch)) and not self._read_only:
                self._mover.send_planned(moving)
                unconfirmed += 1
            if unconfirmed == _BATCHES_PER_SCAN:
                self._confirm_moves()
                unconfirmed = 0
        if unconfirmed:
            self._confirm_moves()

    def _decide(self, messages: Sequence[Message]) -> set[int]:
        """Reach a verdict on each message, and enter the moves in the journal. Returns those to move."""
        store, now = self.store, self._clock()
        placements = store.placements.of(message.id for message in messages)
        places = {m.id: place for m in messages if (place := m.at_home(placements.get(m.id, ())))}
        fetched = fetch_mail(self.mailbox, places.values())
        put_off = {
            m.id for m in messages if m.id in fetched.missing and now - (m.placed_at or 0) < _ASKED_FOR
        }
        self._withheld += len(put_off)
        messages = [message for message in messages if message.id not in put_off]
        verdicts = self.decider(now).verdicts([m for m in messages if m.id in places], placements, fetched)

        allowed, tripped = self._apply_brake(verdicts, now)
        held = {verdict.message for verdict in verdicts[allowed:]}
        decided = {message.id: message for message in messages if message.id not in held}
        for message in decided.values():
            message.mark_decided()
        with store.transaction():
            store.messages.save(decided.values())
            self._mover.carry_out(verdicts[:allowed], places)
            store.tallies.add(now, seen=allowed)
            if tripped:
                store.facts[Fact.BRAKE] = tripped
                log.warning("The brake has tripped: %s. `mailimmune resume` releases it.", tripped)
        for verdict in verdicts[:allowed] if log.isEnabledFor(logging.DEBUG) else ():
            log.debug("%s", verdict_line(verdict, decided[verdict.message]))
        return {verdict.message for verdict in verdicts[:allowed] if verdict.outcome is Outcome.MOVING}

    def _apply_brake(self, verdicts: Sequence[Verdict], now: float) -> tuple[int, str | None]:
        """How many of the verdicts stand, and why the brake trips if it does."""
        settings, released_at = self.config.daemon, self.store.facts[Fact.BRAKE_RELEASED_AT] or 0
        moves = [verdict.by_engine and verdict.destination is not None for verdict in verdicts]
        if any(moves) and settings.brake and not settings.preview and abs(now - released_at) > _BRAKE_REST:
            guard = brake.Brake(self.store.verdicts.engine_moves(brake.MEMORY))
            for position, moving in enumerate(moves):
                if reason := guard.trips(now, moving):
                    return position, reason
        return len(verdicts), None

    def _confirm_moves(self) -> None:
        self.scanner.scan_all()
        self._finish_moves_and_learn()

    def _finish_moves_and_learn(self) -> None:
        if self._installation and self._installation.is_superseded(self.store, self.layout):
            self._mover.abandon(self.layout)
            self._caught_up = False
            self._installation.stand_by(self.store)
        while self.scanner.restarted:
            self.backfill.reach(self.scanner.restarted.pop(), _REREAD_AT_ONCE, self.layout)
        while not self._read_only and self._mover.step(self.layout):
            self.scanner.scan_all()
        learn.learn_from_moves(self.mailbox, self.learner, self.layout, self._clock())
        if self._installation:
            self._installation.note_cursors(self.store.folders.by_name())

    def _file_read_mail(self, grace: float) -> None:
        verdicts = self.store.verdicts.waiting_and_read(self._clock() - grace)
        if verdicts and not self._is_held():
            self.carry_out_earlier(verdicts)

    def carry_out_earlier(self, verdicts: Sequence[Verdict]) -> None:
        """For verdicts that were reached a while ago: the user may have handled the mail since."""
        messages = self.store.messages.get(verdict.message for verdict in verdicts)
        placements, places = self.store.placements.of(messages), {}
        for verdict in verdicts:
            message, copies = messages[verdict.message], placements.get(verdict.message, [])
            place = message.at_home(copies)
            verdict.time, verdict.outcome = self._clock(), Outcome.KEPT
            if place and message.may_be_sorted and not hindrance_to(verdict.destination, copies, self.layout):
                verdict.outcome, places[message.id] = Outcome.MOVING, place
        with self.store.transaction():
            self._mover.carry_out(verdicts, places)
        self._finish_moves_and_learn()

    def move_back(self, places: Iterable[Placement]) -> None:
        with self.store.transaction():
            self._mover.plan((place, INBOX) for place in places)
        self._finish_moves_and_learn()

    def learn_habits(self) -> None:
        learn.learn_from_habits(self.mailbox, self.learner, self.layout, self._clock())
        if not self._read_only:
            questions.note_questions(self.mailbox, self.store, self.layout, self._clock())

    @property
    def is_put_off(self) -> bool:
        """The server has refused something that the next round should ask for again."""
        unlisted = unlisted_in(self.store, INBOX, news=True)
        is_owed = self._mover.is_put_off or self.unsubscriber.is_busy or self.store.facts[Fact.ORDERS]
        return bool(self._withheld or unlisted or self.layout.busy or is_owed)

    def obstacle(self) -> MailimmuneError | None:
        """Why no mail gets sorted, although the rounds succeed."""
        if not self.mailbox.abilities.can_move:
            return MailimmuneError(CANNOT_MOVE, "Ask the provider for MOVE or UIDPLUS.")
        if self.layout.later in self.layout.unreadable:
            return MailimmuneError(
                f"The server will not open {self.layout.later}.", "Check it in your mail client."
            )
        latest = self.store.verdicts.newest(_FAILURES_IN_A_ROW)
        if len(latest) == _FAILURES_IN_A_ROW and all(verdict.reason == NOT_ASSESSED for verdict in latest):
            return MailimmuneError(
                "The latest messages could not be assessed.", "Please report this, with its log."
            )
        return None

    def warnings(self) -> list[str]:
        gone = missing_folders(self.layout, self.config)
        withheld = self._withheld + len(unlisted_in(self.store, INBOX, news=True))
        return [
            *([f"The server has not yet handed over {plural(withheld, 'new message')}."] if withheld else []),
            *filter(None, [(self.store.facts[Fact.DIGEST_REFUSED] or {}).get("text")]),
            *(f"The folder {name!r} has gone from the server. Update {key}." for name, key in gone.items()),
            *(f"The server will not open the folder {name!r}." for name in sorted(self.layout.unreadable)),
        ]

    def _is_held(self) -> bool:
        return bool(self.store.facts[Fact.PAUSED_AT] or self.store.facts[Fact.BRAKE])

    def _prune(self) -> None:
        is_timely = retention.prune(self.learner, self.config.daemon.retention_days * DAY, self._clock())
        if is_timely and self.config.folders.expire_days and not (self._read_only or self._is_held()):
            self.expire(self.config.folders.expire_days)
        with self.store.transaction():
            self.store.facts[Fact.LOOKED_AT] = self.scanner.last_scan
