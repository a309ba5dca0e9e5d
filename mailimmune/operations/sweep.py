"""Plan a sweep of the inbox. This process fetches the mail, and others judge it."""

import time
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import partial

from mailimmune.antigen.lexicon import open_lexicon
from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.imap.client import connect
from mailimmune.parallel import in_parallel
from mailimmune.paths import database_path
from mailimmune.policy.layout import Layout, Role
from mailimmune.policy.lessons import INBOX
from mailimmune.store.controls import Fact
from mailimmune.store.database import visit_store
from mailimmune.store.records import Message, Outcome, Verdict
from mailimmune.sync.decide import Decider
from mailimmune.sync.fetch import fetch_bytes, parse_all
from mailimmune.sync.folders import read_layout, stored_layout, with_roles
from mailimmune.sync.history import Progress
from mailimmune.sync.learner import load_model
from mailimmune.sync.standings import Standings

_BATCH = 125

Moves = list[tuple[Verdict, Message]]


def plan_sweep(config: Config, limit: int, progress: Progress) -> tuple[int, Moves]:
    """How many messages were judged, and the moves that a sweep would make."""
    # Not caught up: the ids of mail found now would differ from those that the owner gives it.
    with visit_store(database_path(config.name)) as store:
        newest = store.messages.get(place.message for place in store.placements.newest(INBOX, limit))
        backlog = [m for m in newest.values() if m.may_be_sorted and not m.unsorted and not m.engaged]
        places = store.placements.homes(backlog)
        adopted, roles = store.facts[Fact.TOPICS] or (), stored_layout(config, store).roles
    with closing(connect(config)) as mailbox:
        layout = read_layout(mailbox, config, adopted)
        layout = with_roles(
            layout, {name: roles[name] for name in layout.folders(Role.OTHER) if name in roles}
        )
        batches = (dict(fetch_bytes(mailbox, batch)) for batch in batched(places, _BATCH))
        moves: Moves = []
        done = 0
        with closing(in_parallel(partial(_judge, config, layout), batches, len(places))) as results:
            for judged, moving in results:
                moves += moving
                done += judged
                progress(done, len(places))
        return done, moves


@contextmanager
def _judge(config: Config, layout: Layout) -> Iterator[Callable[[dict[int, bytes]], tuple[int, Moves]]]:
    with visit_store(database_path(config.name)) as store:
        model, now = load_model(config, store, open_lexicon(in_bulk=True)), time.time()
        model.set_topics(layout.present_topics)
        decider = Decider(config, store, model, Standings(store, layout, now), now)

        def judge(texts: dict[int, bytes]) -> tuple[int, Moves]:
            fetched = parse_all(texts.items())
            placements = store.placements.of(fetched.mail)  # the daemon may have seen some go meanwhile
            messages = list(store.messages.get(placements).values())
            verdicts = decider.verdicts(messages, placements, fetched)
            return len(messages), [
                (replace(verdict, swept=True), message)
                for verdict, message in zip(verdicts, messages, strict=True)
                if verdict.outcome is Outcome.MOVING
            ]

        yield judge
