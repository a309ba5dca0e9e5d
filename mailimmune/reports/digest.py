"""What the digest says: what needs the user, and then what was moved, the likeliest mistakes first."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from mailimmune.batches import grouped
from mailimmune.durations import DAY, WEEK
from mailimmune.immune.innate.kinds import Kind
from mailimmune.policy.commands import Action, Links, handle_of
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.policy.piles import NEVER
from mailimmune.policy.streams import Group
from mailimmune.reports.wording import subject_of
from mailimmune.store.controls import Fact
from mailimmune.store.database import Store
from mailimmune.store.index import Relation
from mailimmune.store.records import Message, Outcome, Progress, Verdict
from mailimmune.text import plural, shorten

SUBJECT = "mailimmune digest"
SCREENFUL = 5  # suggestions
_MOST_LISTED = 200  # of each kind
_MOST_SENDERS = 60  # beyond some 100 KB, Gmail cuts a message short
_FEW = 8
_SUBJECTS_SHOWN = 3
_REPLY_EXPECTED = 3 * DAY
_TIME_TO_COMPLY = 2 * DAY
_LEAST_FILINGS, _FILINGS_WITHIN = 5, 4 * WEEK

Decided = tuple[Verdict, Message]


@dataclass(frozen=True)
class Proposal:
    key: str
    description: str
    count: int
    examples: list[str]


@dataclass(frozen=True)
class Entry:
    folder: str
    sender: str
    subject: str
    name: str = ""
    note: str = ""
    message: int = 0


@dataclass(frozen=True)
class Sender:
    """One sender's mail in one folder."""

    name: str
    address: str
    folder: str
    count: int
    subjects: list[str]
    note: str
    links: dict[str, str]  # by label


@dataclass(frozen=True)
class Section:
    count: int
    entries: list[Entry]
    senders: list[Sender]  # but for those that are to be checked

    @property
    def unlisted(self) -> int:
        return max(0, len(self.senders) - _MOST_SENDERS)

    @property
    def listed(self) -> list[Sender]:
        return self.senders[:_MOST_SENDERS]


@dataclass(frozen=True)
class Offer(Proposal):
    link: str


@dataclass(frozen=True)
class Digest:
    name: str
    preview: bool
    paused: bool
    woken: list[Entry]
    needs_you: list[Entry]
    waiting: list[Entry]
    to_check: list[Sender]
    unsubscribes: list[Sender]
    set_aside: Section
    filed: Section
    suggestions: list[Offer]
    topics: list[Offer]
    links: dict[str, str]
    upgraded: bool  # it tells what is new
    is_empty: bool

    @property
    def subject(self) -> str:
        would = "would be " if self.preview else ""
        counts = {
            "back from snooze": len(self.woken),
            f"{would}set aside": self.set_aside.count,
            f"{would}filed": self.filed.count,
            "for you": len(self.needs_you),
            "unanswered": len(self.waiting),
        }
        others = {
            "what is new": self.upgraded,
            "sorting is paused": self.paused,
            "unsubscribing": self.unsubscribes,
            plural(len(self.suggestions + self.topics), "suggestion"): True,
        }
        parts = [f"{count:,} {words}" for words, count in counts.items() if count]
        return f"{SUBJECT}: {', '.join(parts) or next(words for words, holds in others.items() if holds)}"


