"""One round, from a message's arrival to its move. The daemon, the commands and `evaluate` all run this."""

import logging
import time
from collections.abc import Collection, Iterable, Mapping, Sequence
from enum import Enum, auto

from mailimmune.config.schema import Config
from mailimmune.durations import DAY, HOUR, Clock
from mailimmune.imap.mailbox import CANNOT_MOVE, Mailbox
from mailimmune.policy import brake
from mailimmune.policy.layout import Layout
from mailimmune.policy.lessons import INBOX
from mailimmune.reports.wording import verdict_line
from mailimmune.store.controls import Fact
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync import history, learn, notices
from mailimmune.sync.backfill import Backfill
from mailimmune.sync.decide import Decider, hindrance_to
from mailimmune.sync.fetch import fetch_mail
from mailimmune.sync.folders import missing_folders
from mailimmune.sync.index import unlisted_in
from mailimmune.sync.learner import Learner
from mailimmune.sync.moves import Mover
from mailimmune.sync.scan import Scanner
from mailimmune.sync.standings import Standings
from mailimmune.text import plural

log = logging.getLogger(__name__)

_BATCH = 250
_BATCHES_PER_SCAN = 4  # sent before any is confirmed, so that a burst waits for fewer scans
_BRAKE_REST = DAY  # once released, it lets the rest of the flood through
_ASKED_FOR = 7 * DAY  # new mail that the server withholds for longer is left in the inbox for good
_MOST_VERDICTS = 25_000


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
        progress: history.Progress = history.no_progress,
    ) -> None:
        self.config, self.mailbox, self.learner, self.store = config, mailbox, learner, learner.store
        self._clock, self._read_only, self._progress = clock, read_only, progress
        self.scanner = Scanner(config, mailbox, self.store, clock, may_create=not read_only)
        self.backfill = Backfill(mailbox, self.store, self.scanner.indexer)
        self._mover = Mover(mailbox, learner, clock)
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

    def run(self, jobs: Collection[Job] = (), read_grace: float = 0) -> None:
        self.catch_up(full=Job.FULL_SCAN in jobs)
        self._file_read_mail(read_grace)
        self._sort_new_mail()
        if Job.LEARN_HABITS in jobs:
            self.learn_habits()
        if Job.PRUNE in jobs:
            self._prune()
        if not self._read_only:
            notices.announce_troubles(self.config, self.mailbox, self.store, self._clock())
            if Job.DIGEST in jobs:
                notices.post_digest_if_due(
                    self.config, self.mailbox, self.learner, self.standings(), self._clock()
                )

    def catch_up(self, *, full: bool = False) -> None:
        """Index what has changed on the server, and learn what the user meant by it."""
        full = full or not self._caught_up
        if full:
            self.scanner.scan_all(thorough=True)
        else:
            self.scanner.scan_watched()
        self.learner.model.set_topics([topic for topic in self.layout.topics if topic in self.layout.roles])
        self._finish_moves_and_learn()
        if full or (self._owes_history and self.store.messages.unsorted(1)):
            self.backfill.retry(self.layout)
            history.choose_sample(self.store, self.backfill, self.layout, self._clock())
            history.learn_sample(self.mailbox, self.learner, self._clock(), self._progress)
            self._owes_history = self.backfill.was_refused or bool(self.store.messages.sampled())
        self.backfill.index_sent(self.layout)
        self._caught_up = True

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
        decider = Decider(self.config, store, self.learner.model, self.standings(), now)
        verdicts = decider.verdicts([m for m in messages if m.id in places], placements, fetched)

        allowed, tripped = self._apply_brake(verdicts, now)
        held = {verdict.message for verdict in verdicts[allowed:]}
        decided = {message.id: message for message in messages if message.id not in held}
        for message in decided.values():
            message.mark_decided()
        with store.transaction():
            store.messages.save(decided.values())
            self._carry_out(verdicts[:allowed], places)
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
        if any(moves) and settings.brake and not settings.preview and now - released_at > _BRAKE_REST:
            guard = brake.Brake(self.store.verdicts.engine_moves(brake.MEMORY))
            for position, moving in enumerate(moves):
                if reason := guard.trips(now, moving):
                    return position, reason
        return len(verdicts), None

    def _carry_out(self, verdicts: Sequence[Verdict], places: Mapping[int, Placement]) -> None:
        moving = [verdict for verdict in verdicts if verdict.outcome is Outcome.MOVING]
        if self.config.daemon.preview or not self.mailbox.abilities.can_move:
            for verdict in moving:
                verdict.outcome = Outcome.PREVIEWED
        else:
            self._mover.plan((places[v.message], v.destination) for v in moving if v.destination)
        self.store.verdicts.save(verdicts)

    def _confirm_moves(self) -> None:
        self.scanner.scan_all()
        self._finish_moves_and_learn()

    def _finish_moves_and_learn(self) -> None:
        while not self._read_only and self._mover.step(self.layout):
            self.scanner.scan_all()
        learn.learn_from_moves(self.mailbox, self.learner, self.layout, self._clock())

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
            self._carry_out(verdicts, places)
        self._finish_moves_and_learn()

    def move_back(self, places: Iterable[Placement]) -> None:
        with self.store.transaction():
            self._mover.plan((place, INBOX) for place in places)
        self._finish_moves_and_learn()

    def learn_habits(self) -> None:
        learn.learn_from_habits(self.mailbox, self.learner, self.layout, self._clock())

    @property
    def is_put_off(self) -> bool:
        """The server has refused something that the next round should ask for again."""
        unlisted = unlisted_in(self.store, INBOX, news=True)
        return bool(self._withheld or unlisted or self.layout.busy or self._mover.is_put_off)

    def warnings(self) -> list[str]:
        gone = missing_folders(self.layout, self.config)
        withheld = self._withheld + len(unlisted_in(self.store, INBOX, news=True))
        return [
            *([f"The server has not yet handed over {plural(withheld, 'new message')}."] if withheld else []),
            *([] if self.mailbox.abilities.can_move else [CANNOT_MOVE]),
            *(f"The folder {name!r} has gone from the server. Update {key}." for name, key in gone.items()),
            *(f"The server will not open the folder {name!r}." for name in sorted(self.layout.unreadable)),
        ]

    def _is_held(self) -> bool:
        return bool(self.store.facts[Fact.PAUSED_AT] or self.store.facts[Fact.BRAKE])

    def _prune(self) -> None:
        store, now = self.store, self._clock()
        horizon = now - self.config.daemon.retention_days * DAY
        with self.learner.learning():
            self.learner.model.age()
            store.verdicts.expire(horizon, _MOST_VERDICTS)
            store.messages.forget_names(horizon)
            store.requests.expire(now - DAY)
            # While a folder is being read again, its mail only seems to have vanished.
            if all(folder.indexed_from <= 1 for folder in store.folders.by_name().values()):
                store.messages.remove_vanished(horizon)
        with store.transaction():
            store.tallies.note_population(now, **store.learned.cell_counts())
            store.facts[Fact.LOOKED_AT] = self.scanner.last_scan
