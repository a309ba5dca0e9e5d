"""A mailbox ready for replay, whether it came from disk or from a server."""

import multiprocessing
import signal
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass
from datetime import UTC, datetime
from multiprocessing.connection import Connection

from mailimmune.antigen.genes import with_genes
from mailimmune.antigen.lexicon import Lexicon
from mailimmune.batches import batched
from mailimmune.errors import MailimmuneError
from mailimmune.evaluation.replay import Recorded
from mailimmune.evaluation.sources import Stored
from mailimmune.mail.message import LimitError
from mailimmune.mail.parse import parse

BATCH = 200  # messages parsed ahead of the replay

OpenLexicon = Callable[[], Lexicon]  # a Lexicon itself cannot be sent to another process


@dataclass(frozen=True, slots=True)
class Recording:
    folders: list[str]
    size: int
    messages: Iterable[Recorded]  # oldest first; may be good for one pass only


def in_memory(messages: Sequence[Recorded]) -> Recording:
    return Recording(sorted({message.folder for message in messages}), len(messages), messages)


def from_disk(stored: Sequence[Stored], genes_by: OpenLexicon | None = None) -> Recording:
    """Messages are read as their turn comes: by a second process, when there are enough to repay one.

    With `genes_by` the reader also makes the default engine's genes, which is half the work of a replay.
    """
    read = _read_ahead if len(stored) > 2 * BATCH else _read
    return Recording(sorted({message.folder for message in stored}), len(stored), read(stored, genes_by))


def _read(stored: Sequence[Stored], genes_by: OpenLexicon | None) -> Iterator[Recorded]:
    lexicon = genes_by() if genes_by else None
    for message in stored:
        arrived = datetime.fromtimestamp(message.arrived or 0, UTC)
        try:
            mail = parse(message.read())
        except LimitError:
            yield Recorded(message.folder, arrived, None)
        else:
            yield Recorded(message.folder, arrived, with_genes(mail, lexicon) if lexicon else mail)


def _read_ahead(stored: Sequence[Stored], genes_by: OpenLexicon | None) -> Iterator[Recorded]:
    receiver, sender = multiprocessing.Pipe(duplex=False)
    reader = multiprocessing.Process(target=_send, args=(stored, genes_by, receiver, sender), daemon=True)
    reader.start()
    sender.close()
    try:
        left = len(stored)
        while left:
            if isinstance(batch := receiver.recv(), MailimmuneError):
                raise batch
            left -= len(batch)
            yield from batch
    except EOFError:
        raise MailimmuneError("The process that reads the mail stopped.", "Check the free memory.") from None
    finally:
        receiver.close()
        reader.join()


def _send(
    stored: Sequence[Stored], genes_by: OpenLexicon | None, receiver: Connection, sender: Connection
) -> None:
    # However the replay ends, even by Ctrl-C, the closed pipe then ends this process.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    receiver.close()
    with suppress(BrokenPipeError):
        try:
            for batch in batched(_read(stored, genes_by), BATCH):
                sender.send(batch)
        except MailimmuneError as error:
            sender.send(error)
