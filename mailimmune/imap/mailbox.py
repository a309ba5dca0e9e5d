"""The mailbox interface. Folder names use "/" and have no namespace prefix; the inbox is "INBOX"."""

from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Protocol

from mailimmune.errors import MailimmuneError, UnreachableError
from mailimmune.policy.flags import Flags


class RefusedError(MailimmuneError):
    """The server said no to one command. The connection is still good."""


class TryLaterError(RefusedError):
    """The refusal will pass, so the same command is worth sending again after a pause."""

    exit_code = UnreachableError.exit_code


@dataclass(frozen=True, slots=True)
class Abilities:
    move: bool = True
    uidplus: bool = True
    idle: bool = True
    condstore: bool = True
    labels: bool = False  # one message can sit in several folders

    @property
    def can_move(self) -> bool:
        return self.move or self.uidplus


CANNOT_MOVE = (
    "The server has neither MOVE nor UIDPLUS, so a move could purge mail that another client marked "
    "deleted. mailimmune learns, but moves nothing."
)


@dataclass(frozen=True, slots=True)
class FolderStatus:
    uidvalidity: int
    uidnext: int
    messages: int
    unseen: int
    modseq: int = 0  # 0 without CONDSTORE, or where it says nothing of this folder
    # The server gives no UIDNEXT, so it is the highest UID plus one, which falls when that message goes.
    guessed: bool = field(default=False, compare=False)


@dataclass(frozen=True, slots=True)
class Listed:
    uid: int
    flags: Flags
    arrived: float
    header: bytes
    server_id: str = ""


class Mailbox(Protocol):
    """UIDs are those of the folder's last `status`: if its UIDVALIDITY has changed since, calls are refused.

    A fetch leaves out messages that are gone, and single ones that the server will not hand over: `withheld`
    tells which. A server that hands over nothing at all raises TryLaterError.
    """

    abilities: Abilities

    def folders(self) -> dict[str, frozenset[str]]:
        """Every selectable folder of the user's own, with its lower-case attributes."""

    def create(self, folder: str, *, subscribe: bool = True) -> None: ...

    def rename(self, folder: str, name: str) -> None: ...

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        """The inbox is looked at last. Other folders are left out if they cannot be opened."""

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        """Ascending. Only this call says that a message has gone."""

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        """Needs CONDSTORE."""

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]: ...

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]: ...

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        """The first FETCH_BYTES of each message."""

    def texts(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        """Each message for reading. A long one is abridged to its header, text and calendar parts."""

    def append(self, folder: str, message: bytes) -> None: ...

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        """Needs MOVE. Like `copy` and `create`, it subscribes the destination."""

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None: ...

    def remove(self, folder: str, uids: Collection[int]) -> None:
        """Expunge just these. Needs UIDPLUS."""

    def mark_unread(self, folder: str, uids: Collection[int]) -> None:
        """The only change of a flag that lasts: a snooze ends with it."""

    def wait(self, seconds: float, wake: int) -> bool:
        """True as soon as the inbox may have changed; False when `wake` is readable or time is up."""

    def close(self) -> None: ...


def withheld(mailbox: Mailbox, folder: str, asked: Iterable[int], fetched: Iterable[int]) -> set[int]:
    """Those left out of a fetch that are still there, and so should be asked for again later."""
    missing = set(asked).difference(fetched)
    return missing.intersection(mailbox.uids(folder, min(missing), max(missing))) if missing else missing
