"""Keep one mailbox sorted over one connection: the steps, in their order."""

from collections.abc import Callable, Collection
from enum import Enum, auto

from mailimmune.daemon import upkeep
from mailimmune.daemon.desk import Desk, Learner
from mailimmune.daemon.learning import history
from mailimmune.daemon.learning.corrections import learn_from_user
from mailimmune.daemon.learning.habits import settle_habits
from mailimmune.daemon.moving import sorter
from mailimmune.daemon.moving.mover import Mover
from mailimmune.daemon.watching.backfill import Backfill
from mailimmune.daemon.watching.folders import check_folders, missing_folders, read_layout
from mailimmune.daemon.watching.survey import Surveyor
from mailimmune.imap.mailbox import CANNOT_MOVE, Mailbox
from mailimmune.store.controls import Fact

_BATCHES_PER_SURVEY = 4


class Job(Enum):
    """Timed work, beyond the glance that every round starts with."""

    LOOK_EVERYWHERE = auto()
    SETTLE = auto()
    AGE = auto()
    DIGEST = auto()


class Keeper:
    def __init__(
        self,
        learner: Learner,
        mailbox: Mailbox,
        *,
        hands_off: bool = False,
        pulse: Callable[[], None] = lambda: None,
        progress: history.Progress = history.no_progress,
    ) -> None:
        """With `hands_off`, nothing on the server is changed."""
        self.desk = Desk(learner, mailbox, read_layout(mailbox, learner.config), pulse)
        check_folders(self.desk.layout, learner.config, known=learner.store.facts[Fact.FOLDERS_SEEN] or ())
        self.backfill = Backfill(self.desk)
        self._hands_off = hands_off
        self._progress = progress
        self._surveyor = Surveyor(self.desk, may_create=not hands_off)
        self._mover = Mover(self.desk)
        self._topics = learner.config.folders.topics

    def look_everywhere(self) -> None:
        self._surveyor.look_everywhere(thorough=True)
        store, roles = self.desk.store, self.desk.layout.roles
        with store.transaction():
            store.facts[Fact.FOLDERS_SEEN] = sorted({*roles, *(store.facts[Fact.FOLDERS_SEEN] or ())})

    def catch_up(self, *, everywhere: bool) -> None:
        """Learn all that has happened. The first call must look everywhere."""
        if everywhere:
            self.look_everywhere()
        else:
            self._surveyor.glance()
        self.finish_moves()
        learn_from_user(self.desk)
        if everywhere:
            history.choose_sample(self.desk, self.backfill)
            history.study(self.desk, self._progress)

    def sort(self, read_grace: float) -> None:
        topics = tuple(topic for topic in self.desk.layout.topics if topic in self.desk.layout.roles)
        if topics != self._topics:
            self._topics = topics
            self.desk.learner.model.set_topics(topics)
        sorter.file_read_mail(self.desk, read_grace)
        self.finish_moves()
        while self._sort_batches():
            self.finish_moves()
            learn_from_user(self.desk)
        if not self._hands_off:
            upkeep.announce_troubles(self.desk)

    def _sort_batches(self) -> bool:
        """Several batches are sent before any is confirmed, so that a burst waits for fewer surveys."""
        batches, sent = 0, False
        while batches < _BATCHES_PER_SURVEY and (batch := sorter.sort_new_mail(self.desk)):
            batches += 1
            sent |= not self._hands_off and self._mover.send_planned(batch)
        if sent:
            self._surveyor.look_everywhere()
        return batches > 0

    def finish_moves(self) -> None:
        while not self._hands_off and self._mover.step():
            self._surveyor.look_everywhere()

    def do(self, jobs: Collection[Job]) -> None:
        if Job.SETTLE in jobs:
            settle_habits(self.desk)
        if Job.AGE in jobs:
            upkeep.age_and_prune(self.desk)
            with self.desk.store.transaction():
                self.desk.store.facts[Fact.LOOKED_AT] = self._surveyor.last_look
        if Job.DIGEST in jobs and not self._hands_off:
            upkeep.post_digest_if_due(self.desk)

    def warnings(self) -> list[str]:
        desk = self.desk
        gone = missing_folders(desk.layout, desk.config)
        return [
            *([] if desk.mailbox.abilities.can_move else [CANNOT_MOVE]),
            *(f"The folder {name!r} has gone from the server. Update {key}." for name, key in gone.items()),
            *(f"The server will not open the folder {name!r}." for name in sorted(desk.unreadable)),
        ]