def gather_digest(
    store: Store, name: str, layout: Layout, links: Links, suggestions: Sequence[Proposal], *, repeat: bool
) -> Digest:
    """Without `repeat`, offers and reminders that an earlier digest made are left out."""
    since, now = links.since, links.until
    lately = store.verdicts.newest(since=min(since, now - WEEK))
    unread = _still_unread(store, lately)
    new = [(verdict, message) for verdict, message in unread if verdict.time >= since]
    by_role = grouped(
        (each for each in new if each[0].outcome in (Outcome.MOVED, Outcome.PREVIEWED)),
        lambda each: layout.role(each[0].destination),
    )
    never = layout.under_later(NEVER)
    aside = [each for each in by_role.pop(Role.LATER, []) if each[0].destination != never]
    woken = [v for v, _ in by_role.pop(Role.INBOX, []) if v.time > since and v.outcome is Outcome.MOVED]
    filed = [
        each
        for role, group in by_role.items()
        if role is not Role.SNOOZE
        for each in group
        if each[0].assessment
    ]
    aside.sort(
        key=lambda each: each[0].assessment.later_score if each[0].by_engine and each[0].assessment else 1e9
    )

    senders = _by_sender(aside)
    notes = {key: note for key, group in senders.items() if (note := _doubt(store, *group[0], since))}
    checked = sorted(notes, key=lambda key: senders[key][0][1].kind in (Kind.PROMOTION, Kind.SOCIAL))[:_FEW]
    offered = () if repeat else store.facts[Fact.SUGGESTED] or ()
    # A code or a sign-in request is soon stale.
    needs_you = [
        (v, m)
        for v, m in unread
        if v.pressing and m.home == INBOX and (v.time >= since or m.kind is not Kind.SECURITY)
    ]
    parts = {
        "waiting": _unanswered(store, now, repeat),
        "unsubscribes": _unsubscribes(store, new, since),
        "suggestions": [
            Offer(**vars(each), link=links.to(Action.ACCEPT, handle_of(each.key)))
            for each in suggestions
            if each.key not in offered
        ][:SCREENFUL],
        "topics": [offer for offer in _topics(store, layout, links) if offer.key not in offered],
    }
    paused, upgraded = bool(store.facts[Fact.PAUSED_AT]), bool(store.facts[Fact.UPGRADED])
    has_news = any((aside, filed, woken, upgraded, *parts.values(), *(v.time >= since for v, _ in needs_you)))
    routine = [group for key, group in senders.items() if key not in checked]
    return Digest(
        name,
        preview=bool(aside or filed) and all(v.outcome is Outcome.PREVIEWED for v, _ in aside + filed),
        paused=paused,
        woken=[_entry(verdict, message) for verdict, message in new if verdict in woken],
        needs_you=[*dict.fromkeys(_entry(*each) for each in needs_you)][:_FEW],
        to_check=[_sender(senders[key], links, notes[key]) for key in checked],
        set_aside=_section(aside, routine, links),
        filed=_section(filed, _by_sender(filed).values(), links),
        links={
            "Undo these moves": links.to(Action.UNDO, "today"),
            "Pause": links.to(Action.PAUSE, "sorting"),
            "Resume": links.to(Action.RESUME, "sorting"),
        },
        upgraded=upgraded,
        is_empty=not (has_news or (paused and store.messages.count_unsorted())),
        **parts,  # type: ignore[arg-type]
    )


def _still_unread(store: Store, verdicts: Sequence[Verdict]) -> list[Decided]:
    messages = store.messages.get(verdict.message for verdict in verdicts)
    placements = store.placements.of(messages)

    def is_unread_there(verdict: Verdict) -> bool:
        folder = verdict.destination if verdict.outcome is Outcome.MOVED else INBOX
        places = placements.get(verdict.message, ())
        return any(
            place.folder == folder and place.live and Flags.SEEN not in place.flags for place in places
        )

    return [(verdict, messages[verdict.message]) for verdict in filter(is_unread_there, verdicts)]


def _by_sender(decided: Iterable[Decided]) -> dict[tuple[str, str | None], list[Decided]]:
    return grouped(decided, lambda each: (each[1].source[1], each[0].destination))


def _doubt(store: Store, verdict: Verdict, message: Message, since: float) -> str | None:
    """What the user's own rule or drag has decided is no mistake of ours."""
    if verdict.by_engine and not store.streams.was_moved_before(message, since):
        return f"first time: {verdict.reason}"
    return verdict.reason if verdict.by_engine and message.stream_group is not Group.MASS else None


