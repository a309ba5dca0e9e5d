"""Tell by its mail what a folder is, where its attributes and its name do not."""

from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from contextlib import suppress
from typing import Protocol

from mailimmune.config.schema import Config
from mailimmune.imap.mailbox import FolderStatus, Mailbox, RefusedError
from mailimmune.mail.addresses import canonical_address
from mailimmune.mail.envelope import read_envelope
from mailimmune.mail.message import Envelope
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.roles import role_by_mail
from mailimmune.sync.folders import unexplained_folders, with_roles

_SAMPLE = 30
_COMPARED = 200  # of each folder whose mail a view may show
_SHOWN_IN_VIEWS = (Role.INBOX, Role.LATER, Role.TOPIC, Role.ARCHIVE, Role.JUNK, Role.TRASH)


class Numbered(Protocol):
    @property
    def uidvalidity(self) -> int: ...

    @property
    def uidnext(self) -> int: ...

    @property
    def messages(self) -> int: ...


def surveyed(mailbox: Mailbox, config: Config, layout: Layout) -> tuple[Layout, dict[str, FolderStatus]]:
    """For commands that have no index: the layout as the daemon will find it, and each folder's status."""
    statuses = mailbox.status(list(layout.roles))
    names = [name for name in unexplained_folders(layout, config) if name in statuses]
    return with_roles(layout, survey(mailbox, config, layout, statuses, names)), statuses


def survey(
    mailbox: Mailbox, config: Config, layout: Layout, folders: Mapping[str, Numbered], names: Collection[str]
) -> dict[str, Role]:
    """The roles of `names`, which are among `folders`. One that the server will not show is left out."""
    samples: dict[str, list[Envelope]] = {}

    def newest(name: str, count: int) -> list[Envelope]:
        with suppress(RefusedError):
            samples[name] = _newest(mailbox, name, folders[name], count)
        return samples.get(name, [])

    if not sum(len(newest(name, _SAMPLE)) for name in names):
        return dict.fromkeys(samples, Role.OTHER)
    known = [name for name in layout.folders(*_SHOWN_IN_VIEWS) if name in folders and name not in names]
    elsewhere = {envelope.fingerprint for name in known for envelope in newest(name, _COMPARED)}
    if INBOX not in samples:
        return {}
    own = {canonical_address(config.imap.user), *_usual_recipient(samples[INBOX])}
    numberings = {_numbering(folders[name]) for name in known}
    return {
        name: role_by_mail(samples[name], own, elsewhere, _numbering(folders[name]) in numberings)
        for name in names
        if name in samples
    }


def _newest(mailbox: Mailbox, name: str, folder: Numbered, count: int) -> list[Envelope]:
    if not folder.messages:
        return []
    uids = mailbox.uids(name, max(1, folder.uidnext - 10 * count), folder.uidnext - 1)
    if len(uids) < min(count, folder.messages):
        uids = mailbox.uids(name, 1, folder.uidnext - 1)
    listing = mailbox.headers(name, uids[-count:])
    return [read_envelope(each.header) for each in listing if Flags.DELETED not in each.flags]


def _usual_recipient(inbox: Sequence[Envelope]) -> list[str]:
    """The name that the user signs in with need not be their address."""
    counts = Counter(recipient for mail in inbox if not mail.list_id for recipient in mail.recipients)
    return [address for address, _ in counts.most_common(1)]


def _numbering(folder: Numbered) -> tuple[int, int, int]:
    return folder.uidvalidity, folder.uidnext, folder.messages
