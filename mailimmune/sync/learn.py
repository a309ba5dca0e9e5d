"""Read the user's handling of mail back as lessons: moves and flags at once, habits in time."""

import logging
from collections.abc import Mapping, Sequence
from dataclasses import replace

from mailimmune.batches import grouped
from mailimmune.durations import DAY, MINUTE
from mailimmune.imap.mailbox import Mailbox
from mailimmune.mail.message import Mail
from mailimmune.policy import feedback
from mailimmune.policy.feedback import BY_HAND
from mailimmune.policy.flags import Flags, is_engaged
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence, Lesson
from mailimmune.policy.piles import NEVER, UNSUBSCRIBE
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Outcome, Placement, State
from mailimmune.sync.decide import Acquaintance
from mailimmune.sync.fetch import fetch_mail
from mailimmune.sync.index import is_inert
from mailimmune.sync.learner import Learner
from mailimmune.sync.standings import reading_pace
from mailimmune.text import plural

log = logging.getLogger(__name__)

Teaching = tuple[Message, Lesson]

_UNCHALLENGED_AFTER = 3 * DAY
_NEWEST = 2000
_EMPTYING = 20

# Of mail that is moved all at once, a sample is fetched, and it weighs no more than _FULL_WEIGHT lessons.
_SAMPLE = 300
_FULL_WEIGHT = 100
_AT_ONCE = 10 * MINUTE  # clients move a large selection in pieces


def learn_from_moves(
    mailbox: Mailbox, learner: Learner, layout: Layout, now: float, put_off: frozenset[int] = frozenset()
) -> None:
    store, labels = learner.store, mailbox.abilities.labels
    if not (messages := [message for message in store.messages.changed() if message.id not in put_off]):
        return
    placements = store.placements.of(message.id for message in messages)
    teachings: list[Teaching] = []
    corrected: dict[int, Evidence] = {}
    drags: list[tuple[str | None, Message]] = []  # with where each came from
    # Emptying Later into some folder says nothing, though taking a few messages there does.
    emptied = sum(layout.role(message.home) is Role.LATER for message in messages) >= _EMPTYING
    for message in messages:
        live = [placement for placement in placements.get(message.id, ()) if placement.live]
        source = message.home
        moved, engaged = _follow_move(message, live, layout, labels), _follow_flags(message, live)
        message.mark_followed()
        if any(is_inert(store, place) for place in live if place.folder == message.home):
            moved = None
        drags += [(source, message)] * bool(moved and moved.evidence in BY_HAND)
        if emptied and moved and moved.evidence in BY_HAND and layout.role(message.home) is Role.OTHER:
            moved = None
        lesson = moved if moved and moved.evidence in BY_HAND else engaged or moved
        if lesson is None or layout.includes_sent(place.folder for place in live):
            continue
        if lesson.evidence in BY_HAND:
            message.corrected_at, corrected[message.id] = now, lesson.evidence
        if revised := feedback.revised(message.lesson, lesson):
            teachings.append((message, revised))

    chosen = _sampled(teachings, store.messages.count_corrected(now - _AT_ONCE)) if teachings else []
    fetched = fetch_mail(mailbox, store.placements.homes([message for message, _ in chosen]))
    if fetched.missing:  # nothing is saved of these, so their lessons are still owed
        learn_from_moves(mailbox, learner, layout, now, put_off | fetched.missing)
        return
    mail = fetched.mail
    chosen = without_correspondents(store, chosen, mail)
    with learner.learning() if teachings else store.transaction(durable=bool(corrected)):
        # What the user has contradicted goes, whether or not the message is in the sample.
        learner.withdraw(message for message, lesson in teachings if lesson.evidence in BY_HAND)
        _teach(learner, teachings, _one_per_conversation(chosen, mail) if labels else chosen, mail, now)
        store.messages.save(messages)
        left = (message.id for message in messages if message.home != INBOX and not message.moved_at)
        store.verdicts.conclude(left, Outcome.KEPT, among=[Outcome.WAITING])
        store.verdicts.conclude(corrected, Outcome.CORRECTED, among=[Outcome.MOVED])
        reversals = list(corrected.values()).count(Evidence.REVERSAL)
        store.tallies.add(now, corrections=len(corrected), reversals=reversals)
        _note_drags(store, drags, layout, now)
    if corrected:
        log.info("Learned from %s of yours.", plural(len(corrected), "move"))


def _note_drags(
    store: Store, drags: Sequence[tuple[str | None, Message]], layout: Layout, now: float
) -> None:
    never = layout.under_later(NEVER)
    orders = [
        {"message": message.id, "left never": source == never}
        for source, message in drags
        if never in (source, message.home) or message.home == layout.under_later(UNSUBSCRIBE)
    ]
    store.facts[Fact.ORDERS] = [*(store.facts[Fact.ORDERS] or ()), *orders] or None
    away = sum(source == INBOX and layout.role(m.home) in (Role.LATER, Role.JUNK) for source, m in drags)
    store.tallies.add(now, dragged_away=away)