def _entry(verdict: Verdict, message: Message) -> Entry:
    sender, subject = shorten(message.sender, 60), shorten(subject_of(message), 120)
    if message.kind is Kind.SECURITY:
        subject = re.sub(r"\d", "*", subject)  # the digest may be forwarded
    return Entry(verdict.destination or INBOX, sender, subject, _name(message), verdict.reason)


def _name(message: Message) -> str:
    kind, value = message.source
    return shorten((kind == "sender" and message.sender_name) or value or "(no sender)", 40)


def _sender(group: Sequence[Decided], links: Links, note: str = "") -> Sender:
    verdict, newest = max(group, key=lambda each: each[1].order)
    address = newest.source[1]
    actions = [Action.KEEP, Action.NEVER, *[Action.UNSUBSCRIBE] * (newest.stream_group is Group.MASS)]
    subjects = dict.fromkeys(shorten(subject_of(message), 90) for message in (newest, *(m for _, m in group)))
    # A forgery has no stream, and a link would act on the sender that it poses as.
    offered = {action.capitalize(): links.to(action, address) for action in actions if newest.stream}
    folder = verdict.destination or ""
    return Sender(
        _name(newest), shorten(address, 60), folder, len(group), [*subjects][:_SUBJECTS_SHOWN], note, offered
    )


def _section(decided: Sequence[Decided], groups: Iterable[Sequence[Decided]], links: Links) -> Section:
    senders = [_sender(group, links) for group in sorted(groups, key=len, reverse=True)]
    return Section(len(decided), [_entry(*each) for each in decided[:_MOST_LISTED]], senders)


def _unanswered(store: Store, now: float, repeat: bool) -> list[Entry]:
    questions = [
        q
        for q in store.questions.all()
        if q.asked and q.time <= now - _REPLY_EXPECTED and (repeat or not q.told)
    ]
    messages = store.messages.get(question.message for question in questions)
    entries = []
    for question in (question for question in questions if question.message in messages):
        message = messages[question.message]
        heard = store.relations.of((message.message_id, *question.asked))
        answers = (time for (_, relation), time in heard.items() if relation is Relation.HEARD_FROM)
        if message.named_at and max(answers, default=0) < question.time:
            to, asked = (
                shorten(", ".join(question.asked), 60),
                f"asked {plural(int((now - question.time) // DAY), 'day')} ago",
            )
            entries.append(Entry("", to, shorten(subject_of(message), 120), to, asked, message.id))
    return entries[:_FEW]


def _unsubscribes(store: Store, new: Sequence[Decided], since: float) -> list[Sender]:
    unsubscriptions = store.unsubscriptions.all()
    messages, told = store.messages.get(each.message for each in unsubscriptions), []
    for wish in (each for each in unsubscriptions if each.progress is not Progress.OWED):
        late = [v for v, m in new if m.stream == wish.stream and v.time > wish.time + _TIME_TO_COMPLY]
        is_done = wish.progress is Progress.DONE
        if (late or wish.time >= since) and (message := messages.get(wish.message)):
            done = "ignores your request to unsubscribe" if late else "unsubscribed; this cannot be undone"
            note = done if is_done else f"not unsubscribed: {wish.note}"
            own = {"Their own unsubscribe link": wish.link} if wish.link and (late or not is_done) else {}
            told.append(Sender(_name(message), shorten(message.source[1], 60), "", len(late), [], note, own))
    return told


def _topics(store: Store, layout: Layout, links: Links) -> list[Offer]:
    homes = Counter(store.messages.filed_by_hand(layout.folders(Role.OTHER), links.until - _FILINGS_WITHIN))
    return [
        Offer(f"topic {folder}", shorten(folder, 60), count, [], links.to(Action.TOPIC, folder))
        for folder, count in homes.most_common(SCREENFUL)
        if count >= _LEAST_FILINGS
    ]
