"""The mailbox interface. Folder names use "/" and have no namespace prefix; the inbox is "INBOX"."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Protocol

from mailimmune.errors import MailimmuneError
from mailimmune.policy.flags import Flags


class RefusedError(MailimmuneError):
    """The server said no to one command. The connection is still good."""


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
    modseq: int = 0  # 0 without CONDSTORE


@dataclass(frozen=True, slots=True)
class Listed:
    uid: int
    flags: Flags
    arrived: float
    header: bytes
    server_id: str = ""


class Mailbox(Protocol):
    """UIDs are those of the folder's last `status`: if its UIDVALIDITY has changed since, calls are refused.

    Messages that are gone, or that the server will not hand over, are left out of results.
    """

    abilities: Abilities

    def folders(self) -> dict[str, frozenset[str]]:
        """Every selectable folder of the user's own, with its lower-case attributes."""

    def create(self, folder: str) -> None: ...

    def status(self, folders: Sequence[str]) -> dict[str, FolderStatus]:
        """Taken in the order given. Folders that cannot be opened are left out."""

    def uids(self, folder: str, first: int, last: int) -> list[int]:
        """Ascending."""

    def changed_uids(self, folder: str, modseq: int) -> list[int]:
        """Needs CONDSTORE."""

    def flags(self, folder: str, uids: Collection[int]) -> dict[int, Flags]: ...

    def headers(self, folder: str, uids: Collection[int]) -> list[Listed]: ...

    def bodies(self, folder: str, uids: Collection[int]) -> dict[int, bytes]:
        """The first FETCH_BYTES of each message."""

    def append(self, folder: str, message: bytes) -> None: ...

    def move(self, folder: str, uids: Collection[int], destination: str) -> None:
        """Needs MOVE."""

    def copy(self, folder: str, uids: Collection[int], destination: str) -> None: ...

    def remove(self, folder: str, uids: Collection[int]) -> None:
        """Expunge just these. Needs UIDPLUS."""

    def wait(self, seconds: float, wake: int) -> None:
        """Return when the inbox may have changed, the descriptor `wake` is readable, or time is up."""

    def close(self) -> None: ...
