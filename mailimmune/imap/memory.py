"""A mailbox in memory, for the demo and for generated histories."""

import select
import time
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from mailimmune.imap.mailbox import Abilities, FolderStatus, Listed, RefusedError
from mailimmune.mail.limits import FETCH_BYTES
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX

_GLANCE_SECONDS = 0.05  # looking costs nothing here, so it stands in for IDLE


@dataclass(frozen=True)
class StoredMessage:
    raw: bytes
    arrived: float
    flags: Flags = Flags.NONE
    modseq: int = 0


@dataclass
class StoredFolder:
    uidvalidity: int
    attributes: frozenset[str] = frozenset()
    uidnext: int = 1
    modseq: int = 1
    messages: dict[int, StoredMessage] = field(default_factory=dict)

    def put(self, uid: int, message: StoredMessage) -> None:
        self.messages[uid] = replace(message, modseq=self.modseq + 1)
        self.modseq += 1

    def add(self, message: StoredMessage) -> None:
        self.put(self.uidnext, message)
        self.uidnext += 1


class MemoryMailbox:
    def __init__(self, abilities: Abilities | None = None) -> None:
        self.abilities = abilities or Abilities()
        self.stored: dict[str, StoredFolder] = {}
        self._uidvalidities = count(1)
        self._reported: dict[str, int] = {}
        self.create(INBOX)

    def folders(self) -> dict[str, frozenset[str]]:
        return {name: folder.attributes for name, folder in self.stored.copy().items()}

    def create(self, folder: str) -> None:
        if folder in self.stored:
            raise RefusedError(f"{folder} exists already.")
        self.stored[folder] = StoredFolder(next(self._uidvalidities))

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        statuses = {name: self._status(self.stored[name]) for name in folders if name in self.stored}
        self._reported |= {name: status.uidvalidity for name, status in statuses.items()}
        return statuses

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        return [uid for uid in self._open(folder).messages.copy() if first <= uid <= last]

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        return [uid for uid, message in self._open(folder).messages.copy().items() if message.modseq > modseq]

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]:
        return {uid: message.flags for uid, message in self._found(folder, uids).items()}

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]:
        return [
            Listed(uid, message.flags, message.arrived, message.raw[:FETCH_BYTES])
            for uid, message in self._found(folder, uids).items()
        ]

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        return {uid: message.raw[:FETCH_BYTES] for uid, message in self._found(folder, uids).items()}

    def append(self, folder: str, message: bytes) -> None:
        self._existing(folder).add(StoredMessage(message, time.time()))

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        self.copy(folder, uids, destination)
        self.remove(folder, uids)

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None:
        target = self._existing(destination)
        for message in self._found(folder, uids).values():
            target.add(message)

    def remove(self, folder: str, uids: Collection[int]) -> None:
        stored = self._open(folder)
        for uid in uids:
            stored.messages.pop(uid, None)

    def wait(self, seconds: float, wake: int) -> None:
        select.select([wake], [], [], min(seconds, _GLANCE_SECONDS))

    def close(self) -> None:
        self._reported.clear()

    def _status(self, folder: StoredFolder) -> FolderStatus:
        uidnext, modseq = folder.uidnext, folder.modseq if self.abilities.condstore else 0
        messages = list(folder.messages.values())
        unseen = sum(Flags.SEEN not in message.flags for message in messages)
        return FolderStatus(folder.uidvalidity, uidnext, len(messages), unseen, modseq)

    def _existing(self, name: str) -> StoredFolder:
        if name not in self.stored:
            raise RefusedError(f"There is no folder {name}.")
        return self.stored[name]

    def _open(self, name: str) -> StoredFolder:
        folder = self._existing(name)
        if folder.uidvalidity != self._reported.setdefault(name, folder.uidvalidity):
            raise RefusedError(f"{name} has been renumbered.")
        return folder

    def _found(self, folder: str, uids: Collection[int]) -> dict[int, StoredMessage]:
        messages = self._open(folder).messages
        return {uid: message for uid in sorted(uids) if (message := messages.get(uid))}
