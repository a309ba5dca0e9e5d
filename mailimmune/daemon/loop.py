"""The loop: sync, wait, and come back after a failure."""

import logging
import random
import select
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, field
from queue import SimpleQueue

from mailimmune.config.schema import Config
from mailimmune.daemon import systemd
from mailimmune.daemon.desk import Learner
from mailimmune.daemon.keeper import Job, Keeper
from mailimmune.daemon.learning.history import Progress
from mailimmune.daemon.lock import Bell
from mailimmune.daemon.memory import release_memory
from mailimmune.daemon.requests import answer_requests
from mailimmune.daemon.schedule import timed_jobs
from mailimmune.daemon.vitals import Vitals
from mailimmune.durations import MINUTE, spoken
from mailimmune.errors import UnreachableError
from mailimmune.imap.mailbox import Mailbox, RefusedError

log = logging.getLogger(__name__)

_FIRST_BACKOFF = 1
_LONGEST_BACKOFF = 5 * MINUTE
_STEADY_ROUNDS = 2  # a connection that has synced, waited and synced again starts the back-off afresh
# News that comes just as IDLE starts can hide in a read buffer, and it is likeliest right after other news.
_FIRST_WAIT = 0.25
_SHORTEST_ROUND = 0.02  # however much the server chatters


@dataclass
class Loop:
    learner: Learner
    connect: Callable[[Config], Mailbox]
    vitals: Vitals
    bell: Bell
    progress: Progress
    hands_off: bool = False
    _stopping: bool = False
    _healthy_rounds: int = 0
    _due: SimpleQueue[Job] = field(default_factory=SimpleQueue)

    def stop(self) -> None:
        self._stopping = True
        self.bell.ring()

    def run_once(self) -> None:
        with closing(self.connect(self.learner.config)) as mailbox:
            keeper = self._keeper(mailbox)
            self._round(keeper, set(Job), read_grace=0)
            while not self._stopping and keeper.backfill.step():
                answer_requests(self.learner, keeper)

    def run_forever(self) -> None:
        backoff: float = _FIRST_BACKOFF
        with timed_jobs(self.learner.config, self._due, self.bell):
            while not self._stopping:
                self._healthy_rounds = 0
                try:
                    with closing(self.connect(self.learner.config)) as mailbox:
                        self._watch(self._keeper(mailbox))
                except (UnreachableError, RefusedError) as error:
                    # On a first start the likely cause is the config, and waiting would not mend it.
                    if not self.learner.store.folders.by_name():
                        raise
                    backoff = _FIRST_BACKOFF if self._healthy_rounds >= _STEADY_ROUNDS else backoff
                    self._wait_out(error, backoff * random.uniform(1, 1.25))
                    backoff = min(backoff * 2, _LONGEST_BACKOFF)

    def _keeper(self, mailbox: Mailbox) -> Keeper:
        return Keeper(
            self.learner,
            mailbox,
            hands_off=self.hands_off,
            pulse=systemd.feed_watchdog,
            progress=self.progress,
        )

    def _watch(self, keeper: Keeper) -> None:
        config, store = self.learner.config, self.learner.store
        jobs = set(Job)
        while not self._stopping:
            started, newest = time.monotonic(), store.placements.last_id()
            self._round(keeper, jobs, config.daemon.read_grace_seconds)
            self._healthy_rounds += 1
            if self._healthy_rounds == 1:
                log.info("Watching the inbox of %s.", config.name)
            had_news = store.placements.last_id() != newest
            if had_news or jobs:
                release_memory()
            if not keeper.backfill.step():
                time.sleep(max(0, started + _SHORTEST_ROUND - time.monotonic()))
                seconds = _FIRST_WAIT if had_news else systemd.longest_wait()
                keeper.desk.mailbox.wait(seconds, self.bell.descriptor)
            self.bell.silence()
            jobs = {self._due.get() for _ in range(self._due.qsize())}

    def _round(self, keeper: Keeper, jobs: set[Job], read_grace: float) -> None:
        keeper.catch_up(everywhere=Job.LOOK_EVERYWHERE in jobs)
        answer_requests(self.learner, keeper)
        keeper.sort(read_grace)
        keeper.do(jobs)
        self.vitals.synced(keeper.warnings(), self.learner.config.daemon.preview)
        systemd.feed_watchdog()

    def _wait_out(self, error: UnreachableError | RefusedError, seconds: float) -> None:
        seconds = max(seconds, error.retry_after if isinstance(error, UnreachableError) else 0)
        log.warning("%s Trying again in %s.", error, spoken(seconds))
        self.vitals.failed(error)
        deadline = time.monotonic() + seconds
        while not self._stopping and (left := deadline - time.monotonic()) > 0:
            # A restart would not bring the server back, so waiting as planned counts as progress.
            systemd.feed_watchdog()
            select.select([self.bell.descriptor], [], [], min(left, systemd.longest_wait()))
            self.bell.silence()
            answer_requests(self.learner, None)
