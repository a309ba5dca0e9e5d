"""Judge mail that is already there. It works on a copy of the state, and only reads the server."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.durations import DAY
from mailimmune.evaluation.user import Downloaded
from mailimmune.imap.client import connect
from mailimmune.immune.innate.kinds import Kind
from mailimmune.model.model import Model
from mailimmune.paths import database_path
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, LATER, escaped
from mailimmune.policy.piles import NEVER, UNSUBSCRIBE
from mailimmune.reports.digest import Proposal
from mailimmune.store.database import Store, scratch_store
from mailimmune.store.records import Message, Verdict
from mailimmune.sync import history
from mailimmune.sync.decide import Decider, policy_of
from mailimmune.sync.fetch import Fetched, fetch_bytes, fetch_mail, parse_all
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync
from mailimmune.sync.suggestions import proposals

_MONTH = 30 * DAY
_UNREAD_RANKED = 500
_RUNNERS_UP = 50


@contextmanager
def _read_only_sync(
    config: Config, state: Path | None, progress: history.Progress = history.no_progress
) -> Iterator[Sync]:
    """On a copy of the state, or on none."""
    with scratch_store(state) as store, closing(connect(config)) as mailbox:
        yield Sync(config, mailbox, Learner(config, store), read_only=True, progress=progress)


def rank_unread(config: Config, limit: int, progress: history.Progress) -> list[tuple[float, Message]]:
    """The newest unread mail of the inbox, the topics and Later, the most interesting first."""
    with _read_only_sync(config, database_path(config.name), progress) as sync:
        sync.catch_up()
        folders = sync.layout.folders(Role.INBOX, Role.TOPIC, Role.LATER)
        unread = {
            p.message: p for name in folders for p in sync.store.placements.unread(name, _UNREAD_RANKED)
        }
        messages = sorted(sync.store.messages.get(unread).values(), key=lambda m: m.arrived)
        messages = [m for m in messages if not _is_put_away(m, sync.layout)][-_UNREAD_RANKED:]
        flagged = {key for key, place in unread.items() if Flags.FLAGGED in place.flags}
        outsiders = _outsiders(sync.store, messages, limit) - flagged
        messages = [message for message in messages if message.id not in outsiders]
        mail = fetch_mail(sync.mailbox, (unread[message.id] for message in messages)).mail
        sync.learner.model.set_topics(())  # only the interest counts here
        ranked = []
        for message in (message for message in messages if message.id in mail):
            message.name(mail[message.id].envelope, time.time())
            ranked.append((-sync.learner.model.assess(mail[message.id]).habit_score, message))
        return sorted(ranked, key=lambda entry: (entry[1].id not in flagged, -entry[0]))[:limit]


def _outsiders(store: Store, messages: list[Message], limit: int) -> set[int]:
    """Mail that is not worth reading again: it scored far behind on arrival, and no drag has spoken since."""
    undragged = (message.id for message in messages if not store.streams.dragged(message, 1))
    scores = {
        key: v.assessment.habit_score for key, v in store.verdicts.of(undragged).items() if v.assessment
    }
    return set(sorted(scores, key=scores.__getitem__)[limit + _RUNNERS_UP :])


def _is_put_away(message: Message, layout: Layout) -> bool:
    is_filed = layout.role(message.home) is Role.TOPIC and message.kind is Kind.RECEIPT
    return is_filed or message.home in map(layout.under_later, (NEVER, UNSUBSCRIBE))


@dataclass(frozen=True)
class FirstLook:
    sample: list[Downloaded]  # in the order of its lessons; archived mail counts as the inbox's
    suggestions: list[Proposal]
    last_month: list[tuple[Verdict, Message]]  # what kinds and reading alone would make of its inbox mail


def first_look(config: Config, limit: int, progress: history.Progress, *, suggest: bool) -> FirstLook:
    """The mail that a first start would learn from, and what it would then suggest setting aside."""
    with _read_only_sync(config, None) as sync:
        sync.scanner.scan_all()
        store, layout, sample = sync.store, sync.layout, []
        history.choose_sample(store, sync.backfill, layout, time.time(), limit)
        chosen, recent, today = store.messages.sampled(), Fetched(), store.messages.mail_time(time.time())
        for number, batch in enumerate(batched(chosen, history.BATCH)):
            progress(number * history.BATCH, len(chosen))
            raws = dict(fetch_bytes(sync.mailbox, store.placements.homes(batch)))
            for message in batch:
                role = layout.role(message.home)
                folder = (
                    LATER
                    if role is Role.LATER
                    else escaped(str(message.home))
                    if role is Role.TOPIC
                    else INBOX
                )
                if role is not Role.TRASH and message.id in raws:
                    sample.append(Downloaded(folder, message.arrived, raws[message.id]))
            if suggest:
                fetched = parse_all(raws.items())
                history.teach_batch(sync.learner, batch, fetched.mail, time.time())
                recent.mail |= {
                    m.id: fetched.mail[m.id]
                    for m in batch
                    if m.id in fetched.mail and _is_recent(m, layout, today)
                }
        progress(len(chosen), len(chosen))
        messages = [message for message in chosen if message.id in recent.mail]
        untaught = Model(config.engine, Lexicon(None, Path()), ())
        decider = Decider(config, store, untaught, sync.standings(), time.time())
        verdicts = decider.verdicts(messages, store.placements.of(recent.mail), recent)
        found = proposals(sync.learner.model, store, sync.standings(), policy_of(config, store))
        return FirstLook(sample, found, list(zip(verdicts, messages, strict=True)))


def _is_recent(message: Message, layout: Layout, today: float) -> bool:
    unsorted = layout.role(message.home) not in (Role.LATER, Role.TOPIC)
    return unsorted and message.arrived > today - _MONTH
