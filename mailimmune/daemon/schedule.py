"""Timed jobs. They run on the scheduler's thread, so all they do is ask the loop to act."""

from collections.abc import Iterator
from contextlib import contextmanager
from queue import SimpleQueue

from apscheduler.executors.debug import DebugExecutor
from apscheduler.schedulers.background import BackgroundScheduler

from mailimmune.config.schema import Config
from mailimmune.daemon.keeper import Job
from mailimmune.daemon.lock import Bell
from mailimmune.durations import HOUR, MINUTE

# The digest's hour is checked rather than scheduled: by then a laptop may be in another time zone.
_INTERVALS = {Job.LOOK_EVERYWHERE: 5 * MINUTE, Job.DIGEST: MINUTE, Job.SETTLE: HOUR, Job.AGE: HOUR}


@contextmanager
def timed_jobs(config: Config, due: SimpleQueue[Job], bell: Bell) -> Iterator[None]:
    scheduler = BackgroundScheduler(
        timezone="UTC",
        executors={"default": DebugExecutor()},  # runs a job where it falls due, with no pool of threads
        job_defaults={"coalesce": True, "misfire_grace_time": None},
    )
    scheduler.add_job(bell.ring, "interval", seconds=config.daemon.scan_seconds)
    for job, seconds in _INTERVALS.items():
        scheduler.add_job(due.put, "interval", [job], seconds=seconds)
    scheduler.start()
    try:
        yield
    finally:
        scheduler.shutdown(wait=False)
