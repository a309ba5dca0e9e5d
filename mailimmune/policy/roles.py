"""Tell what a folder is for, from its attributes, its name, the folders around it, or its mail."""

import re
import tomllib
import unicodedata
from collections.abc import Iterable, Mapping, Sequence, Set
from enum import StrEnum
from functools import cache, lru_cache
from importlib.resources import files

from mailimmune.mail.message import Envelope

Listing = Mapping[str, frozenset[str]]  # each folder with its lower-case attributes


class Role(StrEnum):
    INBOX = "inbox"
    LATER = "later"  # and the piles under it
    SNOOZE = "snooze"
    TOPIC = "topic"
    ARCHIVE = "archive"
    JUNK = "junk"
    TRASH = "trash"
    SENT = "sent"
    ALL = "all"  # a view or an alias of other folders; on label servers also the archive
    OTHER = "other"
    IGNORED = "ignored"  # drafts, calendars, and views of mail that lives elsewhere


# RFC 6154, RFC 8457, and the spellings of XLIST
_BY_ATTRIBUTE = {
    "\\archive": Role.ARCHIVE,
    "\\junk": Role.JUNK,
    "\\spam": Role.JUNK,
    "\\trash": Role.TRASH,
    "\\sent": Role.SENT,
    "\\all": Role.ALL,
    "\\allmail": Role.ALL,
    "\\drafts": Role.IGNORED,
    "\\flagged": Role.IGNORED,
    "\\starred": Role.IGNORED,
    "\\important": Role.IGNORED,
    "\\virtual": Role.IGNORED,
}
_MANAGED_ATTRIBUTES = {"\\snoozed", "\\scheduled", "\\memos"}  # RFC 9979
_BY_TABLE = {
    "sent": Role.SENT,
    "trash": Role.TRASH,
    "junk": Role.JUNK,
    "archive": Role.ARCHIVE,
    "drafts": Role.IGNORED,
}
# Such folders are split by year or by sort, and clients delete a folder by moving it into the trash.
_INHERITED = (Role.ARCHIVE, Role.JUNK, Role.TRASH, Role.SENT)
# Pine's "sent-mail-jan-2026", and "Sent 2026"
_DATE = re.compile(
    r"([\W_]+(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec))?[\W_]*(19|20)\d\d([\W_]\d\d)?$"
)
_FEWEST_TO_JUDGE = 3
_MOST, _MUCH = 0.8, 0.3  # shares of a folder's newest mail
_BRIDGE_SIGNS = 2
_EXCHANGE_SIGNS = 3  # anyone may have a folder called Contacts or Tasks, but hardly so many of that kind


def recognise(listing: Listing, fixed: Mapping[str, Role]) -> dict[str, Role]:
    """The `fixed` roles come first, then the server's attributes, then the usual names."""
    not_mail = _groupware(listing) | _proton_labels(listing)

    def own_role(folder: str) -> Role | None:
        marks = listing.get(folder, frozenset())
        marked = next((role for mark, role in _BY_ATTRIBUTE.items() if mark in marks), None)
        return fixed.get(folder) or marked or (Role.IGNORED if folder in not_mail else _by_name(folder))

    def role(folder: str) -> Role:
        if own := own_role(folder):
            return own
        parent, _, leaf = folder.rpartition("/")
        above = role(parent) if parent else Role.OTHER
        if above is Role.ARCHIVE and _by_name(leaf) is Role.SENT:
            return Role.SENT
        return above if above in _INHERITED else Role.OTHER

    return {folder: role(folder) for folder in listing}


def role_by_mail(
    newest: Sequence[Envelope], own_addresses: Set[str], elsewhere: Set[str], numbered_alike: bool
) -> Role:
    """For a folder that nothing else explains.

    `elsewhere` are fingerprints of mail in the folders that have a role, and `numbered_alike` says that one
    of those has the same UIDVALIDITY, UIDNEXT and size, as an alias has.
    """

    def is_share(matches: Iterable[object], share: float, fewest: int = _FEWEST_TO_JUDGE) -> bool:
        return sum(map(bool, matches)) >= max(fewest, share * len(newest))

    # Exchange stands in for each item that is no mail with "Retrieval using the IMAP4 protocol failed ...".
    if is_share(("IMAP4" in mail.subject and not mail.list_id for mail in newest), _MOST, fewest=1):
        return Role.IGNORED
    if is_share((m.sender in own_addresses and set(m.recipients) - own_addresses for m in newest), _MOST):
        return Role.SENT
    shared = (mail.fingerprint in elsewhere for mail in newest)
    return Role.ALL if is_share(shared, _MUCH, 1 if numbered_alike else _FEWEST_TO_JUDGE) else Role.OTHER


def is_managed(folder: str, listing: Listing) -> bool:
    """A client or the provider fills it, so it is never proposed as a topic."""
    marks = listing.get(folder, frozenset())
    return bool(marks & _MANAGED_ATTRIBUTES) or _key(_bare(folder)) in _names("managed")


def has_special_use(folder: str, listing: Listing) -> bool:
    return bool(listing[folder] & _BY_ATTRIBUTE.keys())


def is_proton_label(folder: str, listing: Listing) -> bool:
    """It shows mail that lives elsewhere: a MOVE there leaves the message in the inbox."""
    return folder.startswith("Labels/") and folder in _proton_labels({folder: frozenset(), **listing})


def _proton_labels(listing: Listing) -> set[str]:
    """Bridge keeps the user's own under Folders and Labels, which cannot themselves be selected."""
    has_folders = any(folder.partition("/")[0] == "Folders" for folder in listing)
    is_bridge = ("Labels" not in listing) + has_folders + ("All Mail" in listing) >= _BRIDGE_SIGNS
    return {folder for folder in listing if is_bridge and folder.startswith("Labels/")}


def _groupware(listing: Listing) -> set[str]:
    tops = {folder for folder in listing if "/" not in folder and _key(folder) in _names("groupware")}
    return {folder for folder in listing if len(tops) >= _EXCHANGE_SIGNS and folder.partition("/")[0] in tops}


@lru_cache(maxsize=4096)
def _by_name(folder: str) -> Role | None:
    name = _bare(folder)
    key = _key(_DATE.sub("", name.lower()))
    return next((role for table, role in _BY_TABLE.items() if "/" not in name and key in _names(table)), None)


def _bare(folder: str) -> str:
    """A dot counts too: "INBOX.Sent" is what a move from another server leaves behind."""
    top, *rest = re.split(r"[/.]", folder, maxsplit=1)
    return rest[0] if rest and _key(top) in _names("containers") else folder


def _key(name: str) -> str:
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name.casefold())))


@cache
def _names(table: str) -> frozenset[str]:
    return frozenset(_key(name) for names in _tables()[table].values() for name in names.split(","))


@cache
def _tables() -> dict[str, dict[str, str]]:
    return tomllib.loads((files("mailimmune.policy") / "folder_names.toml").read_text(encoding="utf-8"))
