"""Index the mail that was in a folder before we first looked, a step at a time."""

import sys
from array import array
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from mailimmune.durations import Clock
from mailimmune.imap.mailbox import Mailbox, RefusedError, TryLaterError
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Folder
from mailimmune.sync.changes import list_headers
from mailimmune.sync.index import Indexer, unlisted_in
from mailimmune.sync.scan import VITAL

_AT_ONCE = 500  # Python hands little of a batch's memory back
_BATCHES_A_STEP = 4  # new mail waits for at most one step


class Backfill:
    """Works from the newest mail down, so that the likeliest to be moved is known first."""

    def __init__(self, mailbox: Mailbox, store: Store, indexer: Indexer, clock: Clock) -> None:
        self._mailbox, self._store, self._indexer, self._clock = mailbox, store, indexer, clock
        self._unindexed: dict[tuple[str, int], array[int]] = {}
        self._refused: dict[str, RefusedError] = {}

    def step(self, layout: Layout) -> bool:
        """Index some more, and say whether there was any."""
        return sum(self._index_next(layout) for _ in range(_BATCHES_A_STEP)) > 0

    def _index_next(self, layout: Layout) -> bool:
        folders = self._store.folders.by_name().values()
        owed = [folder for folder in folders if folder.indexed_from > 1 and folder.name not in self._refused]
        if owed:
            self._index(
                min(owed, key=lambda folder: self._store.placements.count(folder.name)), _AT_ONCE, layout
            )
        return bool(owed)

    def reach(self, name: str, count: int, layout: Layout) -> bool:
        """Make sure that the folder's newest `count` messages are indexed. False if the server refuses."""
        folder = self._store.folders.by_name().get(name)
        while folder and folder.indexed_from > 1 and name not in self._refused:
            lacking = count - self._store.placements.count(name)
            if lacking <= 0:
                break
            self._index(folder, min(lacking, _AT_ONCE), layout)
        if isinstance(refusal := self._refused.get(name), TryLaterError) and layout.role(name) in VITAL:
            raise refusal
        return bool(folder) and not refusal

    @property
    def was_refused(self) -> bool:
        return bool(self._refused)

    def retry(self, layout: Layout) -> None:
        """Ask again for what was refused."""
        self._refused.clear()
        for name in self._store.folders.by_name():
            if uids := unlisted_in(self._store, name, news=False):
                with suppress(RefusedError):
                    self._enter(name, uids, layout)

    def index_sent(self, layout: Layout) -> None:
        """All of it, since the safeguards rest on it."""
        for name in layout.folders(Role.SENT):
            self.reach(name, sys.maxsize, layout)

    def _index(self, folder: Folder, count: int, layout: Layout) -> None:
        name, key = folder.name, (folder.name, folder.uidvalidity)
        try:
            uids = self._unindexed.pop(key, None) or array(
                "I", self._mailbox.uids(name, 1, folder.indexed_from - 1)
            )
            indexed_from = uids[-count] if len(uids) > count else 1
            self._enter(name, uids[-count:], layout, replace(folder, indexed_from=indexed_from))
        except RefusedError as error:
            self._refused[name] = error
            return
        folder.indexed_from = indexed_from
        if len(uids) > count:
            self._unindexed[key] = uids[:-count]

    def _enter(self, name: str, uids: Collection[int], layout: Layout, *cursor: Folder) -> None:
        listing, unlisted = list_headers(self._mailbox, name, uids)
        sightings = self._indexer.identify(name, listing)
        earlier = unlisted_in(self._store, name, news=False).difference(uids)
        with self._store.transaction(durable=False):
            self._indexer.enter_history(name, sightings, layout, self._clock())
            self._indexer.note_unlisted(name, earlier | unlisted, news=False)
            self._store.folders.save(cursor)
            if name == INBOX and any(folder.indexed_from <= 1 for folder in cursor):
                self._store.facts[Fact.RENUMBERED] = None
