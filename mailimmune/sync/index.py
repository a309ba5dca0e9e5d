"""Enter what the server shows in the index, and mark the work that it calls for."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from hashlib import blake2b

from mailimmune.batches import grouped
from mailimmune.durations import DAY, MINUTE
from mailimmune.imap.mailbox import Listed, Mailbox
from mailimmune.immune.innate.receptors import nature_of
from mailimmune.mail.message import Mail
from mailimmune.mail.parse import parse_headers
from mailimmune.policy.commands import command_in
from mailimmune.policy.feedback import NOWHERE, choose_home
from mailimmune.policy.flags import Flags, is_engaged
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.origins import Gap, restored_mail
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.index import Relation
from mailimmune.store.records import RENUMBERED, Message, Outcome, Placement, State, key_of
from mailimmune.sync.changes import Changes

# Unknown mail dated this long before the mail that we know was restored or imported, not delivered.
_DELIVERY_SLACK = 2 * DAY
_ANSWERS_WITHIN = 30 * DAY
_COPY_LINGERS = DAY  # an original that goes later than this after its copy was made was not moved
_IN_TRANSIT = MINUTE  # folders are asked one after another, so a move's two ends may be seen apart
_DIGESTED = 20_000  # bytes of a text, well within what is fetched however long the headers are
_MARK_ALL_READ = 20  # this many read between two scans, leaving none unread, were not really read
_DRAG_TARGETS = (Role.LATER, Role.SNOOZE, Role.TOPIC, Role.TRASH, Role.ARCHIVE, Role.OTHER)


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

    def __init__(self, mailbox: Mailbox, store: Store, notice_domain: str) -> None:
        self._mailbox, self._store, self._labels = mailbox, store, mailbox.abilities.labels
        self._own_suffix = f"@{notice_domain}"
        self.put_off: Collection[str] = ()  # the folders that the scan before could not read
        self._departed: dict[int, float] = {}  # by message, when it last left a folder

    def identify(self, folder: str, listing: Iterable[Listed]) -> list[Sighting]:
        """Our own digests and notices are left out, so nothing ever sorts them or learns from them."""
        parsed = [(each, parse_headers(each.header)) for each in listing]
        # Without an id, a program's reports may differ in nothing but their text.
        idless = [each.uid for each, head in parsed if not (each.server_id or head.envelope.message_id)]
        texts = (
            {uid: _text_digest(raw) for uid, raw in self._mailbox.bodies(folder, idless).items()}
            if idless
            else {}
        )
        return [
            Sighting(
                folder,
                each.uid,
                each.flags,
                each.arrived,
                each.server_id or head.envelope.fingerprint + texts.get(each.uid, ""),
                head,
            )
            for each, head in parsed
            if not head.envelope.message_id.endswith(self._own_suffix)
        ]

    def delivered_since(self, last_scan: float, elapsed: float = 0, arrivals: Iterable[float] = ()) -> float:
        """The earliest arrival that new mail can have. Our clock only ever makes that earlier."""
        known = self._store.messages.mail_time(last_scan, default=float("-inf"))
        # Nor can mail that came between two scans be spread over more time than lay between them.
        newest = sorted(arrivals)[-2:][:1]
        return max([known, *(min(each - elapsed, last_scan) for each in newest)]) - _DELIVERY_SLACK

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
        unknown = [sighting for sighting in arrivals if sighting.fingerprint not in known]
        since = self.delivered_since(last_scan, abs(now - last_scan), (s.arrived for s in unknown))
        new = {
            key: self._new_message(group, layout, since, now)
            for key, group in by_fingerprint.items()
            if key not in known
        }
        if new:
            _trace_origins(list(new.values()), changes, arrivals, known, layout)
        again = self._delivered_again(arrivals, known, layout, now)
        self._departed = {key: at for key, at in self._departed.items() if abs(now - at) < _IN_TRANSIT}
        self._departed |= {place.message: now for place in changes.departures.values()}

        reflagged = [placement for placement, _ in changes.reflagged.values()]
        touched = store.messages.get({place.message for place in (*changes.departures.values(), *reflagged)})
        touched |= {message.id: message for message in known.values()}
        read = self._newly_read(changes, arrivals, known)
        for message in touched.values():
            message.mark_changed(read_at=now if message.id in read else None)
        _note_departures(changes, touched, now)
        # Known mail that arrives in the inbox was put there by the user, or woke from a snooze.
        back = {s.fingerprint for s in arrivals if s.folder == INBOX} & known.keys()
        for key, message in known.items():
            message.mark_placed(now, in_inbox=key in back)
            if key in again:
                message.placed_at = None  # so that no move is read into it
        for place, flags in changes.reflagged.values():
            if Flags.SEEN in place.flags & ~flags and place.folder == touched[place.message].home:
                touched[place.message].mark_unread()
        store.verdicts.conclude((known[key].id for key in back), Outcome.KEPT, among=[Outcome.WAITING])

        store.messages.save(touched.values())
        store.messages.add(new.values())
        self._note_commands(arrivals, known | new, layout, now)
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

    def enter_history(self, folder: str, sightings: list[Sighting], layout: Layout, now: float) -> None:
        """Mail that was there before we first looked, or that we are reading again."""
        store = self._store
        known = store.messages.by_fingerprint(sighting.fingerprint for sighting in sightings)
        known |= self._under_new_fingerprints(folder, [s for s in sightings if s.fingerprint not in known])
        home = None if layout.role(folder) is Role.SENT else folder
        new = {s.fingerprint: s.as_message(home, s.arrived) for s in sightings if s.fingerprint not in known}
        since = store.facts[Fact.RENUMBERED] if folder == INBOX else None
        for message in (
            message for message in new.values() if since is not None and message.arrived >= since
        ):
            message.mark_placed(now, in_inbox=True)
            message.mark_delivered()
        store.messages.add(new.values())
        self._place(sightings, known | new, layout)

        for sighting in sightings:
            sighting.classify(known.get(sighting.fingerprint) or new[sighting.fingerprint])

        # After a rename or a new UIDVALIDITY, known mail turns up here without the user having moved it.
        placements = store.placements.of(message.id for message in known.values())
        for message in known.values():
            places = placements.get(message.id, [])
            is_rescued = folder == INBOX and message.state is State.MOVED
            if (message.changed or is_rescued) and not message.at_home(places):
                # It is the end of a move that is still to be read back.
                message.mark_changed()
                message.mark_placed(now, in_inbox=folder == INBOX)
            else:
                folders = [place.folder for place in places if place.live]
                message.home = choose_home(message.home, folders, layout, self._labels) or message.home
        store.messages.save(known.values())

    def note_unlisted(self, folder: str, uids: Collection[int], *, news: bool) -> None:
        noted = (self._store.facts[Fact.UNLISTED] or {}) | {_unlisted_key(folder, news): sorted(uids)}
        self._store.facts[Fact.UNLISTED] = {key: each for key, each in noted.items() if each} or None

    def forget_folder(self, name: str, *, for_good: bool = True) -> None:
        """Our moves to or from there lose their UIDs, so wherever that mail turns up is no lesson."""
        store = self._store
        lost = [move for move in store.journal.pending() if name in (move.source, move.destination)]
        messages = store.messages.get(move.message for move in lost)
        for message in messages.values():
            message.mark_came_from(None)
        store.messages.save(messages.values())
        if for_good:
            store.verdicts.conclude(messages, Outcome.FAILED, among=[Outcome.MOVING])
            store.journal.close(lost)
        else:
            store.journal.save(replace(move, mark=RENUMBERED) for move in lost)
        store.placements.clear(name)
        store.folders.remove(name)
        if for_good and name in (inert := store.facts[Fact.INERT] or {}):
            store.facts[Fact.INERT] = {folder: uid for folder, uid in inert.items() if folder != name}
        for news in (True, False):
            self.note_unlisted(name, (), news=news)

    def _note_commands(
        self, arrivals: list[Sighting], messages: Mapping[str, Message], layout: Layout, now: float
    ) -> None:
        """Anyone can write to the inbox, so only those in Sent are orders."""
        facts = self._store.facts
        for sighting in arrivals:
            if not (command := command_in(sighting.headers.envelope, facts[Fact.SECRET])):
                continue
            message, subject = messages[sighting.fingerprint], key_of(command.signature(facts[Fact.SECRET]))
            if layout.role(sighting.folder) is Role.SENT:
                order = {"message": message.id, "key": key_of(message.fingerprint), "subject": subject}
                facts[Fact.ORDERS] = [*(facts[Fact.ORDERS] or ()), order | asdict(command)]
            elif sighting.folder == INBOX:
                facts[Fact.ECHOES] = [*(facts[Fact.ECHOES] or ()), [message.id, subject, now]]
                message.mark_decided()
                self._store.messages.save([message])

    def _new_message(self, sightings: list[Sighting], layout: Layout, since: float, now: float) -> Message:
        home = choose_home(INBOX, [sighting.folder for sighting in sightings], layout, self._labels)
        message = sightings[0].as_message(home, now)
        message.mark_placed(now, in_inbox=home == INBOX)
        # Some clients leave the original of a move behind, marked deleted.
        left = [each.folder for each in sightings if Flags.DELETED in each.flags and each.folder != INBOX]
        if home == INBOX and left:
            message.mark_came_from(left[0])
        elif home == INBOX and message.arrived >= since:
            message.mark_delivered()
        return message

    def _delivered_again(
        self, arrivals: list[Sighting], known: dict[str, Message], layout: Layout, now: float
    ) -> set[str]:
        """Known mail that was not moved: it had left the server, or been deleted and has a new date."""
        if not known:
            return set()
        placements, folders = (
            self._store.placements.of(m.id for m in known.values()),
            self._store.folders.by_name(),
        )

        def is_again(message: Message, sighting: Sighting) -> bool:
            is_moved = sighting.arrived == message.arrived  # a move keeps the date
            if any(place.live for place in placements.get(message.id, ())):
                return not is_moved and layout.role(message.home) is Role.TRASH
            is_unindexed = message.home in folders and folders[message.home].indexed_from > 1
            is_prompt = abs(now - self._departed.get(message.id, 0)) < _IN_TRANSIT
            is_delayed = sighting.folder in self.put_off or sighting.uid in unlisted_in(
                self._store, sighting.folder, news=True
            )
            return not (is_unindexed or (is_moved and (is_prompt or is_delayed)))

        return {
            s.fingerprint for s in arrivals if s.fingerprint in known and is_again(known[s.fingerprint], s)
        }

    def _under_new_fingerprints(self, folder: str, unknown: list[Sighting]) -> dict[str, Message]:
        """A message that is read again at its UID stays the same one, if it is now identified differently."""
        places = {place.uid: place for place in self._store.placements.at(folder, (s.uid for s in unknown))}
        messages = self._store.messages.get(place.message for place in places.values())
        renamed: dict[str, Message] = {}
        for sighting in (s for s in unknown if s.uid in places and s.fingerprint not in renamed):
            if message := messages.pop(places[sighting.uid].message, None):
                message.fingerprint = sighting.fingerprint
                renamed[sighting.fingerprint] = message
            else:
                self._store.placements.remove([places[sighting.uid]])
        return renamed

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
        store, own = self._store, [sighting for sighting in sightings if sighting.folder in sent]
        store.relations.note(_relations(own))
        if senders := Counter(s.headers.envelope.sender for s in own if not s.headers.envelope.forged):
            store.facts[Fact.OWN_ADDRESS] = store.facts[Fact.OWN_ADDRESS] or senders.most_common(1)[0][0]
        # Any earlier message is older than every question that is still open.
        horizon = store.messages.mail_time(float("inf"), default=0) - _ANSWERS_WITHIN
        heard = [
            (text, sighting.arrived)
            for sighting in sightings
            if sighting.arrived > horizon
            and sighting.folder not in sent
            and not sighting.headers.envelope.automatic
            for text in (sighting.headers.envelope.sender, *sighting.headers.envelope.references[-1:])
        ]
        known = store.relations.of(text for text, _ in heard)
        store.relations.note(
            (text, Relation.HEARD_FROM, time)
            for text, time in heard
            if (text, Relation.WRITTEN_TO) in known or (text, Relation.OWN_MESSAGE) in known
        )


def is_inert(store: Store, place: Placement) -> bool:
    """It was in a folder under Later before such folders acted."""
    return bool(place.uid < (store.facts[Fact.INERT] or {}).get(place.folder, 0))


def unlisted_in(store: Store, folder: str, *, news: bool) -> set[int]:
    """UIDs that the folder's cursor has passed, though the server withheld their headers."""
    return set((store.facts[Fact.UNLISTED] or {}).get(_unlisted_key(folder, news), ()))


