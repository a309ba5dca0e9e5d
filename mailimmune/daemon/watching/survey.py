"""Bring the index up to date with the server."""

import logging
import time
from collections.abc import Collection

from mailimmune.daemon.desk import Desk
from mailimmune.daemon.watching.bookkeeping import enter
from mailimmune.daemon.watching.changes import Changes, read_folder, verify
from mailimmune.daemon.watching.folders import create_later, read_layout
from mailimmune.imap.mailbox import FolderStatus, RefusedError
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.keys import key_of
from mailimmune.store.records import Folder, Outcome, Placement

log = logging.getLogger(__name__)

# Every move that teaches starts or ends in one of these, and the safeguards need Sent to be current.
_WATCHED = (Role.INBOX, Role.LATER, Role.TOPIC, Role.SENT, Role.JUNK)
_LATEST_COPIES = 200


class Surveyor:
    def __init__(self, desk: Desk, *, may_create: bool) -> None:
        self._desk = desk
        self._may_create = may_create
        self._copies_may_be_moves = False
        self.last_look: float = desk.store.facts[Fact.LOOKED_AT] or time.time()
        # Some providers give every account's folders the same UIDVALIDITY.
        account = key_of(f"{desk.config.imap.user}@{desk.config.imap.host}".lower())
        if desk.store.facts[Fact.ACCOUNT] != account:
            with desk.store.transaction():
                for name in desk.store.folders.by_name():
                    self._forget_folder(name)
                desk.store.facts[Fact.ACCOUNT] = account

    def glance(self) -> None:
        """Costs two round trips unless something has changed."""
        if self._survey(self._desk.layout.folders(*_WATCHED), thorough=False):
            self.look_everywhere()

    def look_everywhere(self, *, thorough: bool = False) -> None:
        """`thorough` also finds changes of flags that a server without CONDSTORE does not count."""
        desk = self._desk
        desk.layout = read_layout(desk.mailbox, desk.config)
        if desk.layout.later not in desk.layout.roles and self._may_create:
            desk.layout = create_later(desk.mailbox, desk.config)
        names = [name for name, role in desk.layout.roles.items() if role is not Role.IGNORED]
        for name in desk.store.folders.by_name().keys() - set(names):
            log.info("The folder %r has gone.", name)
            with desk.store.transaction():
                self._forget_folder(name)
        desk.unreadable &= set(names)
        self._survey(names, thorough)

    def _survey(self, names: Collection[str], thorough: bool) -> bool:
        """Says whether mail has moved, or may have: the other end can be in any folder."""
        desk, started = self._desk, time.time()
        # The inbox comes last, so that new mail is never seen only in a view such as All Mail.
        statuses = desk.mailbox.status(sorted(names, key=lambda name: name == INBOX))
        if INBOX not in statuses:
            raise RefusedError(
                "The server will not open the inbox.", "Check the account in your mail client."
            )
        failed = set(names) - statuses.keys()
        changes, complete = Changes(), True
        for folder in self._cursors(statuses):
            try:
                flags_matter = thorough and folder.name in (INBOX, desk.layout.later)
                complete &= read_folder(desk, folder, statuses[folder.name], flags_matter, changes)
            except RefusedError:
                if folder.name == INBOX:
                    raise
                failed.add(folder.name)
        newly_failed = failed - desk.unreadable
        desk.unreadable = (desk.unreadable - set(names)) | failed

        known = desk.store.messages.by_fingerprint({sighting.fingerprint for sighting in changes.arrivals})
        suspects = self._doubled() if thorough or self._copies_may_be_moves else set()
        verify(desk, self._placements_of(suspects | {message.id for message in known.values()}), changes)
        self._copies_may_be_moves = bool(known)
        if changes:
            with desk.store.transaction(durable=False):
                enter(desk, changes, known, self.last_look)
                if complete:
                    desk.store.facts[Fact.LOOKED_AT] = started
        if not complete:
            self._survey(names, thorough=False)
            return True
        self.last_look = started
        deleted = any(not placement.live for placement, _ in changes.reflagged.values())
        return bool(known or changes.departures or deleted or newly_failed)

    def _cursors(self, statuses: dict[str, FolderStatus]) -> list[Folder]:
        """A folder that is new to us, or renumbered, starts afresh: all that it holds is history."""
        store = self._desk.store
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
                    self._forget_folder(name)
                store.folders.save(fresh.values())
                store.facts[Fact.LOOKED_AT] = self.last_look
        return [fresh.get(name) or folders[name] for name in statuses]

    def _forget_folder(self, name: str) -> None:
        """Our moves to or from there can no longer be traced, so wherever that mail turns up is no lesson."""
        store = self._desk.store
        lost = [move for move in store.journal.pending() if name in (move.source, move.destination)]
        messages = store.messages.get(move.message for move in lost)
        for message in messages.values():
            message.home, message.unsettled = None, True
        store.messages.save(messages.values())
        store.verdicts.conclude(messages, Outcome.FAILED, among=[Outcome.MOVING])
        store.journal.close(lost)
        store.placements.clear(name)
        store.folders.remove(name)

    def _doubled(self) -> set[int]:
        """A client that moves by COPY marks the original \\Deleted a moment later, which changes no count."""
        if self._desk.mailbox.abilities.condstore or self._desk.mailbox.abilities.labels:
            return set()
        placements = self._desk.store.placements
        recent = placements.of({placement.message for placement in placements.latest(_LATEST_COPIES)})
        return {message for message, places in recent.items() if sum(place.live for place in places) > 1}

    def _placements_of(self, message_ids: set[int]) -> list[Placement]:
        return [place for places in self._desk.store.placements.of(message_ids).values() for place in places]
