"""Judge mail that is already in the inbox. It works on a copy of the state, and only reads the server."""

import time
from collections.abc import Iterator
from contextlib import closing, contextmanager

from mailimmune.batches import batched
from mailimmune.config.paths import database_path
from mailimmune.config.schema import Config
from mailimmune.daemon.desk import Desk, Learner, at_home, load_model
from mailimmune.daemon.keeper import Keeper
from mailimmune.daemon.learning import history
from mailimmune.daemon.moving.deciding import Decider
from mailimmune.daemon.moving.sorter import may_be_sorted
from mailimmune.daemon.reading import Reading
from mailimmune.imap.client import connect
from mailimmune.policy.flags import Flags
from mailimmune.policy.layout import Role
from mailimmune.policy.lessons import INBOX, Evidence
from mailimmune.store.database import scratch_store
from mailimmune.store.records import Message, Outcome, Verdict

_FOLDS = 5
_UNREAD_RANKED = 500


@contextmanager
def _onlooker(config: Config, progress: history.Progress) -> Iterator[Desk]:
    with scratch_store(database_path(config.name)) as store, closing(connect(config)) as mailbox:
        keeper = Keeper(Learner(config, store), mailbox, hands_off=True, progress=progress)
        keeper.catch_up(everywhere=True)
        yield keeper.desk


def plan_sweep(
    config: Config, limit: int, progress: history.Progress
) -> tuple[int, list[tuple[Verdict, Message]]]:
    """How many messages were judged, and the moves that a sweep would make."""
    with scratch_store(database_path(config.name)) as store, closing(connect(config)) as mailbox:
        # Not caught up: the ids of mail found now would differ from those that the owner gives it.
        desk = Keeper(Learner(config, store), mailbox, hands_off=True).desk
        newest = store.placements.newest(INBOX, limit)
        backlog = [
            m for m in store.messages.get(place.message for place in newest).values() if may_be_sorted(m)
        ]
        backlog = [m for m in backlog if not m.unsorted and not m.engaged]
        moves: list[tuple[Verdict, Message]] = []
        done = 0
        for fold in range(_FOLDS):
            for verdict, message in _judge(desk, backlog[fold::_FOLDS], backlog):
                if verdict.outcome is Outcome.MOVING:
                    verdict.swept = True
                    moves.append((verdict, message))
                done += 1
                progress(done, len(backlog))
        return done, moves


def _judge(desk: Desk, fold: list[Message], backlog: list[Message]) -> Iterator[tuple[Verdict, Message]]:
    """The first start took this very mail to be wanted because it was there, so that is unlearned first."""
    model = load_model(desk.config, desk.store)
    reads_mail = any(message.read_at for message in backlog)
    for message in (*fold, *(message for message in backlog if reads_mail and not message.read_at)):
        if message.lesson and message.lesson.evidence is Evidence.HISTORY:
            model.withdraw(message.id)
    model.calibrate()
    for batch in batched(fold, history.BATCH):
        placements = desk.store.placements.of(message.id for message in batch)
        places = {m.id: place for m in batch if (place := at_home(m, placements[m.id]))}
        mail = Reading(desk, places.values()).mail
        decider = Decider(desk, model, mail)
        for message in (message for message in batch if message.id in mail):
            message.name(mail[message.id].envelope, time.time())
            yield decider.verdict(message, places[message.id], placements[message.id]), message


def rank_unread(config: Config, progress: history.Progress) -> list[tuple[float, Message]]:
    """The newest unread mail of the inbox, the topics and Later, the most interesting first."""
    with _onlooker(config, progress) as desk:
        folders = desk.layout.folders(Role.INBOX, Role.TOPIC, Role.LATER)
        unread = {
            p.message: p for name in folders for p in desk.store.placements.unread(name, _UNREAD_RANKED)
        }
        messages = sorted(desk.store.messages.get(unread).values(), key=lambda m: m.arrived)[-_UNREAD_RANKED:]
        mail = Reading(desk, (unread[message.id] for message in messages)).mail
        ranked = []
        for message in (message for message in messages if message.id in mail):
            message.name(mail[message.id].envelope, time.time())
            ranked.append((-desk.learner.model.assess(mail[message.id]).habit_score, message))
        return sorted(ranked, key=lambda entry: (Flags.FLAGGED not in unread[entry[1].id].flags, -entry[0]))
