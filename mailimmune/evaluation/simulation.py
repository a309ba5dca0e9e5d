"""The daemon's own round, on a mailbox in memory and a clock that the caller sets."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager

from mailimmune.antigen.lexicon import Lexicon
from mailimmune.config.schema import Config
from mailimmune.durations import HOUR
from mailimmune.imap.memory import MemoryMailbox, StoredMessage
from mailimmune.policy.flags import Flags
from mailimmune.policy.lessons import INBOX
from mailimmune.store.database import Store, scratch_store
from mailimmune.store.records import Verdict
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Job, Sync

Letter = Callable[[], bytes]  # gives a message's bytes, and stands for that message

_HOURLY = (Job.FULL_SCAN, Job.LEARN_HABITS, Job.PRUNE)


class Simulation:
    """The caller plays the mail server and the user. Mail that precedes the first `sync` is history."""

    def __init__(self, config: Config, store: Store, lexicon: Lexicon, folders: Iterable[str]) -> None:
        self.now = 0.0
        self.learner = Learner(config, store, lexicon)
        self._config, self._store = config, store
        self._mailbox = MemoryMailbox(clock=lambda: self.now)
        for folder in dict.fromkeys((config.folders.later, *config.folders.topics, *folders)):
            self._mailbox.create(folder)
        self._sync: Sync | None = None
        self._hourly_at = float("-inf")
        self._places: dict[Letter, tuple[str, int]] = {}
        self._placed_below = dict.fromkeys(self._mailbox.stored, 1)

    def sync(self) -> None:
        self._sync = self._sync or Sync(self._config, self._mailbox, self.learner, lambda: self.now)
        is_due = self.now >= self._hourly_at + HOUR
        self._hourly_at = self.now if is_due else self._hourly_at
        self._sync.run(_HOURLY if is_due else ())
        while self._sync.backfill.step(self._sync.layout):
            pass
        for name, folder in self._mailbox.stored.items():
            for uid in range(self._placed_below.get(name, 1), folder.uidnext):
                if uid in folder.messages:
                    self._places[folder.messages[uid].read] = name, uid
            self._placed_below[name] = folder.uidnext

    def deliver(self, letter: Letter, arrived: float, folder: str = INBOX) -> None:
        self._places[letter] = folder, self._mailbox.stored[folder].add(StoredMessage(letter, arrived))

    def folder_of(self, letter: Letter) -> str:
        return self._places[letter][0]

    def verdict_on(self, letter: Letter) -> Verdict | None:
        folder, uid = self._places[letter]
        ids = [place.message for place in self._store.placements.at(folder, [uid])]
        return next(iter(self._store.verdicts.of(ids).values()), None)

    def mark(self, letter: Letter, flags: Flags) -> None:
        folder, uid = self._places[letter]
        self._mailbox.stored[folder].set_flags(uid, flags)

    def drag(self, letter: Letter, destination: str) -> None:
        (folder, uid), stored = self._places[letter], self._mailbox.stored
        if folder != destination:
            self._places[letter] = destination, stored[destination].add(stored[folder].pop(uid))


@contextmanager
def simulation(config: Config, lexicon: Lexicon, other_folders: Iterable[str] = ()) -> Iterator[Simulation]:
    with scratch_store() as store:
        yield Simulation(config, store, lexicon, other_folders)
