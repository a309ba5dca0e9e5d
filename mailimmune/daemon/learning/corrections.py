"""Read the user's moves, answers and flags back as lessons."""

import logging
import time

from mailimmune.daemon.desk import Desk, at_home
from mailimmune.daemon.learning.teaching import Teaching, teach_all
from mailimmune.durations import DAY
from mailimmune.policy import feedback
from mailimmune.policy.flags import Flags, is_engaged
from mailimmune.policy.lessons import INBOX, Evidence, Lesson
from mailimmune.store.records import Message, Outcome, Placement
from mailimmune.text import plural

log = logging.getLogger(__name__)

_COPY_LINGERS = DAY  # an original that goes later than this after its copy was made was not moved


def learn_from_user(desk: Desk) -> None:
    store, now = desk.store, time.time()
    messages = store.messages.unsettled()
    if not messages:
        return
    placements = store.placements.of(message.id for message in messages)
    teachings: list[Teaching] = []
    corrected: dict[int, Evidence] = {}
    for message in messages:
        live = [placement for placement in placements.get(message.id, ()) if placement.live]
        moved, engaged = _follow_move(desk, message, live), _follow_flags(message, live)
        message.unsettled = False
        lesson = moved if moved and moved.evidence in feedback.BY_HAND else engaged or moved
        if lesson is None or desk.is_sent(live):
            continue
        if lesson.evidence in feedback.BY_HAND:
            message.corrected_at = now
            corrected[message.id] = lesson.evidence
        if revised := feedback.revised(message.lesson, lesson):
            teachings.append((message, revised))

    def record() -> None:
        store.messages.save(messages)
        left = (message.id for message in messages if message.home != INBOX)
        store.verdicts.conclude(left, Outcome.KEPT, among=[Outcome.WAITING])
        store.verdicts.conclude(corrected, Outcome.CORRECTED, among=[Outcome.MOVED])
        reversals = list(corrected.values()).count(Evidence.REVERSAL)
        store.tallies.add(now, corrections=len(corrected), reversals=reversals)

    teach_all(desk, teachings, damped=True, alongside=record)
    if corrected:
        log.info("Learned from %s of yours.", plural(len(corrected), "move"))


def _follow_move(desk: Desk, message: Message, live: list[Placement]) -> Lesson | None:
    """Mail that has vanished keeps its home: it may yet turn up elsewhere."""
    labels = desk.mailbox.abilities.labels
    source = message.home
    home = feedback.choose_home(source, [placement.folder for placement in live], desk.layout, labels)
    if home is None or home == source:
        return None
    was_our_move = message.moved_at is not None
    message.home, message.moved_at, message.unsorted = home, None, False
    place = at_home(message, live)
    if source is None or not place or not (labels or (message.placed_at or 0) > time.time() - _COPY_LINGERS):
        return None
    read = message.read_at is not None
    unread = not read and Flags.SEEN not in place.flags
    return feedback.lesson_of_move(
        source, home, desk.layout, unread=unread, read=read, was_our_move=was_our_move
    )


def _follow_flags(message: Message, live: list[Placement]) -> Lesson | None:
    if message.engaged or not any(is_engaged(placement.flags) for placement in live):
        return None
    message.engaged = True
    return feedback.ENGAGED
