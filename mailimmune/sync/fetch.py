"""Fetch and parse messages, so that one bad message holds up no other."""

import logging
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field

from mailimmune.batches import batched, grouped
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.message import Envelope, LimitError, Mail
from mailimmune.mail.parse import parse
from mailimmune.store.records import Placement

log = logging.getLogger(__name__)

_BODIES_AT_ONCE = 125  # at most 8 MB


@dataclass
class Fetched:
    """By message id. What the server did not hand over is in neither."""

    mail: dict[int, Mail] = field(default_factory=dict)
    unreadable: dict[int, tuple[Envelope, str]] = field(default_factory=dict)  # with the reason


def fetch_mail(mailbox: Mailbox, placements: Iterable[Placement]) -> Fetched:
    return parse_all(fetch_bytes(mailbox, placements))


def fetch_bytes(mailbox: Mailbox, placements: Iterable[Placement]) -> Iterator[tuple[int, bytes]]:
    for folder, group in grouped(placements, lambda placement: placement.folder).items():
        for batch in batched(group, _BODIES_AT_ONCE):
            messages = {placement.uid: placement.message for placement in batch}
            with suppress(RefusedError):
                yield from ((messages[uid], raw) for uid, raw in mailbox.texts(folder, messages).items())


def parse_all(messages: Iterable[tuple[int, bytes]]) -> Fetched:
    fetched = Fetched()
    for message, raw in messages:
        try:
            fetched.mail[message] = parse(raw)
        except LimitError as error:
            fetched.unreadable[message] = (read_envelope(raw), str(error))
        except Exception:
            log.exception("A message could not be read, and is left alone.")
            fetched.unreadable[message] = (read_envelope(raw), "it could not be read")
    return fetched
