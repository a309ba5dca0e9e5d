"""Ask the server what changed in a folder, in as few commands as will tell."""

from collections.abc import Collection, Iterable
from contextlib import suppress
from dataclasses import dataclass, field, replace

from mailimmune.batches import grouped
from mailimmune.imap.mailbox import FolderStatus, Listed, Mailbox, RefusedError, withheld
from mailimmune.policy.flags import Flags
from mailimmune.store.index import Placements
from mailimmune.store.records import Folder, Placement

_ARRIVALS_AT_ONCE = 5000
_LATEST, _NEWEST = 50, 1000  # where most, and nearly all, reading and moving happens


@dataclass
class Changes:
    """What the server shows that the index does not."""

    _mailbox: Mailbox
    _index: Placements
    folders: list[Folder] = field(default_factory=list)  # with their cursors advanced
    arrivals: dict[str, list[Listed]] = field(default_factory=dict)  # by folder
    departures: dict[int, Placement] = field(default_factory=dict)  # by placement id
    reflagged: dict[int, tuple[Placement, Flags]] = field(default_factory=dict)  # with the new flags
    unlisted: dict[str, set[int]] = field(default_factory=dict)  # arrivals whose headers were withheld
    passed_through: dict[str, int] = field(default_factory=dict)  # came and went unseen, by folder

    def __bool__(self) -> bool:
        return bool(self.folders or self.departures or self.reflagged or any(self.arrivals.values()))

    def read_folder(self, folder: Folder, status: FolderStatus, thorough: bool, unlisted: set[int]) -> bool:
        """Add the folder's changes, and say whether that was all. `unlisted` arrivals are asked for again."""
        known = FolderStatus(
            folder.uidvalidity, folder.uidnext, folder.messages, folder.unseen, folder.modseq
        )
        if not thorough and status == known:
            self._list_again(folder.name, unlisted)
            return True
        mailbox, name = self._mailbox, folder.name
        new_uids = mailbox.uids(name, folder.uidnext, status.uidnext - 1)
        taken, left = new_uids[:_ARRIVALS_AT_ONCE], new_uids[_ARRIVALS_AT_ONCE:]
        arrivals, unlisted = list_headers(mailbox, name, [*sorted(unlisted), *taken])
        departures = self._departures(name, folder.messages + len(new_uids) - status.messages)

        if folder.modseq and status.modseq:
            changed = mailbox.changed_uids(name, folder.modseq) if status.modseq != folder.modseq else []
            self._compare(name, self._index.at(name, (uid for uid in changed if uid < folder.uidnext)))
        elif thorough or status.unseen != folder.unseen + sum(Flags.SEEN not in a.flags for a in arrivals):
            self._compare(name, self._index.newest(name, _NEWEST))

        self.arrivals[name], self.unlisted[name] = arrivals, unlisted
        self.departures |= {placement.id: placement for placement in departures}
        self.passed_through[name] = status.uidnext - folder.uidnext - len(new_uids)
        advanced = replace(
            folder,
            uidnext=left[0] if left else status.uidnext,
            messages=status.messages - len(left),
            unseen=status.unseen,
            modseq=status.modseq,
        )
        if advanced != folder:
            self.folders.append(advanced)
        return not left

    def verify(self, placements: Iterable[Placement]) -> None:
        """Look at these very messages, which finds what counts cannot: a \\Deleted flag, or a swap."""
        unknown = (placement for placement in placements if placement.id not in self.departures)
        for folder, group in grouped(unknown, lambda placement: placement.folder).items():
            with suppress(RefusedError):  # renamed or renumbered just now, which the next scan will see
                self._compare(folder, group)

    def _list_again(self, folder: str, uids: set[int]) -> None:
        if uids and (listing := self._mailbox.headers(folder, uids)):
            self.arrivals[folder], self.unlisted[folder] = listing, uids - {each.uid for each in listing}

    def _compare(self, folder: str, placements: list[Placement]) -> None:
        uids = [placement.uid for placement in placements]
        flags = self._mailbox.flags(folder, uids)
        still_there = withheld(self._mailbox, folder, uids, flags)
        for placement in placements:
            if placement.uid not in flags and placement.uid not in still_there:
                self.departures[placement.id] = placement
            elif flags.get(placement.uid, placement.flags) != placement.flags:
                self.reflagged[placement.id] = (placement, flags[placement.uid])

    def _departures(self, folder: str, expected: int) -> list[Placement]:
        """The whole folder is listed only if its newest mail does not account for the count."""
        gone: set[int] = set()
        for limit in (_LATEST, _NEWEST, None) if expected else ():
            if stored := self._index.uids(folder, limit):
                gone = set(stored).difference(self._mailbox.uids(folder, stored[-1], stored[0]))
            if len(gone) >= expected or len(stored) != limit:
                break
        return self._index.at(folder, gone)


def list_headers(mailbox: Mailbox, folder: str, uids: Collection[int]) -> tuple[list[Listed], set[int]]:
    """With the UIDs that the server withheld."""
    listing = mailbox.headers(folder, uids)
    return listing, withheld(mailbox, folder, uids, (each.uid for each in listing))
