"""Bring the index up to date with the server."""

import logging
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import replace

from mailimmune.config.schema import Config
from mailimmune.durations import Clock
from mailimmune.imap.mailbox import FolderStatus, Mailbox, RefusedError, TryLaterError
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Folder, Outcome, key_of
from mailimmune.sync.changes import Changes
from mailimmune.sync.folders import (
    check_folders,
    create_missing,
    read_layout,
    unexplained_folders,
    with_roles,
)
from mailimmune.sync.index import Indexer, unlisted_in
from mailimmune.sync.notices import notice_domain
from mailimmune.sync.survey import survey

log = logging.getLogger(__name__)

# Every move that teaches starts or ends in one of these, and the safeguards need Sent to be current.
_WATCHED = (Role.INBOX, Role.LATER, Role.TOPIC, Role.SENT, Role.JUNK)
VITAL = (Role.INBOX, Role.SENT)  # nothing is sorted while the server puts one of these off
_LATEST_COPIES = 200
_FEW = 10
_MADE_WITH = 100


class Scanner:
    def __init__(
        self, config: Config, mailbox: Mailbox, store: Store, clock: Clock, *, may_create: bool
    ) -> None:
        self._config, self._mailbox, self._store, self._clock = config, mailbox, store, clock
        self._may_create = may_create
        self._copies_may_be_moves = False
        self.restarted: set[str] = set()  # known folders that are being read again
        self.indexer = Indexer(mailbox, store, notice_domain(config))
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

    def list_folders(self) -> Layout:
        """As the server has them now, with those that we make."""
        layout = read_layout(self._mailbox, self._config, self._store.facts[Fact.TOPICS] or ())
        return create_missing(self._mailbox, self._config, layout) if self._may_create else layout

    def scan_watched(self) -> None:
        """Costs two round trips unless something has changed."""
        if self._scan(self.layout.folders(*_WATCHED), thorough=False):
            self.scan_all()

    def scan_all(self, *, thorough: bool = False) -> None:
        """`thorough` also finds changes of flags that a server without CONDSTORE does not count."""
        store, layout = self._store, self.list_folders()
        unexplained = unexplained_folders(layout, self._config)
        self._scan(self._adopt(layout, unexplained), thorough)
        if self._recreate() | self._survey(unexplained):
            self._scan(self._adopt(layout, unexplained), thorough=False)
        if thorough or store.facts[Fact.ROLES] != self.layout.roles:
            with store.transaction():
                seen = {*layout.roles, *(store.facts[Fact.FOLDERS_SEEN] or ())}
                store.facts[Fact.FOLDERS_SEEN] = sorted(seen)
                store.facts[Fact.ROLES] = dict(self.layout.roles)

    def _recreate(self) -> bool:
        """A deleted folder that had subfolders may still be listed."""
        layout, made = self.layout, False
        for name in (
            (layout.unreadable - layout.busy).intersection(layout.created) if self._may_create else ()
        ):
            with suppress(RefusedError):
                self._mailbox.create(name)
                made = True
        return made

    def _adopt(self, layout: Layout, unexplained: Collection[str]) -> list[str]:
        """Fit the index to the server's folders. Returns those to be scanned."""
        store, surveyed = self._store, self._store.facts[Fact.SURVEYED] or {}
        layout = with_roles(
            layout, {name: Role(surveyed[name][0]) for name in unexplained if name in surveyed}
        )
        names = [name for name, role in layout.roles.items() if role is not Role.IGNORED]
        indexed, sent = store.folders.by_name().keys(), layout.folders(Role.SENT)
        # Recipients are noted as sent mail is indexed, so a folder that was not known as Sent is read again.
        newly_sent = set(sent).difference(store.facts[Fact.INDEXED_AS_SENT] or ())
        if newly_sent or indexed - set(names):
            with store.transaction():
                for name in indexed - layout.roles.keys():
                    log.info("The folder %r has gone.", name)
                for name in (indexed - set(names)) | (indexed & newly_sent):
                    self.indexer.forget_folder(name)
                store.facts[Fact.INDEXED_AS_SENT] = sent
        self.layout = replace(layout, unreadable=self.layout.unreadable.intersection(names))
        return names

    def _survey(self, unexplained: Collection[str]) -> bool:
        """Judge folders by their mail, and again when they have doubled. Says whether a role changed."""
        store, folders = self._store, self._store.folders.by_name()
        earlier = {
            name: each for name, each in (store.facts[Fact.SURVEYED] or {}).items() if name in unexplained
        }
        grown = [
            name
            for name in unexplained
            if name in folders and folders[name].messages > 2 * earlier.get(name, (Role.OTHER, 0))[1]
        ]
        roles = survey(self._mailbox, self._config, self.layout, folders, grown) if grown else {}
        surveyed = earlier | {name: [role, folders[name].messages] for name, role in roles.items()}
        if surveyed != (store.facts[Fact.SURVEYED] or {}):
            with store.transaction():
                store.facts[Fact.SURVEYED] = surveyed
        return any(role is not self.layout.role(name) for name, role in roles.items())

    def _scan(self, names: Collection[str], thorough: bool) -> bool:
        """Says whether mail has moved, or may have: the other end can be in any folder."""
        store, started = self._store, self._clock()
        # The inbox comes last, so that new mail is never seen only in a view such as All Mail.
        statuses = self._mailbox.status(sorted(names, key=lambda name: name == INBOX))
        refusals = {name: self._refusal_of(name) for name in names if name not in statuses}
        is_claimed = self._look_further(statuses)
        self._note_inert(statuses)
        changes, complete = Changes(self._mailbox, store.placements), True
        for folder in self._cursors(statuses):
            try:
                flags_matter = thorough and self.layout.role(folder.name) in (Role.INBOX, Role.LATER)
                unlisted = unlisted_in(store, folder.name, news=True)
                complete &= changes.read_folder(folder, statuses[folder.name], flags_matter, unlisted)
            except RefusedError as error:
                refusals[folder.name] = error
        self.indexer.put_off = self.layout.unreadable
        newly_failed = refusals.keys() - self.layout.unreadable
        self._note_refusals(names, refusals)

        arrivals = [s for name, new in changes.arrivals.items() for s in self.indexer.identify(name, new)]
        known = store.messages.by_fingerprint({sighting.fingerprint for sighting in arrivals})
        suspects = self._doubled() if thorough or self._copies_may_be_moves else set()
        copies = store.placements.of(suspects | {message.id for message in known.values()})
        changes.verify(place for places in copies.values() for place in places)
        self._copies_may_be_moves = bool(known)
        if changes:
            with store.transaction(durable=False):
                self.indexer.enter(changes, arrivals, known, self.layout, self.last_scan, started)
                for name, uids in changes.unlisted.items():
                    self.indexer.note_unlisted(name, uids, news=True)
                if complete:
                    store.facts[Fact.LOOKED_AT] = started
        if not complete:
            self._scan(names, thorough=False)
            return True
        self.last_scan = started
        deleted = any(not placement.live for placement, _ in changes.reflagged.values())
        return bool(known or changes.departures or deleted or newly_failed or not is_claimed)

    def _note_inert(self, statuses: Mapping[str, FolderStatus]) -> None:
        """At the first start, and at the first after an upgrade."""
        if self._store.facts[Fact.INERT] is None:
            acting = {*self.layout.piles, *self.layout.folders(Role.SNOOZE)} & statuses.keys()
            with self._store.transaction():
                self._store.facts[Fact.INERT] = {name: statuses[name].uidnext for name in acting}

    def _is_just_made(self, name: str, status: FolderStatus) -> bool:
        """Users make a folder and drag mail to it in one go. A renamed one takes another's place."""
        before = self._store.facts[Fact.ROLES]
        acts = name in self.layout.piles or self.layout.role(name) in (Role.SNOOZE, Role.SENT)
        is_new = bool(before) and name not in before and before.keys() <= self.layout.roles.keys()
        return acts and is_new and status.uidnext <= _MADE_WITH

    def _look_further(self, statuses: dict[str, FolderStatus]) -> bool:
        """New mail may have come by way of Trash or the archive. Says whether the claims are as they were."""
        inbox, layout = self._store.folders.by_name().get(INBOX), self.layout
        if not (inbox and INBOX in statuses and statuses[INBOX].uidnext > inbox.uidnext):
            return True
        unasked = [name for name in layout.folders(Role.TRASH, Role.ARCHIVE) if name not in statuses]
        found = self._mailbox.status([*unasked, *layout.claims]) if unasked or layout.claims else {}
        statuses |= {name: found[name] for name in unasked if name in found}
        return all(claim in found for claim in layout.claims)

    def restart(self, cursors: Mapping[str, tuple[int, int]]) -> None:
        """Read every folder again, as history up to these cursors: a sorter may have been at work."""
        store, folders = self._store, self._store.folders.by_name()
        fresh = []
        for name, now in self._mailbox.status(
            [name for name in self.layout.roles if name in folders]
        ).items():
            validity, uidnext = cursors.get(name, (0, 0))
            first = min(uidnext, now.uidnext) if validity == now.uidvalidity else now.uidnext
            earlier = now.messages - len(self._mailbox.uids(name, first, now.uidnext - 1))
            fresh.append(Folder(name, now.uidvalidity, first, first, earlier, now.unseen, now.modseq))
        with store.transaction():
            for name in folders:
                self.indexer.forget_folder(name, for_good=name not in self.layout.roles)
            store.folders.save(fresh)
            waiting = store.verdicts.newest(outcomes=[Outcome.WAITING])
            store.verdicts.conclude(
                (verdict.message for verdict in waiting), Outcome.KEPT, among=[Outcome.WAITING]
            )
            store.facts[Fact.RENUMBERED] = None
        self.restarted |= folders.keys()

    def _refusal_of(self, name: str) -> RefusedError:
        """Why a folder has no status."""
        try:
            self._mailbox.uids(name, 1, 1)
        except RefusedError as error:
            return error
        return TryLaterError(f"The server did not open {name}.", "It will be asked again.")

    def _note_refusals(self, asked: Collection[str], refusals: dict[str, RefusedError]) -> None:
        layout = self.layout
        busy = {name for name, error in refusals.items() if isinstance(error, TryLaterError)}
        for name, error in refusals.items():
            if name == INBOX or (name in busy and layout.role(name) in VITAL):
                raise error
        self.layout = replace(
            layout,
            unreadable=layout.unreadable.difference(asked).union(refusals),
            busy=layout.busy.difference(asked) | (busy & self._store.folders.by_name().keys()),
        )

    def _cursors(self, statuses: dict[str, FolderStatus]) -> list[Folder]:
        """A folder that is new to us, or renumbered, starts afresh: all that it holds is history."""
        store = self._store
        folders = store.folders.by_name()
        for name, folder in folders.items():
            if (now := statuses.get(name)) and now.guessed and now.uidvalidity == folder.uidvalidity:
                statuses[name] = replace(now, uidnext=max(now.uidnext, folder.uidnext))
            # Courier makes a new UIDVALIDITY up each time, until a folder has had mail.
            elif (
                now and folder.uidnext == 1 and now.uidvalidity != folder.uidvalidity and now.messages < _FEW
            ):
                folder.uidvalidity = now.uidvalidity
                with store.transaction(durable=False):
                    store.folders.save([folder])
        fresh = {
            name: Folder(
                name, now.uidvalidity, now.uidnext, now.uidnext, now.messages, now.unseen, now.modseq
            )
            for name, now in statuses.items()
            if name not in folders
            or folders[name].uidvalidity != now.uidvalidity
            or folders[name].uidnext > now.uidnext
        }
        for name in (
            name for name in fresh.keys() - folders.keys() if self._is_just_made(name, statuses[name])
        ):
            fresh[name] = Folder(name, statuses[name].uidvalidity, 1, 1, 0, 0, 0)
        if fresh:
            with store.transaction():
                for name in fresh.keys() & folders.keys():
                    log.info("The server has renumbered %r; reading it again.", name)
                    self.indexer.forget_folder(name, for_good=False)
                    self.restarted.add(name)
                    if name == INBOX:
                        store.facts[Fact.RENUMBERED] = max(0, self.indexer.delivered_since(self.last_scan))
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
