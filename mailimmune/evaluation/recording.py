"""A mailbox ready for replay, whether it came from disk or from a server."""

import multiprocessing
import signal
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from multiprocessing.connection import Connection

from mailimmune.antigen.mail import LimitError, Mail
from mailimmune.antigen.parse import parse
from mailimmune.batches import batched
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.replay import Recorded
from mailimmune.evaluation.sources import Stored

BATCH = 200  # messages parsed ahead of the replay


@dataclass(frozen=True, slots=True)
class Recording:
    folders: list[str]
    size: int
    messages: Iterable[Recorded]  # oldest first; may be good for one pass only


def in_memory(messages: Sequence[Recorded]) -> Recording:
    return Recording(sorted({message.folder for message in messages}), len(messages), messages)


def from_disk(stored: Sequence[Stored]) -> Recording:
    """Messages are read as their turn comes: by a second process, when there are enough to repay one."""
    messages = _read_ahead(stored) if len(stored) > 2 * BATCH else map(_recorded, stored)
    return Recording(sorted({message.folder for message in stored}), len(stored), messages)


def _read_ahead(stored: Sequence[Stored]) -> Iterator[Recorded]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    reader = multiprocessing.Process(target=_send_batches, args=(stored, receiver, sender), daemon=True)
    reader.start()
    sender.close()
    try:
        for _ in range(0, len(stored), BATCH):
            if isinstance(batch := receiver.recv(), MailimmuneError):
                raise batch
            yield from batch
    except EOFError:
        raise MailimmuneError("The process that reads the mail stopped.", "Check the free memory.") from None
    finally:
        receiver.close()
        reader.join()


def _send_batches(stored: Sequence[Stored], receiver: Connection, sender: Connection) -> None:
    # However the replay ends, even by Ctrl-C, the closed pipe then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    receiver.close()
    with suppress(BrokenPipeError):
        try:
            for batch in batched(map(_recorded, stored), BATCH):
                sender.send(batch)
        except MailimmuneError as error:
            sender.send(error)


def _recorded(message: Stored) -> Recorded:
    return Recorded(message.folder, datetime.fromtimestamp(message.arrived or 0, UTC), _parsed(message))


def _parsed(message: Stored) -> Mail | None:
    try:
        return parse(message.read())
    except LimitError:
        return None
