"""One owner per mailbox, and a pipe to wake it. The system frees a dead process's locks."""

import fcntl
import os
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from mailimmune.errors import AlreadyRunningError
from mailimmune.paths import make_private_dir, state_dir

_PATIENCE_SECONDS = 0.2  # `is_running` holds the lock for an instant


@contextmanager
def ownership(name: str, account: str) -> Iterator[None]:
    """`account` tells when two configs point at the same mailbox."""
    directory = state_dir(name)
    claims = {
        directory / "lock": f"mailimmune is already running for {name}.",
        directory.parent
        / ".locks"
        / account: "mailimmune is already running for this account, under another name.",
    }
    with ExitStack() as stack:
        for path, problem in claims.items():
            make_private_dir(path.parent)
            descriptor = os.open(path, os.O_CREAT | os.O_RDWR, 0o600)
            stack.callback(os.close, descriptor)
            deadline = time.monotonic() + _PATIENCE_SECONDS
            while not _try_lock(descriptor, fcntl.LOCK_EX):
                if time.monotonic() > deadline:
                    raise AlreadyRunningError(problem, "See `mailimmune status`, and stop that one first.")
                time.sleep(_PATIENCE_SECONDS / 10)
        yield


def is_running(name: str) -> bool:
    try:
        with (state_dir(name) / "lock").open() as file:
            return not _try_lock(file.fileno(), fcntl.LOCK_SH)
    except FileNotFoundError:
        return False


def _try_lock(descriptor: int, kind: int) -> bool:
    try:
        fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
    except BlockingIOError:
        return False
    return True


def _pipe_path(name: str) -> Path:
    return state_dir(name) / "wake"


class Waker:
    """Wakes the loop from IDLE: a pipe that timed jobs, signals and commands write to."""

    def __init__(self, name: str | None) -> None:
        """Without a name, no other process can use it."""
        if name is None:
            self.descriptor, self._writer = os.pipe()
        else:
            _pipe_path(name).unlink(missing_ok=True)
            os.mkfifo(_pipe_path(name), 0o600)
            self.descriptor = os.open(_pipe_path(name), os.O_RDONLY | os.O_NONBLOCK)
            self._writer = os.open(_pipe_path(name), os.O_WRONLY)
        os.set_blocking(self.descriptor, False)
        os.set_blocking(self._writer, False)

    def wake(self) -> None:
        with suppress(BlockingIOError):
            os.write(self._writer, b".")

    def clear(self) -> None:
        with suppress(BlockingIOError):
            os.read(self.descriptor, 65536)

    def close(self) -> None:
        os.close(self.descriptor)
        os.close(self._writer)


def wake_daemon(name: str) -> None:
    with (
        suppress(OSError),
        os.fdopen(os.open(_pipe_path(name), os.O_WRONLY | os.O_NONBLOCK), "wb", 0) as pipe,
    ):
        pipe.write(b".")
