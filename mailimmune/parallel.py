"""Spread a command's batches of work over the cores. The daemon never does."""

import gc
import multiprocessing
import os
import signal
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import AbstractContextManager, ExitStack
from functools import cached_property
from typing import Any, Generic, TypeVar

from mailimmune.errors import MailimmuneError

T = TypeVar("T")
R = TypeVar("R")

# Opens what the work needs, and gives the function that does one batch. It must be picklable.
Setup = Callable[[], AbstractContextManager[Callable[[T], R]]]

_MOST_PROCESSES = 6  # each may hold a model
MESSAGES_A_PROCESS = 250  # fewer do not repay starting one
_AHEAD = 2  # batches for each process, which bounds the memory


def in_parallel(setup: Setup[T, R], batches: Iterable[T], messages: int) -> Generator[R, None, None]:
    """Each batch's result, in order. `setup` runs once in each process. `messages` is their total."""
    processes = min(os.cpu_count() or 1, _MOST_PROCESSES, messages // MESSAGES_A_PROCESS)
    if processes < 2:
        with setup() as work:
            yield from map(work, batches)
        return
    pool = ProcessPoolExecutor(processes, initializer=_Worker.start, initargs=(setup,))
    pending: deque[Future[R]] = deque()
    try:
        for batch in batches:
            pending.append(pool.submit(_Worker.do, batch))
            if len(pending) > _AHEAD * processes:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    except BrokenProcessPool:
        raise MailimmuneError("A process that reads the mail stopped.", "Check the free memory.") from None
    finally:
        pool.shutdown(cancel_futures=True)


class _Worker(Generic[T, R]):
    current: "_Worker[Any, Any]"

    def __init__(self, setup: Setup[T, R]) -> None:
        self._setup, self._opened = setup, ExitStack()

    @classmethod
    def start(cls, setup: Setup[T, R]) -> None:
        cls.current = cls(setup)
        gc.freeze()  # or collecting would copy every page that it shares with the command
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the command reports it, once
        threading.Thread(target=_end_with_parent, daemon=True).start()

    @classmethod
    def do(cls, batch: T) -> Any:
        return cls.current._work(batch)

    @cached_property
    def _work(self) -> Callable[[T], R]:
        """Set up with the first batch, since only a batch's error reaches the command."""
        return self._opened.enter_context(self._setup())


def _end_with_parent() -> None:
    """The pool of a command that was killed would otherwise wait for ever."""
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)
