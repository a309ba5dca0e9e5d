"""Let subjects, senders and decisions expire, though not on the word of a clock that has jumped."""

from mailimmune.durations import DAY, WEEK
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.store.controls import Fact
from mailimmune.store.copies import expire_copies
from mailimmune.store.database import Store
from mailimmune.store.records import Placement
from mailimmune.sync.learner import Learner

_MOST_VERDICTS = 25_000
_LONGEST_QUIET = 4 * WEEK  # a longer jump needs the mail's own dates to confirm it, or must last for a week
_LONGEST_DOWNTIME = 26 * WEEK  # likewise, where no mail has come at all


def prune(learner: Learner, retention: float, now: float) -> bool:
    """Says whether the clock was believed."""
    store = learner.store
    with learner.learning():
        learner.model.age()
        store.requests.expire(now - DAY)
        last = store.facts[Fact.PRUNED_AT] or {}
        if not _is_plausible(store, now):
            return False
        store.unsubscriptions.expire(now - retention)
        store.redate(now + DAY, float("inf"), now)
        if "doubted at" in last:  # if the clock was behind, nothing else was left that is so old
            store.redate(last["doubted at"] - WEEK, min(last["time"], now) - retention, now)
        store.verdicts.expire(now - retention, _MOST_VERDICTS)
        expired = store.messages.forget_names(now - retention)
        # While a folder is being read again, its mail only seems to have vanished.
        if all(folder.indexed_from <= 1 for folder in store.folders.by_name().values()):
            store.messages.remove_vanished(store.messages.mail_time(now) - retention)
        scrubbed_at = store.facts[Fact.SCRUBBED_AT] or {"time": 0, "owed": False}
        is_due = (expired or scrubbed_at["owed"]) and abs(now - scrubbed_at["time"]) >= DAY
        if expired or is_due:
            store.facts[Fact.SCRUBBED_AT] = {
                "time": now if is_due else scrubbed_at["time"],
                "owed": not is_due,
            }
    with store.transaction():
        store.tallies.note_population(now, **store.learned.cell_counts())
    if store.on_disk:
        expire_copies(store.path, now - retention, now)
        if is_due:
            store.scrub()
    return True


def stale_mail(store: Store, layout: Layout, days: int, now: float) -> list[Placement]:
    """What we set aside that long ago, and the user has not touched since."""
    if not layout.folders(Role.TRASH):
        return []
    moving = {move.message for move in store.journal.pending()}
    old = store.messages.moved(before=now - days * DAY)
    unread = [
        m for m in old if layout.role(m.home) is Role.LATER and not (m.read_at or m.engaged or m.id in moving)
    ]
    return [
        place
        for place in store.placements.homes(unread)
        if not place.flags & (Flags.SEEN | Flags.FLAGGED | Flags.ANSWERED)
    ]


def _is_plausible(store: Store, now: float) -> bool:
    """It compares how far each clock has run since the last time, and never what the two of them show."""
    newest = store.messages.mail_time(float("inf"), default=0)
    last = store.facts[Fact.PRUNED_AT] or {"time": now, "mail": newest}
    elapsed, by_mail = now - last["time"], newest - last["mail"]
    longest = _LONGEST_QUIET if by_mail > 0 else _LONGEST_DOWNTIME
    jumped = elapsed < -DAY or (elapsed > longest and by_mail < elapsed / 2)
    doubted_at = last.get("doubted at", now)
    if jumped and not WEEK <= now - doubted_at < 2 * WEEK:
        store.facts[Fact.PRUNED_AT] = {
            **last,
            "doubted at": doubted_at if 0 <= now - doubted_at < WEEK else now,
        }
        return False
    store.facts[Fact.PRUNED_AT] = {"time": now, "mail": newest}
    return True