def _unlisted_key(folder: str, news: bool) -> str:
    return f"{'news' if news else 'history'} in {folder}"


def _note_departures(changes: Changes, messages: Mapping[int, Message], now: float) -> None:
    marked = (place for place, flags in changes.reflagged.values() if Flags.DELETED in flags)
    for place in (*changes.departures.values(), *marked):
        if place.live and now - (messages[place.message].placed_at or 0) > _COPY_LINGERS:
            messages[place.message].placed_at = None


def _text_digest(raw: bytes) -> str:
    body = raw.replace(b"\r\n", b"\n").partition(b"\n\n")[2]
    return blake2b(b"".join(body.split())[:_DIGESTED], digest_size=6).hexdigest()


def _trace_origins(
    new: list[Message], changes: Changes, arrivals: list[Sighting], known: dict[str, Message], layout: Layout
) -> None:
    """Unknown mail may have been moved by the user before we first saw it."""
    in_inbox = [message for message in new if message.home == INBOX]
    elsewhere = [message for message in new if message.home and layout.role(message.home) in _DRAG_TARGETS]
    left = {(place.message, place.folder) for place in changes.departures.values()}
    left |= {
        (place.message, place.folder) for place, flags in changes.reflagged.values() if Flags.DELETED in flags
    }
    came = {(known[s.fingerprint].id, s.folder) for s in arrivals if s.fingerprint in known}
    gap = Gap(
        changes.passed_through,
        [message.arrived for message in in_inbox],
        unknown_in_trash=sum(layout.role(message.home) is Role.TRASH for message in elsewhere),
        known_purged=len({key for key, _ in left} - {key for key, _ in came}),
        known_returned=len(left & came),
        known_moved=len(came),
    )
    restored = restored_mail(gap, layout)
    for message in map(in_inbox.__getitem__, restored.positions):
        message.mark_placed(message.placed_at or 0, in_inbox=True)
        if restored.source:
            message.mark_came_from(restored.source)
    # The rest came from the inbox if that gave out enough UIDs that we never saw, and else by a rule.
    for message in elsewhere:
        message.mark_came_from(INBOX if changes.passed_through.get(INBOX, 0) >= len(elsewhere) else NOWHERE)


def _relations(sent: Iterable[Sighting]) -> Iterator[tuple[str, Relation, float]]:
    for sighting in sent:
        envelope = sighting.headers.envelope
        yield envelope.sender, Relation.OWN_ADDRESS, sighting.arrived
        yield envelope.message_id, Relation.OWN_MESSAGE, sighting.arrived
        # An out-of-office reply, or a request to leave a list, makes no one a correspondent.
        if not envelope.automatic and not envelope.subject.lower().startswith("unsubscribe"):
            yield from ((to, Relation.WRITTEN_TO, sighting.arrived) for to in envelope.recipients)
