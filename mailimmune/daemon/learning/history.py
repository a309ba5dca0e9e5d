"""Learn from the mail that was there before the first start, or before a folder became a topic."""

import logging
from collections.abc import Callable, Collection
from dataclasses import replace

from mailimmune.batches import batched
from mailimmune.daemon.desk import Desk, at_home
from mailimmune.daemon.learning.habits import ReadingHabit
from mailimmune.daemon.reading import read_at_home
from mailimmune.daemon.watching.backfill import Backfill
from mailimmune.policy import sampling
from mailimmune.policy.feedback import lesson_of_history
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, Lesson
from mailimmune.store.controls import Fact
from mailimmune.store.records import Message
from mailimmune.store.relations import Relation
from mailimmune.text import plural

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]

BATCH = 500  # an interruption loses at most this much work


def no_progress(_done: int, _total: int) -> None:
    """For callers with nobody watching."""


def choose_sample(desk: Desk, backfill: Backfill, size: int = sampling.SAMPLE_SIZE) -> None:
    """Give a recent sample of each folder that has not been studied its lessons and its turns."""
    store, layout = desk.store, desk.layout
    studied = store.facts[Fact.STUDIED]
    folders = store.folders.by_name()
    # An archive that appears later was filled while we watched.
    roles = sampling.SAMPLED_ROLES if studied is None else (Role.LATER, Role.TOPIC)
    fresh = [
        name
        for name in layout.folders(*roles)
        if name in folders and (studied or {}).get(name) != layout.role(name)
    ]
    if not fresh:
        return
    quotas = sampling.quotas({name: folders[name].messages for name in fresh}, layout, size)
    # All Mail's share is archived mail, and only the other folders can tell which that is.
    overlap = max((quotas.get(name, 0) for name in layout.folders(Role.ALL)), default=0)
    for name, folder in folders.items():
        is_sent = layout.role(name) is Role.SENT  # whole, since the safeguards rest on it
        backfill.reach(name, folder.messages if is_sent else max(quotas.get(name, 0), overlap))

    habit = ReadingHabit(desk)
    samples = [_sample(desk, name, quota, habit) for name, quota in quotas.items()]
    chosen = {message.id: message for sample in samples for message in sample}
    _reserve_judgement(chosen.values())
    order = sampling.interleaved(
        [[(message.arrived, message.id) for message in sample] for sample in samples]
    )
    for rank, key in enumerate(order):
        chosen[key].study_rank = rank
    with store.transaction():
        store.messages.save(chosen.values())
        store.facts[Fact.STUDIED] = (studied or {}) | {name: layout.role(name) for name in fresh}


def study(desk: Desk, progress: Progress) -> None:
    store, learner = desk.store, desk.learner
    owed = store.messages.unstudied()
    if not owed:
        return
    log.info("Learning from %s already in the mailbox.", plural(len(owed), "message"))
    progress(0, len(owed))
    done = 0
    for batch in batched(owed, BATCH):
        mail = read_at_home(desk, batch).mail
        with learner.learning():
            for message in batch:
                message.study_rank = None
                if message.lesson and message.id in mail:
                    learner.teach(message, mail[message.id], message.lesson)
                else:
                    learner.withdraw([message])
                done += 1
                progress(done, len(owed))
            store.messages.save(batch)
            in_later = (message for message in batch if message.home == desk.layout.later)
            store.relations.note(
                (message.sender, Relation.SET_ASIDE, message.arrived) for message in in_later
            )


def _sample(desk: Desk, folder: str, quota: int, habit: ReadingHabit) -> list[Message]:
    newest = desk.store.placements.newest(folder, quota)
    messages = desk.store.messages.get(placement.message for placement in newest)
    placements = desk.store.placements.of(messages)
    sample = []
    for message in messages.values():
        place = at_home(message, placements[message.id])
        # Our own moves would only confirm themselves.
        if (
            not place
            or place.folder != folder
            or message.unsorted
            or message.moved_at
            or message.study_rank is not None
        ):
            continue
        unread = Flags.SEEN not in place.flags and not message.engaged
        lesson = lesson_of_history(
            folder, desk.layout, unread=unread, ignored=unread and habit.ignores(message)
        )
        if lesson and _is_news(lesson, message.lesson) and not desk.is_sent(placements[message.id]):
            message.lesson = lesson
            sample.append(message)
    return sample


def _reserve_judgement(sample: Collection[Message]) -> None:
    """Where the user reads most mail, what is unread but too new to be ignored is not yet known as wanted."""
    kept = [m for m in sample if m.lesson and m.lesson.wanted and m.lesson.topic in (None, INBOX)]
    unread = [message for message in kept if not message.read_at and not message.engaged]
    if len(unread) < len(kept) / 2:
        for message in unread:
            message.lesson = message.lesson and replace(message.lesson, wanted=None)


def _is_news(lesson: Lesson, earlier: Lesson | None) -> bool:
    return earlier is None or (earlier.wanted, earlier.topic) != (lesson.wanted, lesson.topic)
