"""Enter a survey's changes in the index, and mark the work that they call for."""

import time
from collections import Counter

from mailimmune.batches import grouped
from mailimmune.daemon.desk import Desk
from mailimmune.daemon.watching.changes import Changes
from mailimmune.daemon.watching.sightings import Sighting, record
from mailimmune.durations import DAY
from mailimmune.policy.feedback import NOWHERE, choose_home
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.records import Message, Outcome

# Unknown mail dated this long before our last look was restored or imported, not delivered.
_DELIVERY_SLACK = 2 * DAY
_MARK_ALL_READ = 20  # this many read between two looks, leaving none unread, were not really read
_DRAG_TARGETS = (Role.LATER, Role.TOPIC, Role.TRASH, Role.ARCHIVE, Role.OTHER)


def enter(desk: Desk, changes: Changes, known: dict[str, Message], last_look: float) -> None:
    store = desk.store
    by_fingerprint = grouped(changes.arrivals, lambda sighting: sighting.fingerprint)
    strangers = [group for fingerprint, group in by_fingerprint.items() if fingerprint not in known]
    new = _new_messages(desk, strangers, changes.passed_through.get(INBOX, 0), last_look - _DELIVERY_SLACK)

    changed = [*changes.departures.values(), *(placement for placement, _ in changes.reflagged.values())]
    touched = store.messages.get({placement.message for placement in changed})
    touched |= {message.id: message for message in known.values()}
    _note_reading(desk, changes, known, touched)
    for message in touched.values():
        message.unsettled = True
    _note_returns(desk, [(known[key], group) for key, group in by_fingerprint.items() if key in known])

    store.messages.save(touched.values())
    store.messages.add(new.values())
    for placement, flags in changes.reflagged.values():
        placement.flags = flags
    store.placements.save(placement for placement, _ in changes.reflagged.values())
    store.placements.remove(changes.departures.values())
    record(desk, changes.arrivals, known | new)

    active = {placement.folder for placement, _ in changes.reflagged.values()}
    active |= _left_for_elsewhere(changes, known)
    for folder in changes.folders:
        if folder.name in active:
            folder.active_at = time.time()
    store.folders.save(changes.folders)


def _left_for_elsewhere(changes: Changes, known: dict[str, Message]) -> set[str]:
    """Mail that merely vanishes may have been expired by the server, with no user there."""
    moved = {message.id for message in known.values()}
    return {placement.folder for placement in changes.departures.values() if placement.message in moved}


def _new_messages(
    desk: Desk, strangers: list[list[Sighting]], missed_in_inbox: int, recent_since: float
) -> dict[str, Message]:
    layout, now = desk.layout, time.time()
    new = {}
    for sightings in strangers:
        first, folders = sightings[0], [sighting.folder for sighting in sightings]
        home = choose_home(INBOX, folders, layout, desk.mailbox.abilities.labels)
        message = new[first.fingerprint] = first.as_message(home, now)
        message.placed_at = now
        if home == INBOX:
            message.unsorted = first.arrived >= recent_since
            message.pinned = not message.unsorted

    elsewhere = [
        message for message in new.values() if message.home and layout.role(message.home) in _DRAG_TARGETS
    ]
    # If the inbox gave out enough UIDs that we never saw, these came from there. Else a rule delivered them.
    source = INBOX if missed_in_inbox >= len(elsewhere) else NOWHERE
    for message in elsewhere:
        message.home, message.unsettled = source, True
    return new


def _note_returns(desk: Desk, returns: list[tuple[Message, list[Sighting]]]) -> None:
    """Known mail that arrives in the inbox was put there by the user, or woke from a snooze."""
    back = []
    for message, sightings in returns:
        message.placed_at = time.time()
        if any(sighting.folder == INBOX for sighting in sightings):
            message.pinned, message.unsorted = True, False
            back.append(message.id)
    desk.store.verdicts.conclude(back, Outcome.KEPT, among=[Outcome.WAITING])


def _note_reading(
    desk: Desk, changes: Changes, known: dict[str, Message], touched: dict[int, Message]
) -> None:
    opened = [place for place, flags in changes.reflagged.values() if Flags.SEEN in flags & ~place.flags]
    counts = Counter(placement.folder for placement in opened)
    wiped = {
        folder.name
        for folder in changes.folders
        if not folder.unseen and counts[folder.name] >= _MARK_ALL_READ
    }
    read = {placement.message for placement in opened if placement.folder not in wiped}

    # Mail that was read and moved between two looks shows its flag only where it arrives.
    read_on_arrival = {
        known[s.fingerprint].id for s in changes.arrivals if s.fingerprint in known and Flags.SEEN in s.flags
    }
    earlier = desk.store.placements.of(read_on_arrival)
    read |= {
        key for key in read_on_arrival if not any(Flags.SEEN in place.flags for place in earlier.get(key, ()))
    }
    for key in read:
        touched[key].read_at = touched[key].read_at or time.time()
