"""Enter what the server shows in the index, and mark the work that it calls for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass

from mailimmune.batches import grouped
from mailimmune.durations import DAY
from mailimmune.imap.mailbox import Listed
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.mail.message import Mail
from mailimmune.mail.parse import parse_headers
from mailimmune.policy.feedback import NOWHERE, choose_home
from mailimmune.policy.flags import Flags, is_engaged
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.index import Relation
from mailimmune.store.records import Message, Outcome, Placement
from mailimmune.sync.changes import Changes

# Unknown mail dated this long before our last scan was restored or imported, not delivered.
_DELIVERY_SLACK = 2 * DAY
_MARK_ALL_READ = 20  # this many read between two scans, leaving none unread, were not really read
_DRAG_TARGETS = (Role.LATER, Role.TOPIC, Role.TRASH, Role.ARCHIVE, Role.OTHER)


@dataclass(frozen=True, slots=True)
class Sighting:
    """A message in a folder, as its headers identify it."""

    folder: str
    uid: int
    flags: Flags
    arrived: float
    fingerprint: str
    headers: Mail

    def as_message(self, home: str | None, read_at: float) -> Message:
        read = read_at if Flags.SEEN in self.flags else None
        message = Message(self.fingerprint, self.arrived, home, engaged=is_engaged(self.flags), read_at=read)
        self.classify(message)
        return message

    def classify(self, message: Message) -> None:
        if message.kind is None:
            message.classify(self.headers.envelope, nature_of(self.headers))


class Indexer:
    """Its writes belong inside the caller's transaction, with the folder's cursor."""

    def __init__(self, store: Store, labels: bool, notice_domain: str) -> None:
        self._store, self._labels, self._own_suffix = store, labels, f"@{notice_domain}"

    def identify(self, folder: str, listing: Iterable[Listed]) -> list[Sighting]:
        """Our own digests and notices are left out, so nothing ever sorts them or learns from them."""
        parsed = ((each, parse_headers(each.header)) for each in listing)
        return [
            Sighting(
                folder, each.uid, each.flags, each.arrived, each.server_id or head.envelope.fingerprint, head
            )
            for each, head in parsed
            if not head.envelope.message_id.endswith(self._own_suffix)
        ]

    def enter(
        self,
        changes: Changes,
        arrivals: list[Sighting],
        known: dict[str, Message],
        layout: Layout,
        last_scan: float,
        now: float,
    ) -> None:
        store = self._store
        by_fingerprint = grouped(arrivals, lambda sighting: sighting.fingerprint)
        new = {
            key: self._new_message(group, layout, last_scan, now)
            for key, group in by_fingerprint.items()
            if key not in known
        }
        _trace_origins(new.values(), layout, changes.passed_through.get(INBOX, 0))

        reflagged = [placement for placement, _ in changes.reflagged.values()]
        touched = store.messages.get({place.message for place in (*changes.departures.values(), *reflagged)})
        touched |= {message.id: message for message in known.values()}
        read = self._newly_read(changes, arrivals, known)
        for message in touched.values():
            message.mark_changed(read_at=now if message.id in read else None)
        # Known mail that arrives in the inbox was put there by the user, or woke from a snooze.
        back = {s.fingerprint for s in arrivals if s.folder == INBOX} & known.keys()
        for key, message in known.items():
            message.mark_placed(now, in_inbox=key in back)
        store.verdicts.conclude((known[key].id for key in back), Outcome.KEPT, among=[Outcome.WAITING])

        store.messages.save(touched.values())
        store.messages.add(new.values())
        for placement, flags in changes.reflagged.values():
            placement.flags = flags
        store.placements.save(reflagged)
        store.placements.remove(changes.departures.values())
        self._place(arrivals, known | new, layout)

        # Mail that merely vanishes may have been expired by the server, with no user there.
        moved = {message.id for message in known.values()}
        active = {place.folder for place in changes.departures.values() if place.message in moved}
        active |= {place.folder for place in reflagged}
        for folder in changes.folders:
            if folder.name in active:
                folder.active_at = now
        store.folders.save(changes.folders)

    def enter_history(self, folder: str, sightings: list[Sighting], layout: Layout) -> None:
        """Mail that was there before we first looked. It is never sorted, and is no move."""
        store = self._store
        known = store.messages.by_fingerprint(sighting.fingerprint for sighting in sightings)
        home = None if layout.role(folder) is Role.SENT else folder
        new = {s.fingerprint: s.as_message(home, s.arrived) for s in sightings if s.fingerprint not in known}
        store.messages.add(new.values())
        self._place(sightings, known | new, layout)

        for sighting in sightings:
            sighting.classify(known.get(sighting.fingerprint) or new[sighting.fingerprint])

        # After a rename or a new UIDVALIDITY, known mail turns up here without the user having moved it.
        placements = store.placements.of(message.id for message in known.values())
        for message in known.values():
            places = placements.get(message.id, [])
            # A move that is waiting to be read back keeps its starting point.
            if not message.changed or message.at_home(places):
                folders = [place.folder for place in places if place.live]
                message.home = choose_home(message.home, folders, layout, self._labels) or message.home
        store.messages.save(known.values())

    def note_unlisted(self, folder: str, uids: Collection[int], *, news: bool) -> None:
        noted = (self._store.facts[Fact.UNLISTED] or {}) | {_unlisted_key(folder, news): sorted(uids)}
        self._store.facts[Fact.UNLISTED] = {key: each for key, each in noted.items() if each} or None

    def forget_folder(self, name: str) -> None:
        """Our moves to or from there can no longer be traced, so wherever that mail turns up is no lesson."""
        store = self._store
        lost = [move for move in store.journal.pending() if name in (move.source, move.destination)]
        messages = store.messages.get(move.message for move in lost)
        for message in messages.values():
            message.mark_came_from(None)
        store.messages.save(messages.values())
        store.verdicts.conclude(messages, Outcome.FAILED, among=[Outcome.MOVING])
        store.journal.close(lost)
        store.placements.clear(name)
        store.folders.remove(name)
        for news in (True, False):
            self.note_unlisted(name, (), news=news)

    def _new_message(
        self, sightings: list[Sighting], layout: Layout, last_scan: float, now: float
    ) -> Message:
        home = choose_home(INBOX, [sighting.folder for sighting in sightings], layout, self._labels)
        message = sightings[0].as_message(home, now)
        message.mark_placed(now, in_inbox=home == INBOX)
        if home == INBOX and message.arrived >= last_scan - _DELIVERY_SLACK:
            message.mark_delivered()
        return message

    def _newly_read(self, changes: Changes, arrivals: list[Sighting], known: dict[str, Message]) -> set[int]:
        opened = [place for place, flags in changes.reflagged.values() if Flags.SEEN in flags & ~place.flags]
        counts = Counter(placement.folder for placement in opened)
        wiped = {f.name for f in changes.folders if not f.unseen and counts[f.name] >= _MARK_ALL_READ}
        # Mail that was read and moved between two scans shows its flag only where it arrives.
        moved = {
            known[s.fingerprint].id for s in arrivals if s.fingerprint in known and Flags.SEEN in s.flags
        }
        earlier = self._store.placements.of(moved)
        return {place.message for place in opened if place.folder not in wiped} | {
            key for key in moved if not any(Flags.SEEN in place.flags for place in earlier.get(key, ()))
        }

    def _place(
        self, sightings: Collection[Sighting], messages: Mapping[str, Message], layout: Layout
    ) -> None:
        self._store.placements.add(
            Placement(sighting.folder, sighting.uid, messages[sighting.fingerprint].id, sighting.flags)
            for sighting in sightings
        )
        sent = set(layout.folders(Role.SENT))
        self._store.relations.note(_relations(sighting for sighting in sightings if sighting.folder in sent))


def unlisted_in(store: Store, folder: str, *, news: bool) -> set[int]:
    """UIDs that the folder's cursor has passed, though the server withheld their headers."""
    return set((store.facts[Fact.UNLISTED] or {}).get(_unlisted_key(folder, news), ()))


def _unlisted_key(folder: str, news: bool) -> str:
    return f"{'news' if news else 'history'} in {folder}"


def _trace_origins(new: Iterable[Message], layout: Layout, missed_in_inbox: int) -> None:
    """Mail elsewhere came from the inbox if that gave out enough UIDs that we never saw, else by a rule."""
    elsewhere = [message for message in new if message.home and layout.role(message.home) in _DRAG_TARGETS]
    for message in elsewhere:
        message.mark_came_from(INBOX if missed_in_inbox >= len(elsewhere) else NOWHERE)


def _relations(sent: Iterable[Sighting]) -> Iterator[tuple[str, Relation, float]]:
    for sighting in sent:
        envelope = sighting.headers.envelope
        yield envelope.sender, Relation.OWN_ADDRESS, sighting.arrived
        yield envelope.message_id, Relation.OWN_MESSAGE, sighting.arrived
        # An out-of-office reply, or a request to leave a list, makes no one a correspondent.
        if not envelope.automatic and not envelope.subject.lower().startswith("unsubscribe"):
            yield from ((to, Relation.WRITTEN_TO, sighting.arrived) for to in envelope.recipients)
