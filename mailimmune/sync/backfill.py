"""Index the mail that was in a folder before we first looked, a step at a time."""

from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.layout import Layout
from mailimmune.store.database import Store
from mailimmune.store.records import Folder
from mailimmune.sync.index import Indexer

_STEP = 2000  # new mail waits for at most one step


class Backfill:
    """Works from the newest mail down, so that the likeliest to be moved is known first."""

    def __init__(self, mailbox: Mailbox, store: Store, indexer: Indexer) -> None:
        self._mailbox, self._store, self._indexer = mailbox, store, indexer
        self._unindexed: dict[tuple[str, int], list[int]] = {}
        self._refused: set[str] = set()

    def step(self, layout: Layout) -> bool:
        """Index some more, and say whether there was any."""
        folders = self._store.folders.by_name().values()
        owed = [folder for folder in folders if folder.indexed_from > 1 and folder.name not in self._refused]
        if owed:
            self._index(
                min(owed, key=lambda folder: self._store.placements.count(folder.name)), _STEP, layout
            )
        return bool(owed)

    def reach(self, name: str, count: int, layout: Layout) -> None:
        """Make sure that the folder's newest `count` messages are indexed."""
        folder = self._store.folders.by_name().get(name)
        while folder and folder.indexed_from > 1 and name not in self._refused:
            lacking = count - self._store.placements.count(name)
            if lacking <= 0:
                return
            self._index(folder, min(lacking, _STEP), layout)

    def _index(self, folder: Folder, count: int, layout: Layout) -> None:
        name, key = folder.name, (folder.name, folder.uidvalidity)
        try:
            uids = self._unindexed.pop(key, None) or self._mailbox.uids(name, 1, folder.indexed_from - 1)
            sightings = self._indexer.identify(name, self._mailbox.headers(name, uids[-count:]))
        except RefusedError:
            self._refused.add(name)
            return
        folder.indexed_from = uids[-count] if len(uids) > count else 1
        if len(uids) > count:
            self._unindexed[key] = uids[:-count]
        with self._store.transaction(durable=False):
            self._indexer.enter_history(name, sightings, layout)
            self._store.folders.save([folder])
