"""Index the mail that was in a folder before we first looked. It is never sorted, and is no move."""

from mailimmune.daemon.desk import Desk, at_home
from mailimmune.daemon.watching.sightings import Sighting, record, sight
from mailimmune.imap.mailbox import RefusedError
from mailimmune.policy.feedback import choose_home
from mailimmune.policy.layout import Role
from mailimmune.store.records import Folder, Message

_STEP = 2000  # new mail waits for at most one step


class Backfill:
    """Works from the newest mail down, so that the likeliest to be moved is known first."""

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._unindexed: dict[tuple[str, int], list[int]] = {}
        self._refused: set[str] = set()

    def step(self) -> bool:
        """Index some more, and say whether there was any."""
        folders = self._desk.store.folders.by_name().values()
        owed = [folder for folder in folders if folder.indexed_from > 1 and folder.name not in self._refused]
        if owed:
            self._index(min(owed, key=lambda folder: self._desk.store.placements.count(folder.name)), _STEP)
        return bool(owed)

    def reach(self, name: str, count: int) -> None:
        """Make sure that the folder's newest `count` messages are indexed."""
        folder = self._desk.store.folders.by_name().get(name)
        while folder and folder.indexed_from > 1 and name not in self._refused:
            lacking = count - self._desk.store.placements.count(name)
            if lacking <= 0:
                return
            self._index(folder, min(lacking, _STEP))

    def _index(self, folder: Folder, count: int) -> None:
        desk, key = self._desk, (folder.name, folder.uidvalidity)
        try:
            uids = self._unindexed.pop(key, None) or desk.mailbox.uids(
                folder.name, 1, folder.indexed_from - 1
            )
            sightings = sight(desk, folder.name, uids[-count:])
        except RefusedError:
            self._refused.add(folder.name)
            return
        folder.indexed_from = uids[-count] if len(uids) > count else 1
        if len(uids) > count:
            self._unindexed[key] = uids[:-count]
        with desk.store.transaction(durable=False):
            self._record(folder.name, sightings)
            desk.store.folders.save([folder])

    def _record(self, folder: str, sightings: list[Sighting]) -> None:
        store = self._desk.store
        known = store.messages.by_fingerprint(sighting.fingerprint for sighting in sightings)
        home = None if self._desk.layout.role(folder) is Role.SENT else folder
        new = {s.fingerprint: s.as_message(home, s.arrived) for s in sightings if s.fingerprint not in known}
        store.messages.add(new.values())
        record(self._desk, sightings, known | new)
        self._rehome(list(known.values()))

    def _rehome(self, messages: list[Message]) -> None:
        """After a rename or a new UIDVALIDITY, known mail turns up here without the user having moved it."""
        desk = self._desk
        placements = desk.store.placements.of(message.id for message in messages)
        for message in messages:
            places = placements.get(message.id, [])
            folders = [place.folder for place in places if place.live]
            # A move that is waiting to be read back keeps its starting point.
            if not message.unsettled or at_home(message, places):
                home = choose_home(message.home, folders, desk.layout, desk.mailbox.abilities.labels)
                message.home = home or message.home
        desk.store.messages.save(messages)
