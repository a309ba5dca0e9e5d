"""Fetch and parse messages, so that one bad message holds up no other."""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress

from mailimmune.batches import batched, grouped
from mailimmune.daemon.desk import Desk, at_home
from mailimmune.imap.mailbox import RefusedError
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.message import Envelope, LimitError, Mail
from mailimmune.mail.parse import parse
from mailimmune.store.records import Message, Placement

log = logging.getLogger(__name__)

_BODIES_AT_ONCE = 125  # at most 8 MB


class Reading:
    """By message id. What the server did not hand over is in neither."""

    def __init__(self, desk: Desk, placements: Iterable[Placement]) -> None:
        self.mail: dict[int, Mail] = {}
        self.unreadable: dict[int, tuple[Envelope, str]] = {}
        for folder, group in grouped(placements, lambda placement: placement.folder).items():
            for batch in batched(group, _BODIES_AT_ONCE):
                messages = {placement.uid: placement.message for placement in batch}
                with suppress(RefusedError):
                    for uid, raw in desk.mailbox.bodies(folder, messages).items():
                        self._parse(messages[uid], raw)
                desk.pulse()

    def _parse(self, message: int, raw: bytes) -> None:
        try:
            self.mail[message] = parse(raw)
        except LimitError as error:
            self.unreadable[message] = (read_envelope(raw), str(error))
        except Exception:
            log.exception("A message could not be read, and is left alone.")
            self.unreadable[message] = (read_envelope(raw), "it could not be read")


def read_at_home(desk: Desk, messages: Sequence[Message]) -> Reading:
    placements = desk.store.placements.of(message.id for message in messages)
    homes = (at_home(message, placements.get(message.id, ())) for message in messages)
    return Reading(desk, filter(None, homes))
