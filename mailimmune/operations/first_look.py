"""Read a mailbox's history without changing anything, on the server or on disk."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import Path

from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.evaluation.user import Downloaded
from mailimmune.imap.client import connect
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, LATER
from mailimmune.reports.digest import Proposal, proposals
from mailimmune.store.database import scratch_store
from mailimmune.sync import history
from mailimmune.sync.fetch import fetch_bytes, parse_all
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync


@contextmanager
def read_only_sync(
    config: Config, state: Path | None, progress: history.Progress = history.no_progress
) -> Iterator[Sync]:
    """On a copy of the state, or on none."""
    with scratch_store(state) as store, closing(connect(config)) as mailbox:
        yield Sync(config, mailbox, Learner(config, store), read_only=True, progress=progress)


@dataclass(frozen=True)
class FirstLook:
    sample: list[Downloaded]  # in the order of its lessons; archived mail counts as the inbox's
    suggestions: list[Proposal]


def first_look(config: Config, limit: int, progress: history.Progress, *, suggest: bool) -> FirstLook:
    """The mail that a first start would learn from, and what it would then suggest setting aside."""
    with read_only_sync(config, None) as sync:
        sync.scanner.scan_all()
        store, layout, sample = sync.store, sync.layout, []
        history.choose_sample(store, sync.backfill, layout, time.time(), limit)
        chosen = store.messages.sampled()
        for number, batch in enumerate(batched(chosen, history.BATCH)):
            progress(number * history.BATCH, len(chosen))
            raws = dict(fetch_bytes(sync.mailbox, store.placements.homes(batch)))
            for message in batch:
                role = layout.role(message.home)
                folder = LATER if role is Role.LATER else str(message.home) if role is Role.TOPIC else INBOX
                if role is not Role.TRASH and message.id in raws:
                    sample.append(Downloaded(folder, message.arrived, raws[message.id]))
            if suggest:
                history.teach_batch(sync.learner, batch, parse_all(raws.items()).mail, layout, time.time())
        progress(len(chosen), len(chosen))
        return FirstLook(sample, proposals(sync.learner.model.suggestions(), store))
