"""Learn from the mail that was there before the first start, or before a folder became a topic."""

import logging
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import replace

from mailimmune.batches import batched
from mailimmune.imap.mailbox import Mailbox
from mailimmune.mail.message import Mail
from mailimmune.policy import sampling
from mailimmune.policy.feedback import ReadingPace, lesson_of_history
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence, Lesson
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Message, State
from mailimmune.sync.backfill import Backfill
from mailimmune.sync.fetch import fetch_mail
from mailimmune.sync.learn import without_correspondents
from mailimmune.sync.learner import Learner
from mailimmune.sync.standings import reading_pace
from mailimmune.text import plural

log = logging.getLogger(__name__)

Progress = Callable[[int, int], None]

BATCH = 125  # bounds the memory, and the work that an interruption loses
_PUT_OFF = "put off"  # in place of a role: the server would not show the folder when its turn came


def no_progress(_done: int, _total: int) -> None:
    """For callers with nobody watching."""


def choose_sample(
    store: Store, backfill: Backfill, layout: Layout, now: float, size: int = sampling.SAMPLE_SIZE
) -> None:
    """Give a recent sample of each folder that has not been sampled its lessons and its turns."""
    sampled, folders = store.facts[Fact.SAMPLED], store.folders.by_name()
    # An archive that appears later was filled while we watched.
    owed = [
        name
        for name in layout.folders(*sampling.SAMPLED_ROLES)
        if name not in layout.piles  # only a drag to one says anything
        if sampled is None
        or sampled.get(name) == _PUT_OFF
        or (layout.role(name) in (Role.LATER, Role.TOPIC) and sampled.get(name) != layout.role(name))
    ]
    sizes = {name: folders[name].messages for name in owed if name in folders}
    if not sizes:
        return
    quotas = sampling.quotas(sizes, layout, size)
    # All Mail's share is archived mail, and only the other folders can tell which that is.
    overlap = max((quotas.get(name, 0) for name in layout.folders(Role.ALL)), default=0)
    backfill.index_sent(layout)
    reached = {name for name in folders if backfill.reach(name, max(quotas.get(name, 0), overlap), layout)}
    fresh = {name: layout.role(name) if name in reached else _PUT_OFF for name in owed}

    pace = reading_pace(store, layout, now)
    samples = [_sample(store, layout, name, quota, pace) for name, quota in quotas.items()]
    chosen = {message.id: message for sample in samples for message in sample}
    _reserve_judgement(chosen.values())
    for rank, key in enumerate(sampling.interleaved([[m.order for m in sample] for sample in samples])):
        chosen[key].sample_rank = rank
    with store.transaction():
        store.messages.save(chosen.values())
        store.facts[Fact.SAMPLED] = (sampled or {}) | fresh


def learn_sample(
    mailbox: Mailbox,
    learner: Learner,
    now: float,
    progress: Progress,
    meanwhile: Callable[[], None] | None = None,
) -> None:
    learner.upgrade_model()
    if not (owed := [message.id for message in learner.store.messages.sampled()]):
        return
    log.info("Learning from %s already in the mailbox.", plural(len(owed), "message"))
    for number, ids in enumerate(batched(owed, BATCH)):
        progress(number * BATCH, len(owed))
        if meanwhile:
            meanwhile()
        current = learner.store.messages.get(ids)
        _learn_batch(mailbox, learner, [current[key] for key in ids], now)
    progress(len(owed), len(owed))


def _learn_batch(mailbox: Mailbox, learner: Learner, batch: Sequence[Message], now: float) -> None:
    fetched = fetch_mail(mailbox, learner.store.placements.homes(batch))
    teach_batch(learner, [m for m in batch if m.id not in fetched.missing], fetched.mail, now)


def teach_batch(learner: Learner, batch: Sequence[Message], mail: Mapping[int, Mail], now: float) -> None:
    teachings = [(m, m.lesson) for m in batch if m.lesson and m.id in mail]
    taught = {m.id for m, _ in without_correspondents(learner.store, teachings, mail)}
    with learner.learning():
        for message in batch:
            message.sample_rank = None
            if message.lesson and message.id in taught:
                learner.teach(message, mail[message.id], message.lesson, now)
            elif message.lesson and message.lesson.evidence is Evidence.HISTORY:
                learner.withdraw([message])
        learner.store.messages.save(batch)


def _sample(store: Store, layout: Layout, folder: str, quota: int, pace: ReadingPace) -> list[Message]:
    messages = store.messages.get(placement.message for placement in store.placements.newest(folder, quota))
    placements = store.placements.of(messages)
    sample = []
    for message in messages.values():
        place = message.at_home(placements[message.id])
        # Our own moves would only confirm themselves.
        is_ours = message.state in (State.NEW, State.MOVED) or message.sample_rank is not None
        if is_ours or not place or place.folder != folder:
            continue
        unread = Flags.SEEN not in place.flags and not message.engaged
        lesson = lesson_of_history(
            folder, layout, unread=unread, ignored=unread and pace.ignores(message.order)
        )
        is_sent = layout.includes_sent(copy.folder for copy in placements[message.id])
        if lesson and _is_news(lesson, message.lesson) and not is_sent:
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
