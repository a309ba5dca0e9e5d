"""Bring the index up to date with the server."""

import logging
from collections.abc import Collection
from dataclasses import replace

from mailimmune.config.schema import Config
from mailimmune.durations import Clock
from mailimmune.imap.mailbox import FolderStatus, Mailbox, RefusedError
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Folder, key_of
from mailimmune.sync.changes import Changes
from mailimmune.sync.folders import check_folders, create_later, read_layout
from mailimmune.sync.index import Indexer
from mailimmune.sync.notices import notice_domain

log = logging.getLogger(__name__)

# Every move that teaches starts or ends in one of these, and the safeguards need Sent to be current.
_WATCHED = (Role.INBOX, Role.LATER, Role.TOPIC, Role.SENT, Role.JUNK)
_LATEST_COPIES = 200


class Scanner:
    def __init__(
        self, config: Config, mailbox: Mailbox, store: Store, clock: Clock, *, may_create: bool
    ) -> None:
        self._config, self._mailbox, self._store, self._clock = config, mailbox, store, clock
        self._may_create = may_create
        self._copies_may_be_moves = False
        self.indexer = Indexer(store, mailbox.abilities.labels, notice_domain(config))
        self.last_scan: float = store.facts[Fact.LOOKED_AT] or clock()
        self.layout = read_layout(mailbox, config)
        check_folders(self.layout, config, known=store.facts[Fact.FOLDERS_SEEN] or ())
        # Some providers give every account's folders the same UIDVALIDITY.
        account = key_of(f"{config.imap.user}@{config.imap.host}".lower())
        if store.facts[Fact.ACCOUNT] != account:
            with store.transaction():
                for name in store.folders.by_name():
                    self.indexer.forget_folder(name)
                store.facts[Fact.ACCOUNT] = account

    def scan_watched(self) -> None:
        """Costs two round trips unless something has changed."""
        if self._scan(self.layout.folders(*_WATCHED), thorough=False):
            self.scan_all()

    def scan_all(self, *, thorough: bool = False) -> None:
        """`thorough` also finds changes of flags that a server without CONDSTORE does not count."""
        store, layout = self._store, read_layout(self._mailbox, self._config)
        if layout.later not in layout.roles and self._may_create:
            layout = create_later(self._mailbox, self._config)
        names = [name for name, role in layout.roles.items() if role is not Role.IGNORED]
        for name in store.folders.by_name().keys() - set(names):
            log.info("The folder %r has gone.", name)
            with store.transaction():
                self.indexer.forget_folder(name)
        self.layout = replace(layout, unreadable=self.layout.unreadable.intersection(names))
        self._scan(names, thorough)
        if thorough:
            with store.transaction():
                seen = {*layout.roles, *(store.facts[Fact.FOLDERS_SEEN] or ())}
                store.facts[Fact.FOLDERS_SEEN] = sorted(seen)

    def _scan(self, names: Collection[str], thorough: bool) -> bool:
        """Says whether mail has moved, or may have: the other end can be in any folder."""
        store, started = self._store, self._clock()
        # The inbox comes last, so that new mail is never seen only in a view such as All Mail.
        statuses = self._mailbox.status(sorted(names, key=lambda name: name == INBOX))
        if INBOX not in statuses:
            raise RefusedError(
                "The server will not open the inbox.", "Check the account in your mail client."
            )
        failed = set(names) - statuses.keys()
        changes, complete = Changes(self._mailbox, store.placements), True
        for folder in self._cursors(statuses):
            try:
                flags_matter = thorough and folder.name in (INBOX, self.layout.later)
                complete &= changes.read_folder(folder, statuses[folder.name], flags_matter)
            except RefusedError:
                if folder.name == INBOX:
                    raise
                failed.add(folder.name)
        newly_failed = failed - self.layout.unreadable
        self.layout = replace(self.layout, unreadable=self.layout.unreadable.difference(names) | failed)

        arrivals = [s for name, new in changes.arrivals.items() for s in self.indexer.identify(name, new)]
        known = store.messages.by_fingerprint({sighting.fingerprint for sighting in arrivals})
        suspects = self._doubled() if thorough or self._copies_may_be_moves else set()
        copies = store.placements.of(suspects | {message.id for message in known.values()})
        changes.verify(place for places in copies.values() for place in places)
        self._copies_may_be_moves = bool(known)
        if changes:
            with store.transaction(durable=False):
                self.indexer.enter(changes, arrivals, known, self.layout, self.last_scan, started)
                if complete:
                    store.facts[Fact.LOOKED_AT] = started
        if not complete:
            self._scan(names, thorough=False)
            return True
        self.last_scan = started
        deleted = any(not placement.live for placement, _ in changes.reflagged.values())
        return bool(known or changes.departures or deleted or newly_failed)

    def _cursors(self, statuses: dict[str, FolderStatus]) -> list[Folder]:
        """A folder that is new to us, or renumbered, starts afresh: all that it holds is history."""
        store = self._store
        folders = store.folders.by_name()
        fresh = {
            name: Folder(
                name, now.uidvalidity, now.uidnext, now.uidnext, now.messages, now.unseen, now.modseq
            )
            for name, now in statuses.items()
            if name not in folders
            or folders[name].uidvalidity != now.uidvalidity
            or folders[name].uidnext > now.uidnext
        }
        if fresh:
            with store.transaction():
                for name in fresh.keys() & folders.keys():
                    log.info("The server has renumbered %r; reading it again.", name)
                    self.indexer.forget_folder(name)
                store.folders.save(fresh.values())
                store.facts[Fact.LOOKED_AT] = self.last_scan
        return [fresh.get(name) or folders[name] for name in statuses]

    def _doubled(self) -> set[int]:
        """A client that moves by COPY marks the original \\Deleted a moment later, which changes no count."""
        if self._mailbox.abilities.condstore or self._mailbox.abilities.labels:
            return set()
        placements = self._store.placements
        recent = placements.of({placement.message for placement in placements.latest(_LATEST_COPIES)})
        return {message for message, places in recent.items() if sum(place.live for place in places) > 1}
