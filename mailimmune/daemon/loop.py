"""The loop: sync, wait, and come back after a failure."""

import logging
import math
import random
import select
import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from queue import SimpleQueue

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from mailimmune.config.schema import Config
from mailimmune.daemon import systemd
from mailimmune.daemon.lock import Waker
from mailimmune.daemon.memory import release_memory
from mailimmune.daemon.monitor import Monitor
from mailimmune.durations import HOUR, MINUTE, spoken
from mailimmune.errors import UnreachableError
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError
from mailimmune.sync.history import Progress
from mailimmune.sync.installation import Installation, StandingByError
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Job, Sync

log = logging.getLogger(__name__)

_FIRST_BACKOFF = 1
_LONGEST_BACKOFF = 5 * MINUTE
_STEADY_ROUNDS = 2  # a connection that has synced, waited and synced again starts the back-off afresh
_SECOND_LOOK = 1  # a client that moves by COPY marks the original a moment later
_FILING_LOOKS = 7  # seconds between rounds when mail that has been read is about to be filed
_WORK_BETWEEN_RELEASES = 0.5  # seconds of the processor; less leaves little memory to hand back
_SHORTEST_ROUND = 0.02  # however much the server chatters
# The digest's hour is checked rather than scheduled: by then a laptop may be in another time zone.
_INTERVALS = {Job.FULL_SCAN: 15 * MINUTE, Job.DIGEST: MINUTE, Job.LEARN_HABITS: HOUR, Job.PRUNE: HOUR}

AnswerRequests = Callable[[Learner, Sync | None], None]  # with no Sync while the server cannot be reached


@dataclass
class Loop:
    config: Config
    learner: Learner
    connect: Callable[[Config], Mailbox]
    answer_requests: AnswerRequests
    monitor: Monitor
    waker: Waker
    progress: Progress
    read_only: bool = False
    _stopping: bool = False
    _standing_by: bool = False
    _healthy_rounds: int = 0
    _due: SimpleQueue[Job] = field(default_factory=SimpleQueue)

    def stop(self) -> None:
        self._stopping = True
        self.waker.wake()

    def run_once(self) -> None:
        with closing(self.connect(self.config)) as mailbox:
            sync = self._sync(mailbox)
            self._round(sync, set(Job), read_grace=0)
            if sync.unsubscriber.is_busy:
                sync.unsubscriber.collect(seconds=None)
                self._round(sync, {Job.DIGEST}, read_grace=0)
            while not (self._stopping or self._standing_by) and sync.backfill.step(sync.layout):
                self.answer_requests(self.learner, sync)

    def run_forever(self) -> None:
        backoff: float = _FIRST_BACKOFF
        with self._timed_jobs() as scheduler:
            while not self._stopping:
                self._healthy_rounds = 0
                try:
                    with closing(self.connect(self.config)) as mailbox:
                        self._watch(self._sync(mailbox), scheduler)
                except (UnreachableError, RefusedError) as error:
                    # On a first start the likely cause is the config, and waiting would not mend it.
                    if not self.learner.store.folders.by_name() and not _will_pass(error):
                        raise
                    backoff = _FIRST_BACKOFF if self._healthy_rounds >= _STEADY_ROUNDS else backoff
                    self._wait_out(error, backoff * random.uniform(1, 1.25))
                    backoff = min(backoff * 2, _LONGEST_BACKOFF)

    def _sync(self, mailbox: Mailbox) -> Sync:
        return Sync(
            self.config,
            mailbox,
            self.learner,
            read_only=self.read_only,
            installation=Installation(self.config),
            progress=self.progress,
        )

    @contextmanager
    def _timed_jobs(self) -> Iterator[BackgroundScheduler]:
        """They run on the scheduler's thread, so all they do is ask the loop to act."""
        scheduler = BackgroundScheduler(
            timezone="UTC",
            executors={"default": DebugExecutor()},  # runs a job where it falls due, with no pool of threads
            job_defaults={"coalesce": True, "misfire_grace_time": None},
        )
        for job, seconds in _INTERVALS.items():
            scheduler.add_job(self._due.put, "interval", [job], seconds=seconds)
        scheduler.start()
        try:
            yield scheduler
        finally:
            scheduler.shutdown(wait=False)

    def _watch(self, sync: Sync, scheduler: BackgroundScheduler) -> None:
        config, store = self.config, self.learner.store
        jobs, retry, released_at = set(Job), float(_FIRST_BACKOFF), 0.0
        while not self._stopping:
            started, newest = time.monotonic(), store.placements.last_id()
            self._round(sync, jobs, config.daemon.read_grace_seconds)
            self._healthy_rounds += 1
            if self._healthy_rounds == 1 and not self._standing_by:
                sync.decider(time.time()).warm_up()
                log.info("Watching the inbox of %s.", config.name)
            had_news = store.placements.last_id() != newest
            if self._standing_by or not sync.backfill.step(sync.layout):
                if time.process_time() > released_at + _WORK_BETWEEN_RELEASES:
                    release_memory(store)
                    released_at = time.process_time()
                time.sleep(max(0, started + _SHORTEST_ROUND - time.monotonic()))
                retry = min(retry * 2, _LONGEST_BACKOFF) if sync.is_put_off else _FIRST_BACKOFF
                soon = _SECOND_LOOK if had_news else retry if sync.is_put_off else math.inf
                sync.mailbox.wait(min(soon, self._usual_wait()), self.waker.descriptor)
            self.waker.clear()
            _mend_schedule(scheduler)
            jobs = {self._due.get() for _ in range(self._due.qsize())}

    def _usual_wait(self) -> float:
        settings, waiting = self.config.daemon, self.learner.store.verdicts.waiting_and_read
        seconds, due = (
            min(settings.scan_seconds, systemd.longest_wait()),
            time.time() - settings.read_grace_seconds,
        )
        return min(seconds, _FILING_LOOKS) if len(waiting(due + seconds)) > len(waiting(due)) else seconds

    def _round(self, sync: Sync, jobs: set[Job], read_grace: float) -> None:
        self.answer_requests(self.learner, sync)
        try:
            sync.run(jobs, read_grace)
        except StandingByError as standing_by:
            self._standing_by = True
            self.monitor.synced([], self.config.daemon.preview, standing_by)
        else:
            self._standing_by = False
            self.monitor.synced(sync.warnings(), self.config.daemon.preview, sync.obstacle())
        systemd.feed_watchdog()

    def _wait_out(self, error: UnreachableError | RefusedError, seconds: float) -> None:
        seconds = max(seconds, error.retry_after if isinstance(error, UnreachableError) else 0)
        log.warning("%s Trying again in %s.", error, spoken(seconds))
        self.monitor.failed(error)
        deadline = time.monotonic() + seconds
        while not self._stopping and (left := deadline - time.monotonic()) > 0:
            # A restart would not bring the server back, so waiting as planned counts as progress.
            systemd.feed_watchdog()
            select.select([self.waker.descriptor], [], [], min(left, systemd.longest_wait()))
            self.waker.clear()
            self.answer_requests(self.learner, None)


def _mend_schedule(scheduler: BackgroundScheduler) -> None:
    """After the clock has been set back, a job would wait for as long as the clock had been ahead."""
    now = datetime.now(UTC)
    for job in scheduler.get_jobs():
        if job.next_run_time > now + job.trigger.interval:
            job.modify(next_run_time=now)


def _will_pass(error: UnreachableError | RefusedError) -> bool:
    """The server itself has said so."""
    return isinstance(error, TryLaterError) or (isinstance(error, UnreachableError) and error.retry_after > 0)
