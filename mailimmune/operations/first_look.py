"""Read a mailbox's history without changing anything, on the server or on disk."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from datetime import UTC, datetime

from mailimmune.batches import batched
from mailimmune.config.schema import Config
from mailimmune.daemon.desk import Learner
from mailimmune.daemon.keeper import Keeper
from mailimmune.daemon.learning import history
from mailimmune.daemon.reading import read_at_home
from mailimmune.evaluation.replay import Recorded
from mailimmune.imap.client import connect
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, LATER
from mailimmune.reports.suggestions import Proposal, proposals
from mailimmune.store.database import scratch_store


@contextmanager
def _stranger(config: Config, progress: history.Progress) -> Iterator[Keeper]:
    with scratch_store() as store, closing(connect(config)) as mailbox:
        yield Keeper(Learner(config, store), mailbox, hands_off=True, progress=progress)


def recorded_mail(
    config: Config, limit: int, progress: history.Progress = history.no_progress
) -> list[Recorded]:
    """The sample that a first start would learn from, in its order. Archived mail counts as the inbox's."""
    with _stranger(config, progress) as keeper:
        desk = keeper.desk
        keeper.look_everywhere()
        history.choose_sample(desk, keeper.backfill, limit)
        sample = [m for m in desk.store.messages.unstudied() if desk.layout.role(m.home) is not Role.TRASH]
        recorded: list[Recorded] = []
        for batch in batched(sample, history.BATCH):
            mail = read_at_home(desk, batch).mail
            for message in batch:
                role = desk.layout.role(message.home)
                folder = LATER if role is Role.LATER else str(message.home) if role is Role.TOPIC else INBOX
                recorded.append(
                    Recorded(folder, datetime.fromtimestamp(message.arrived, UTC), mail.get(message.id))
                )
            progress(len(recorded), len(sample))
        return recorded


def suggestions(config: Config, progress: history.Progress = history.no_progress) -> list[Proposal]:
    """What a first start would suggest setting aside."""
    with _stranger(config, progress) as keeper:
        keeper.catch_up(everywhere=True)
        return proposals(keeper.desk.learner.model.suggestions(), keeper.desk.store)
