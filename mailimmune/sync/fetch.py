"""Fetch and parse messages, so that one bad message holds up no other."""

import logging
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field

from mailimmune.batches import batched, grouped
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.message import Envelope, LimitError, Mail
from mailimmune.mail.parse import parse
from mailimmune.policy.lessons import INBOX
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Placement

log = logging.getLogger(__name__)

_BODIES_AT_ONCE = 125  # at most 8 MB, and 32 MB if all are long


@dataclass
class Fetched:
    """By message id."""

    mail: dict[int, Mail] = field(default_factory=dict)
    unreadable: dict[int, tuple[Envelope, str]] = field(default_factory=dict)  # with the reason
    missing: set[int] = field(default_factory=set)  # withheld, or moved just now: a later round will tell


def fetch_mail(mailbox: Mailbox, placements: Iterable[Placement]) -> Fetched:
    """Raises TryLaterError if the server hands over nothing from the inbox."""
    placements = list(placements)
    fetched = parse_all(fetch_bytes(mailbox, placements))
    fetched.missing = (
        {place.message for place in placements} - fetched.mail.keys() - fetched.unreadable.keys()
    )
    return fetched


def name_mail(mailbox: Mailbox, store: Store, messages: Iterable[Message], now: float) -> None:
    """So that `log` and `why` can tell of mail that was never sorted. The caller saves them."""
    nameless = {message.id: message for message in messages if not message.named_at}
    found = store.placements.of(nameless)
    for key, mail in fetch_mail(mailbox, (places[0] for places in found.values())).mail.items():
        nameless[key].name(mail.envelope, now)


def fetch_bytes(mailbox: Mailbox, placements: Iterable[Placement]) -> Iterator[tuple[int, bytes]]:
    for folder, group in grouped(placements, lambda placement: placement.folder).items():
        for batch in batched(group, _BODIES_AT_ONCE):
            messages = {placement.uid: placement.message for placement in batch}
            try:
                yield from ((messages[uid], raw) for uid, raw in mailbox.texts(folder, messages).items())
            except RefusedError as error:
                if folder == INBOX and isinstance(error, TryLaterError):
                    raise
                break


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
