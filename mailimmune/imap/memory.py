"""A mailbox in memory, for replays, the demo and generated histories."""

import select
import time
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field, replace
from itertools import count

from mailimmune.durations import Clock
from mailimmune.imap.mailbox import Abilities, FolderStatus, Listed, RefusedError
from mailimmune.mail.limits import FETCH_BYTES, READ_BYTES
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX

_POLL_SECONDS = 0.05  # looking costs nothing here, so it stands in for IDLE


@dataclass(frozen=True, eq=False)
class StoredMessage:
    read: Callable[[], bytes]  # so that a replay's mail can stay on disk
    arrived: float
    flags: Flags = Flags.NONE


@dataclass
class StoredFolder:
    uidvalidity: int
    attributes: frozenset[str] = frozenset()
    uidnext: int = 1
    unseen: int = 0
    messages: dict[int, StoredMessage] = field(default_factory=dict)
    changes: list[int] = field(default_factory=lambda: [0])  # the UID of each; their number is the MODSEQ

    def add(self, message: StoredMessage) -> int:
        self._put(self.uidnext, message)
        self.uidnext += 1
        return self.uidnext - 1

    def set_flags(self, uid: int, flags: Flags) -> None:
        self._put(uid, replace(self.pop(uid), flags=flags))

    def pop(self, uid: int) -> StoredMessage:
        self.unseen -= Flags.SEEN not in self.messages[uid].flags
        return self.messages.pop(uid)

    def _put(self, uid: int, message: StoredMessage) -> None:
        self.messages[uid] = message
        self.unseen += Flags.SEEN not in message.flags
        self.changes.append(uid)


class MemoryMailbox:
    def __init__(self, abilities: Abilities | None = None, clock: Clock = time.time) -> None:
        self.abilities = abilities or Abilities()
        self.stored: dict[str, StoredFolder] = {}
        self._clock = clock
        self._uidvalidities = count(1)
        self._reported: dict[str, int] = {}
        self.create(INBOX)

    def folders(self) -> dict[str, frozenset[str]]:
        return {name: folder.attributes for name, folder in self.stored.copy().items()}

    def create(self, folder: str, *, subscribe: bool = True) -> None:
        if folder in self.stored:
            raise RefusedError(f"{folder} exists already.")
        self.stored[folder] = StoredFolder(next(self._uidvalidities))

    def rename(self, folder: str, name: str) -> None:
        self.stored[name] = self._existing(folder)
        del self.stored[folder]

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        statuses = {name: self._status(self.stored[name]) for name in folders if name in self.stored}
        self._reported |= {name: status.uidvalidity for name, status in statuses.items()}
        return statuses

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        stored = self._open(folder)
        return list(filter(stored.messages.__contains__, range(first, min(last + 1, stored.uidnext))))

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        return list(self._found(folder, set(self._open(folder).changes[modseq:])))

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]:
        return {uid: message.flags for uid, message in self._found(folder, uids).items()}

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]:
        return [
            Listed(uid, message.flags, message.arrived, message.read()[:FETCH_BYTES])
            for uid, message in self._found(folder, uids).items()
        ]

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        return {uid: message.read()[:FETCH_BYTES] for uid, message in self._found(folder, uids).items()}

    def texts(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        return {uid: message.read()[:READ_BYTES] for uid, message in self._found(folder, uids).items()}

    def append(self, folder: str, message: bytes) -> None:
        self._existing(folder).add(StoredMessage(lambda: message, self._clock()))

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        self.copy(folder, uids, destination)
        self.remove(folder, uids)

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None:
        target = self._existing(destination)
        for message in self._found(folder, uids).values():
            target.add(message)

    def remove(self, folder: str, uids: Collection[int]) -> None:
        for uid in self._found(folder, uids):
            self.stored[folder].pop(uid)

    def mark_unread(self, folder: str, uids: Collection[int]) -> None:
        for uid, message in self._found(folder, uids).items():
            self.stored[folder].set_flags(uid, message.flags & ~Flags.SEEN)

    def wait(self, seconds: float, wake: int) -> bool:
        select.select([wake], [], [], min(seconds, _POLL_SECONDS))
        return True

    def close(self) -> None:
        self._reported.clear()

    def _status(self, folder: StoredFolder) -> FolderStatus:
        uidnext, modseq = folder.uidnext, len(folder.changes) if self.abilities.condstore else 0
        return FolderStatus(folder.uidvalidity, uidnext, len(folder.messages), folder.unseen, modseq)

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
