"""Make sure that every move on the server that is not in our journal is the user's.

Another installation, or this one before its state was put back from a copy, could have made it.
"""

import json
import logging
import socket
import time
from collections.abc import Mapping
from contextlib import suppress
from hashlib import blake2b
from pathlib import Path
from typing import NoReturn

from mailimmune.config.schema import Config
from mailimmune.errors import MailimmuneError
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError
from mailimmune.paths import cache_dir, state_dir, write_private
from mailimmune.policy.layout import CLAIM, Layout, Role
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Folder
from mailimmune.sync.scan import Scanner

log = logging.getLogger(__name__)

_MACHINE_ID = Path("/etc/machine-id")
_HANDOVER_SECONDS = 2  # for the other to finish the moves that it has begun

Cursors = dict[str, tuple[int, int]]  # each folder's UIDVALIDITY and UIDNEXT


class StandingByError(MailimmuneError):
    """Another installation sorts this mailbox."""

    def __init__(self, name: str) -> None:
        super().__init__(
            "Another installation of mailimmune sorts this mailbox, so this one is standing by.",
            f"To sort from here instead, run `mailimmune resume {name}`.",
        )


class Installation:
    """One state folder on one machine. A copy of that folder is another installation."""

    def __init__(self, config: Config) -> None:
        machine = _MACHINE_ID.read_text() if _MACHINE_ID.is_file() else socket.gethostname()
        self.id = blake2b(f"{machine} {state_dir(config.name).resolve()}".encode(), digest_size=4).hexdigest()
        self._name, self._preview = config.name, config.daemon.preview
        self._cursors_path = cache_dir() / f"cursors-{self.id}-{config.imap.account_key}.json"
        self._noted: Cursors = {}

    def is_superseded(self, store: Store, layout: Layout) -> bool:
        """A new installation takes over, unless it only previews. One that was taken over from stands by."""
        claim, known = _top_claim(layout), store.facts[Fact.CLAIM] or {}
        if known.get("by") != self.id:
            return bool(claim) and self._preview and not known.get("resumed")
        return _owner(claim) != self.id if claim else bool(known.get("lost"))

    def stand_by(self, store: Store) -> NoReturn:
        with store.transaction():
            store.facts[Fact.CLAIM] = {"by": self.id, "lost": True}
        raise StandingByError(self._name)

    def take_charge(self, mailbox: Mailbox, store: Store, scanner: Scanner) -> None:
        """Before the first scan. Raises StandingByError."""
        layout = scanner.list_folders()
        if self.is_superseded(store, layout):
            self.stand_by(store)
        claim, folders = _top_claim(layout), store.folders.by_name()
        is_taken = claim is not None and _owner(claim) != self.id
        # A state that was copied from the other installation is current, unless that has sorted on since.
        is_heir = claim is not None and (store.facts[Fact.CLAIM] or {}).get("by") == _owner(claim)
        if claim and store.facts[Fact.INERT] is None:
            with store.transaction():
                store.facts[Fact.INERT] = {}  # what lies snoozed was put there for us
        self.claim(mailbox, store, layout)
        noted = self._last_cursors()
        behind = any(noted.get(name, (0, 0)) > (f.uidvalidity, f.uidnext) for name, f in folders.items())
        if not folders or not (is_taken or behind):
            return
        now = {
            name: (s.uidvalidity, s.uidnext)
            for name, s in mailbox.status([*layout.roles.keys() & folders]).items()
        }
        targets = now.keys() & set(layout.folders(Role.LATER, Role.TOPIC))
        if is_taken and not (is_heir and all(now[name][1] == folders[name].uidnext for name in targets)):
            scanner.restart(now)
        elif behind and all(now[name] >= noted[name] for name in now.keys() & noted.keys()):
            log.info("The state is an older copy. Reading the mailbox again.")
            scanner.restart(noted)

    def claim(self, mailbox: Mailbox, store: Store, layout: Layout) -> None:
        """The claim is an empty, unsubscribed folder: any server can hold one, and rename it in one step."""
        claim = _top_claim(layout)
        if claim and _owner(claim) != self.id:
            log.info("Taking over from another installation, which will stand by.")
            mailbox.rename(claim, CLAIM.sub(f"mailimmune-{_number(claim) + 1}-{self.id}", claim))
            time.sleep(_HANDOVER_SECONDS)
        elif not claim and self._preview:
            return
        elif not claim:
            _create(mailbox, f"mailimmune-1-{self.id}", layout.later)
        with store.transaction():
            store.facts[Fact.CLAIM] = {"by": self.id}

    def _last_cursors(self) -> Cursors:
        """How far this installation has read. It is kept outside the state, which may be an old copy."""
        with suppress(OSError, ValueError):
            return {
                name: (each[0], each[1]) for name, each in json.loads(self._cursors_path.read_text()).items()
            }
        return {}

    def note_cursors(self, folders: Mapping[str, Folder]) -> None:
        cursors = {name: (folder.uidvalidity, folder.uidnext) for name, folder in folders.items()}
        if cursors != self._noted:
            self._noted = cursors
            with suppress(OSError):  # a cache
                write_private(self._cursors_path, json.dumps(cursors))


def _create(mailbox: Mailbox, name: str, later: str) -> None:
    for folder in (f"{later}/{name}", name):  # on some servers a folder holds either mail or folders
        try:
            mailbox.create(folder, subscribe=False)
        except TryLaterError:
            raise
        except RefusedError as error:
            log.debug("%s", error)
        else:
            return


def _top_claim(layout: Layout) -> str | None:
    return max(layout.claims, key=lambda claim: (_number(claim), _owner(claim)), default=None)


def _number(claim: str) -> int:
    return int(claim.rsplit("-", 2)[1])


def _owner(claim: str) -> str:
    return claim.rpartition("-")[2]
