"""Weak lessons, which take time to settle: what the user reads, ignores, or leaves where we put it."""

import time

from mailimmune.daemon.desk import Desk
from mailimmune.daemon.learning.teaching import teach_all
from mailimmune.durations import DAY
from mailimmune.policy import feedback
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, Evidence, Lesson
from mailimmune.store.records import Message

_UNCHALLENGED_AFTER = 3 * DAY
_NEWEST = 2000


class ReadingHabit:
    def __init__(self, desk: Desk) -> None:
        homes = desk.layout.folders(Role.INBOX, Role.ARCHIVE, Role.ALL, Role.TRASH)
        read = desk.store.messages.latest_read(homes, feedback.MANY_READ_SINCE)
        self._read = [(message.arrived, message.id) for message in read]
        self._now = time.time()

    def ignores(self, unread: Message) -> bool:
        return feedback.is_ignored(self._now - unread.arrived, self._newer_read(unread))

    def keeps(self, message: Message) -> bool:
        return message.read_at is not None and feedback.is_kept(
            self._now - message.read_at, self._newer_read(message)
        )

    def _newer_read(self, message: Message) -> int:
        return sum(read > (message.arrived, message.id) for read in self._read)


def settle_habits(desk: Desk) -> None:
    candidates = [*_in_inbox(desk), *_where_we_put_it(desk)]
    teachings = [(m, lesson) for m, new in candidates if (lesson := feedback.revised(m.lesson, new))]
    teach_all(desk, teachings, damped=False)


def _in_inbox(desk: Desk) -> list[tuple[Message, Lesson]]:
    placements = {
        place.message: place for place in desk.store.placements.newest(INBOX, _NEWEST) if place.live
    }
    habit = ReadingHabit(desk)
    lessons = []
    for message in desk.store.messages.get(placements).values():
        # Mail with no name is history outside the sample, or too old to say anything new.
        if message.home != INBOX or not message.named_at or message.unsorted or message.engaged:
            continue
        if habit.keeps(message):
            lessons.append((message, feedback.KEPT_IN_INBOX))
        elif (
            not message.read_at and Flags.SEEN not in placements[message.id].flags and habit.ignores(message)
        ):
            lessons.append((message, feedback.IGNORED))
    return lessons


def _where_we_put_it(desk: Desk) -> list[tuple[Message, Lesson]]:
    lessons = []
    for folder in desk.store.folders.by_name().values():
        if lesson := feedback.lesson_of_place(folder.name, desk.layout, Evidence.UNCHALLENGED):
            before = min(time.time() - _UNCHALLENGED_AFTER, folder.active_at)
            lessons += [
                (message, lesson)
                for message in desk.store.messages.unchallenged(folder.name, before, _NEWEST)
            ]
    return lessons
