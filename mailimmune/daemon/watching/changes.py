"""Ask the server what changed in a folder, in as few commands as will tell."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace

from mailimmune.batches import grouped
from mailimmune.daemon.desk import Desk
from mailimmune.daemon.watching.sightings import Sighting, sight
from mailimmune.imap.mailbox import FolderStatus, RefusedError
from mailimmune.policy.flags import Flags
from mailimmune.store.records import Folder, Placement

_ARRIVALS_AT_ONCE = 5000
_NEWEST = 1000  # where nearly all reading and moving happens


@dataclass
class Changes:
    folders: list[Folder] = field(default_factory=list)  # with their cursors advanced
    arrivals: list[Sighting] = field(default_factory=list)
    departures: dict[int, Placement] = field(default_factory=dict)  # by placement id
    reflagged: dict[int, tuple[Placement, Flags]] = field(default_factory=dict)  # with the new flags
    passed_through: dict[str, int] = field(default_factory=dict)  # came and went unseen, by folder

    def __bool__(self) -> bool:
        return bool(self.folders or self.departures or self.reflagged)


def read_folder(desk: Desk, folder: Folder, status: FolderStatus, thorough: bool, changes: Changes) -> bool:
    """Add the folder's changes, and say whether that was all of them."""
    if not thorough and status == FolderStatus(
        folder.uidvalidity, folder.uidnext, folder.messages, folder.unseen, folder.modseq
    ):
        return True
    new_uids = desk.mailbox.uids(folder.name, folder.uidnext, status.uidnext - 1)
    taken, left = new_uids[:_ARRIVALS_AT_ONCE], new_uids[_ARRIVALS_AT_ONCE:]
    arrivals = sight(desk, folder.name, taken)
    departures = _departures(desk, folder, folder.messages + len(new_uids) - status.messages)

    if folder.modseq and status.modseq:
        changed = (
            desk.mailbox.changed_uids(folder.name, folder.modseq) if status.modseq != folder.modseq else []
        )
        suspects = desk.store.placements.at(folder.name, changed)
    elif thorough or status.unseen != folder.unseen + sum(Flags.SEEN not in new.flags for new in arrivals):
        suspects = desk.store.placements.newest(folder.name, _NEWEST)
    else:
        suspects = []
    _verify(desk, folder.name, suspects, changes)

    changes.arrivals += arrivals
    changes.departures |= {placement.id: placement for placement in departures}
    changes.passed_through[folder.name] = status.uidnext - folder.uidnext - len(new_uids)
    advanced = replace(
        folder,
        uidnext=left[0] if left else status.uidnext,
        messages=status.messages - len(left),
        unseen=status.unseen,
        modseq=status.modseq,
    )
    if advanced != folder:
        changes.folders.append(advanced)
    return not left


def verify(desk: Desk, placements: Iterable[Placement], changes: Changes) -> None:
    """Look at these very messages, which finds what counts cannot: a \\Deleted flag, or a swap."""
    unknown = (placement for placement in placements if placement.id not in changes.departures)
    for folder, group in grouped(unknown, lambda placement: placement.folder).items():
        try:
            _verify(desk, folder, group, changes)
        except RefusedError:
            continue  # renamed or renumbered just now, which the next survey will see


def _verify(desk: Desk, folder: str, placements: list[Placement], changes: Changes) -> None:
    flags = desk.mailbox.flags(folder, [placement.uid for placement in placements])
    for placement in placements:
        if placement.uid not in flags:
            changes.departures[placement.id] = placement
        elif flags[placement.uid] != placement.flags:
            changes.reflagged[placement.id] = (placement, flags[placement.uid])


def _departures(desk: Desk, folder: Folder, expected: int) -> list[Placement]:
    """The whole folder is listed only if its newest mail does not account for the count."""
    gone: set[int] = set()
    for limit in (_NEWEST, None) if expected else ():
        stored = desk.store.placements.uids(folder.name, limit)
        if stored:
            gone = set(stored).difference(desk.mailbox.uids(folder.name, stored[-1], stored[0]))
        if len(gone) >= expected or len(stored) < _NEWEST:
            break
    return desk.store.placements.at(folder.name, gone)
