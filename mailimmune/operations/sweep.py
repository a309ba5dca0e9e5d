"""Plan a sweep of the inbox. This process fetches the mail, and others judge it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache, partial

from mailimmune.antigen.lexicon import open_lexicon
from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.imap.client import connect
from mailimmune.imap.mailbox import Mailbox
from mailimmune.model.model import Model
from mailimmune.parallel import in_parallel
from mailimmune.paths import database_path
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX, Evidence
from mailimmune.store.controls import Fact
from mailimmune.store.database import visit_store
from mailimmune.store.records import Message, Outcome, Placement, Verdict
from mailimmune.sync.decide import Decider
from mailimmune.sync.fetch import fetch_bytes, parse_all
from mailimmune.sync.folders import read_layout, stored_layout, with_roles
from mailimmune.sync.history import Progress
from mailimmune.sync.learner import saved_model
from mailimmune.sync.standings import Standings

_FOLDS = 5
_BATCH = 125

Moves = list[tuple[Verdict, Message]]


@dataclass(frozen=True)
class _Batch:
    unlearned: tuple[int, ...]  # the lessons to judge it without
    texts: dict[int, bytes]  # by message


def plan_sweep(config: Config, limit: int, progress: Progress) -> tuple[int, Moves]:
    """How many messages were judged, and the moves that a sweep would make."""
    # Not caught up: the ids of mail found now would differ from those that the owner gives it.
    with visit_store(database_path(config.name)) as store:
        newest = store.messages.get(place.message for place in store.placements.newest(INBOX, limit))
        backlog = [m for m in newest.values() if m.may_be_sorted and not m.unsorted and not m.engaged]
        places = {place.message: place for place in store.placements.homes(backlog)}
        adopted, roles = store.facts[Fact.TOPICS] or (), stored_layout(config, store).roles
    with closing(connect(config)) as mailbox:
        layout = read_layout(mailbox, config, adopted)
        layout = with_roles(
            layout, {name: roles[name] for name in layout.folders(Role.OTHER) if name in roles}
        )
        moves: Moves = []
        done, judge = 0, partial(_judge, config, layout)
        with closing(in_parallel(judge, _batches(mailbox, backlog, places), len(backlog))) as results:
            for judged, moving in results:
                moves += moving
                done += judged
                progress(done, len(backlog))
        return done, moves


def _batches(mailbox: Mailbox, backlog: list[Message], places: dict[int, Placement]) -> Iterator[_Batch]:
    """The first start took this very mail to be wanted because it was there, so that is unlearned first."""
    reads_mail = any(message.read_at for message in backlog)
    unread = [message for message in backlog if reads_mail and not message.read_at]
    for fold in (backlog[start::_FOLDS] for start in range(_FOLDS)):
        unlearned = tuple(m.id for m in fold + unread if m.lesson and m.lesson.evidence is Evidence.HISTORY)
        for batch in batched((places[message.id] for message in fold if message.id in places), _BATCH):
            yield _Batch(unlearned, dict(fetch_bytes(mailbox, batch)))


@contextmanager
def _judge(config: Config, layout: Layout) -> Iterator[Callable[[_Batch], tuple[int, Moves]]]:
    with visit_store(database_path(config.name)) as store:
        learned, lexicon = saved_model(config, store), open_lexicon(in_bulk=True)
        standings = Standings(store, layout, time.time())

        @lru_cache(1)
        def decider(unlearned: tuple[int, ...]) -> Decider:
            model = Model(config.engine, lexicon, layout.present_topics, learned)
            for origin in unlearned:
                model.withdraw(origin)
            model.calibrate()
            return Decider(config, store, model, standings, time.time())

        def judge(batch: _Batch) -> tuple[int, Moves]:
            fetched = parse_all(batch.texts.items())
            placements = store.placements.of(fetched.mail)  # the daemon may have seen some go meanwhile
            messages = list(store.messages.get(placements).values())
            verdicts = decider(batch.unlearned).verdicts(messages, placements, fetched)
            for verdict in verdicts:
                verdict.swept = True
            pairs = zip(verdicts, messages, strict=True)
            return len(messages), [pair for pair in pairs if pair[0].outcome is Outcome.MOVING]

        yield judge
