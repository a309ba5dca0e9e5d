"""What each folder of a mailbox is for."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass

from mailimmune.policy.lessons import INBOX
from mailimmune.policy.piles import is_snooze, leaf_under
from mailimmune.policy.roles import Role, has_special_use, recognise

__all__ = ["Layout", "Role", "assign_roles", "piles_of"]

CLAIM = re.compile(r"mailimmune-\d+-[0-9a-f]{8}$")  # the folder that names the installation which sorts


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, Role]  # of the folders that exist
    later: str
    topics: tuple[str, ...]  # as configured; one may have gone from the server
    piles: frozenset[str] = frozenset()  # under Later, and with its role
    created: tuple[str, ...] = ()  # the folders that we make when they are missing
    claims: tuple[str, ...] = ()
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

    def under_later(self, leaf: str) -> str | None:
        """Letter case does not matter."""
        folders = (*sorted(self.piles), *self.folders(Role.SNOOZE))
        return next(
            (f for f in folders if (leaf_under(self.later, f) or "").casefold() == leaf.casefold()), None
        )

    @property
    def present_topics(self) -> list[str]:
        return [topic for topic in self.topics if topic in self.roles]

    @property
    def bin(self) -> str:
        """Where our own mail goes once it has served."""
        return min(self.folders(Role.TRASH), key=len, default=self.later)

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
    under = {name: leaf for name in attributes if (leaf := leaf_under(later, name))}
    acting = {name: Role.SNOOZE if is_snooze(leaf) else Role.LATER for name, leaf in under.items()}
    roles = recognise(
        attributes, {n: role for n, role in acting.items() if not has_special_use(n, attributes)} | fixed
    )
    return Layout(roles, later, tuple(topics), piles_of(roles, later))


def piles_of(roles: Mapping[str, Role], later: str) -> frozenset[str]:
    return frozenset(name for name, role in roles.items() if role is Role.LATER and name != later)
