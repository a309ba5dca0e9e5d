"""What each folder of a mailbox is for."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from enum import StrEnum

from mailimmune.policy.lessons import INBOX


class Role(StrEnum):
    INBOX = "inbox"
    LATER = "later"
    TOPIC = "topic"
    ARCHIVE = "archive"
    JUNK = "junk"
    TRASH = "trash"
    SENT = "sent"
    ALL = "all"  # a view of every message; on label servers also the archive
    OTHER = "other"
    IGNORED = "ignored"  # drafts, and views of mail that lives elsewhere


# RFC 6154 and RFC 8457
_BY_ATTRIBUTE = {
    "\\archive": Role.ARCHIVE,
    "\\junk": Role.JUNK,
    "\\trash": Role.TRASH,
    "\\sent": Role.SENT,
    "\\all": Role.ALL,
    "\\drafts": Role.IGNORED,
    "\\flagged": Role.IGNORED,
    "\\important": Role.IGNORED,
}
_USUAL_NAMES = {
    Role.ARCHIVE: "archive, archives, archiv, archivo, archivio, archief",
    Role.JUNK: "junk, spam, junk email, junk e-mail, junk-e-mail, bulk, bulk mail, spamverdacht",
    Role.TRASH: "trash, bin, deleted, deleted items, deleted messages, papierkorb, corbeille, papelera",
    Role.SENT: "sent, sent items, sent mail, sent messages, gesendet, gesendete elemente, envoyés, enviados",
    Role.IGNORED: "drafts, draft, outbox, templates, entwürfe, brouillons, borradores",
}
_BY_NAME = {name: role for role, names in _USUAL_NAMES.items() for name in names.split(", ")}


@dataclass(frozen=True)
class Layout:
    roles: Mapping[str, Role]  # of the folders that exist
    later: str
    topics: tuple[str, ...]  # as configured; one may have gone from the server
    unreadable: frozenset[str] = frozenset()  # listed by the server, which will not open them

    def role(self, folder: str | None) -> Role:
        if folder in self.topics:
            return Role.TOPIC
        return Role.LATER if folder == self.later else self.roles.get(folder or "", Role.OTHER)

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

    def own_role(folder: str) -> Role:
        marked = next(
            (role for mark, role in _BY_ATTRIBUTE.items() if mark in attributes.get(folder, ())), None
        )
        return fixed.get(folder) or marked or _BY_NAME.get(folder.lower(), Role.OTHER)

    def role(folder: str) -> Role:
        # Archives are often split by year, and clients delete a folder by moving it into the trash.
        own, top = own_role(folder), own_role(folder.partition("/")[0])
        return top if own is Role.OTHER and top in (Role.ARCHIVE, Role.TRASH) else own

    return Layout({folder: role(folder) for folder in attributes}, later, tuple(topics))