def learn_from_habits(mailbox: Mailbox, learner: Learner, layout: Layout, now: float) -> None:
    """Weak lessons: what the user reads, ignores, or leaves where we put it."""
    store, pace = learner.store, reading_pace(learner.store, layout, now)
    candidates: list[Teaching] = []
    for message, flags in store.messages.undecided_in_inbox(_NEWEST):
        if message.read_at is not None and pace.keeps(message.order, message.read_at):
            candidates.append((message, feedback.KEPT_IN_INBOX))
        elif (
            message.read_at is None
            and Flags.SEEN not in flags
            and pace.ignores(message.order, message.placed_at)
        ):
            candidates.append((message, feedback.IGNORED))
    for message in store.messages.unchallenged(now - _UNCHALLENGED_AFTER, _NEWEST):
        if lesson := feedback.lesson_of_place(message.home or "", layout, Evidence.UNCHALLENGED):
            candidates.append((message, lesson))
    if teachings := [(m, lesson) for m, new in candidates if (lesson := feedback.revised(m.lesson, new))]:
        messages = [message for message, _ in teachings]
        fetched = fetch_mail(mailbox, store.placements.homes(messages))
        teachings = [teaching for teaching in teachings if teaching[0].id not in fetched.missing]
        with learner.learning():
            _teach(
                learner, teachings, without_correspondents(store, teachings, fetched.mail), fetched.mail, now
            )
            store.messages.save(messages)


def without_correspondents(
    store: Store, teachings: Sequence[Teaching], mail: Mapping[int, Mail]
) -> list[Teaching]:
    """A correspondent's message in Later means "I will read this later", and teaches nothing."""
    unwanted = {
        m.id: mail[m.id].envelope for m, lesson in teachings if lesson.wanted is False and m.id in mail
    }
    people = Acquaintance(store, unwanted.values())
    return [
        (m, lesson)
        for m, lesson in teachings
        if not (m.id in unwanted and people.is_correspondent(unwanted[m.id]))
    ]


def _follow_move(message: Message, live: list[Placement], layout: Layout, labels: bool) -> Lesson | None:
    """Mail that has vanished keeps its home: it may yet turn up elsewhere."""
    source, was_our_move = message.home, message.state is State.MOVED
    home = feedback.choose_home(source, [placement.folder for placement in live], layout, labels)
    if home is None or home == source:
        return None
    message.mark_moved_by_user(home)
    place = message.at_home(live)
    if source is None or not place or not (labels or message.placed_at is not None):
        return None
    read = message.read_at is not None
    unread = not read and Flags.SEEN not in place.flags
    return feedback.lesson_of_move(source, home, layout, unread=unread, read=read, was_our_move=was_our_move)


def _follow_flags(message: Message, live: list[Placement]) -> Lesson | None:
    if message.engaged or not any(is_engaged(placement.flags) for placement in live):
        return None
    message.engaged = True
    return feedback.ENGAGED


def _teach(
    learner: Learner,
    teachings: Sequence[Teaching],
    chosen: Sequence[Teaching],
    mail: Mapping[int, Mail],
    now: float,
) -> None:
    """Those that are not chosen are noted though not taught, so that they do not come up again."""
    verdicts = learner.store.verdicts.of(mail)
    for message, lesson in sorted(chosen, key=_arrival):
        if message.id in mail:
            verdict = verdicts.get(message.id)
            learner.teach(message, mail[message.id], lesson, now, verdict.assessment if verdict else None)
    for message, lesson in teachings:
        message.lesson = message.lesson or replace(lesson, weight=0)


def _sampled(teachings: Sequence[Teaching], corrected_lately: int) -> list[Teaching]:
    chosen: list[Teaching] = []
    for lesson, group in grouped(teachings, lambda teaching: teaching[1]).items():
        newest = sorted(group, key=_arrival)[-_SAMPLE:]
        crowd = len(newest) + (corrected_lately if lesson.evidence is Evidence.DRAG else 0)
        weight = _FULL_WEIGHT / max(_FULL_WEIGHT, crowd)
        chosen += [(message, replace(lesson, weight=weight)) for message, _ in newest]
    return chosen


def _arrival(teaching: Teaching) -> tuple[float, int]:
    return teaching[0].order


def _one_per_conversation(teachings: Sequence[Teaching], mail: Mapping[int, Mail]) -> list[Teaching]:
    """Clients of label servers move a whole conversation when the user drags one message."""

    def conversation(message: Message, lesson: Lesson) -> object:
        envelope = mail[message.id].envelope
        root = next(iter(envelope.references), envelope.message_id)
        return (root, lesson.wanted, lesson.topic) if root and lesson.evidence in BY_HAND else message.id

    fetched = sorted((teaching for teaching in teachings if teaching[0].id in mail), key=_arrival)
    return list({conversation(*teaching): teaching for teaching in fetched}.values())
