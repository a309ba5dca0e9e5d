"""What each folder of a mailbox is for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mailimmune.policy.lessons import INBOX
from mailimmune.policy.roles import Role, recognise

__all__ = ["Layout", "Role", "assign_roles"]


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, Role]  # of the folders that exist
    later: str
    topics: tuple[str, ...]  # as configured; one may have gone from the server
    piles: frozenset[str] = frozenset()  # under Later, and with its role
    created: tuple[str, ...] = ()  # the folders that we make when they are missing
    unreadable: frozenset[str] = frozenset()  # listed by the server, which will not open them
    busy: frozenset[str] = frozenset()  # those of them that it will open later

    def role(self, folder: str | None) -> Role:
        if folder in self.topics:
            return Role.TOPIC
        return (
            Role.LATER
            if folder == self.later or folder in self.piles
            else self.roles.get(folder or "", Role.OTHER)
        )

    def folders(self, *roles: Role) -> list[str]:
        return [folder for folder, role in self.roles.items() if role in roles]

    def includes_sent(self, folders: Iterable[str]) -> bool:
        """The user's own messages are never sorted or learned from, wherever else they sit."""
        return any(self.role(folder) is Role.SENT for folder in folders)


def assign_roles(
    attributes: Mapping[str, frozenset[str]], later: str, topics: Sequence[str], named: Mapping[str, Role]
) -> Layout:
    """The config's word comes first, then the server's attributes, then the usual names."""
    fixed = {**named, **dict.fromkeys(topics, Role.TOPIC), later: Role.LATER, INBOX: Role.INBOX}
    return Layout(recognise(attributes, fixed), later, tuple(topics))
