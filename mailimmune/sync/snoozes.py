"""Mail in a snooze folder returns to the inbox on its day. Days are local, so daylight saving shifts none."""

from collections.abc import Mapping
from contextlib import suppress
from datetime import date, datetime, time

from mailimmune.batches import grouped
from mailimmune.durations import local_time, spoken_date
from mailimmune.imap.mailbox import Mailbox, RefusedError
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.piles import leaf_under, wake_day
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync.fetch import name_mail
from mailimmune.sync.index import is_inert
from mailimmune.sync.moves import Mover


def note_snoozes(mailbox: Mailbox, store: Store, layout: Layout, now: float) -> None:
    """It goes by what the folders hold, so that no way of getting there can strand a message."""
    known: dict[str, list[str]] = store.facts[Fact.SNOOZES] or {}
    if not (known or layout.folders(Role.SNOOZE)):
        return
    today, sleeping = local_time(now).date(), _sleeping(store, layout)
    snoozes, verdicts, fresh = {}, [], []
    for message, place in sleeping:
        folder, began = known.get(message.fingerprint, ("", ""))
        if folder != place.folder or began > today.isoformat():  # the latter by a clock that was ahead
            began = today.isoformat()
            fresh.append(message)
            back = spoken_date(datetime.combine(_day(layout, place.folder, began), time(12)).timestamp())
            verdicts.append(
                Verdict(message.id, now, Outcome.SNOOZED, f"it returns on {back}", place.folder, swept=True)
            )
        snoozes[message.fingerprint] = [place.folder, began]
    others = store.messages.by_fingerprint(known.keys() - snoozes.keys())
    # While its folder is being read again, it only seems to have left.
    folders = store.folders.by_name()
    for key, message in others.items():
        if (
            message.home == known[key][0]
            and message.home in folders
            and folders[message.home].indexed_from > 1
        ):
            snoozes[key] = known[key]
    earlier = store.verdicts.of(m.id for key, m in others.items() if key not in snoozes)
    verdicts += [
        Verdict(key, now, Outcome.NOTED, "you ended its snooze early", swept=True)
        for key, verdict in earlier.items()
        if verdict.outcome is Outcome.SNOOZED
    ]
    if snoozes != known:
        name_mail(mailbox, store, fresh, now)
        for message in fresh:
            message.mark_snoozed()
        with store.transaction():
            store.messages.save(fresh)
            store.verdicts.save(verdicts)
            store.facts[Fact.SNOOZES] = snoozes


def wake(mailbox: Mailbox, store: Store, mover: Mover, layout: Layout, hour: time, now: float) -> bool:
    """Says whether any move was planned."""
    known = store.facts[Fact.SNOOZES] or {}
    moving = {move.message for move in store.journal.pending()} if known else set()
    due = [
        place
        for message, place in (_sleeping(store, layout) if known else ())
        if message.fingerprint in known and message.id not in moving
        if datetime.combine(_day(layout, place.folder, known[message.fingerprint][1]), hour)
        <= local_time(now)
    ]
    for folder, places in grouped(due, lambda place: place.folder).items():
        with suppress(RefusedError):  # it is tried again in a minute
            if mover.may_move:
                mailbox.mark_unread(folder, [place.uid for place in places])
            with store.transaction():
                mover.relocate(places, INBOX, f"you snoozed it in {folder}")
    return bool(due)


def _day(layout: Layout, folder: str, began: str) -> date:
    day = date.fromisoformat(began)
    return wake_day(leaf_under(layout.later, folder) or "", day) or day


def _sleeping(store: Store, layout: Layout) -> list[tuple[Message, Placement]]:
    places: Mapping[int, Placement] = {
        place.message: place
        for folder in layout.folders(Role.SNOOZE)
        for place in store.placements.newest(folder)
        if place.live and not is_inert(store, place)
    }
    # A copy or a label is no snooze while the message is still in the inbox.
    awake = {
        p.message
        for each in store.placements.of(places).values()
        for p in each
        if p.live and p.folder == INBOX
    }
    return [(message, places[key]) for key, message in store.messages.get(places.keys() - awake).items()]
