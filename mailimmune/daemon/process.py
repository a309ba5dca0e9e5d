"""Start and stop: the lock, the database, signals, and the record of a failure that ends the process."""

import signal
from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager, suppress

from mailimmune.config.load import load_config
from mailimmune.config.schema import Config
from mailimmune.daemon import systemd
from mailimmune.daemon.lock import Waker, is_running, ownership
from mailimmune.daemon.loop import AnswerRequests, Loop
from mailimmune.daemon.monitor import Monitor
from mailimmune.errors import AlreadyRunningError, MailimmuneError
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import Mailbox
from mailimmune.paths import database_path
from mailimmune.store.database import open_store, scratch_store
from mailimmune.sync.history import Progress
from mailimmune.sync.learner import Learner

_GRACE_SECONDS = 1


class _Interrupted(BaseException):
    """The step in hand is dropped. That is as safe as a crash, which every step is built to survive."""


def run_mailbox(
    name: str, answer: AnswerRequests, *, once: bool, dry_run: bool, preview: bool, progress: Progress
) -> None:
    monitor = Monitor(name, once=once, keep_record=not dry_run)
    try:
        with suppress(_Interrupted), _stopped_by_signals() as on_stop:
            config = monitor.config = load_config(name)
            if preview or dry_run:
                config = config.model_copy(
                    update={"daemon": config.daemon.model_copy(update={"preview": True})}
                )
            with open_loop(config, answer, monitor, progress, dry_run=dry_run) as loop:
                on_stop.append(loop.stop)
                systemd.notify("READY=1")
                if once:
                    loop.run_once()
                else:
                    loop.run_forever()
    except AlreadyRunningError:
        raise
    except Exception as error:
        unexpected = MailimmuneError(
            f"It stopped on an error: {error!r}.", "See its log, and the free disk space."
        )
        if not is_running(name):  # a second start with a broken config says nothing about the first
            monitor.failed(error if isinstance(error, MailimmuneError) else unexpected)
        raise
    systemd.notify("STOPPING=1")


def _connect(config: Config) -> Mailbox:
    return connect(config, on_answer=systemd.feed_watchdog)


@contextmanager
def open_loop(
    config: Config,
    answer: AnswerRequests,
    monitor: Monitor,
    progress: Progress,
    *,
    dry_run: bool = False,
    connect: Callable[[Config], Mailbox] = _connect,
) -> Iterator[Loop]:
    path = database_path(config.name)
    with ExitStack() as stack:
        if dry_run:
            store = stack.enter_context(scratch_store(path))
            with store.transaction():
                store.requests.expire(before=float("inf"))
        else:
            stack.enter_context(ownership(config.name, config.imap.account_key))
            store = stack.enter_context(open_store(path))
        waker = stack.enter_context(closing(Waker(None if dry_run else config.name)))
        yield Loop(
            config, Learner(config, store), connect, answer, monitor, waker, progress, read_only=dry_run
        )


@contextmanager
def _stopped_by_signals() -> Iterator[list[Callable[[], None]]]:
    """A signal calls what has been put in the list. What has not stopped a second later is interrupted."""
    on_stop: list[Callable[[], None]] = []

    def ask_to_stop(*_: object) -> None:
        if not on_stop:
            raise _Interrupted
        signal.setitimer(signal.ITIMER_REAL, _GRACE_SECONDS)
        on_stop.pop()()

    def interrupt(*_: object) -> None:
        raise _Interrupted

    handlers = {signal.SIGTERM: ask_to_stop, signal.SIGINT: ask_to_stop, signal.SIGALRM: interrupt}
    earlier = {number: signal.signal(number, handler) for number, handler in handlers.items()}
    try:
        yield on_stop
    finally:
        if not on_stop:
            signal.setitimer(signal.ITIMER_REAL, 0)
        for number, handler in earlier.items():
            signal.signal(number, handler)
