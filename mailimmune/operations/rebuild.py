"""Learn a mailbox again from the server, keeping what only the old database knew, if it can be read."""

from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from mailimmune.config.schema import Config
from mailimmune.daemon.lock import ownership
from mailimmune.errors import MailimmuneError
from mailimmune.imap.client import connect
from mailimmune.operations import actions
from mailimmune.paths import database_path
from mailimmune.policy.feedback import BY_HAND
from mailimmune.store.controls import Fact
from mailimmune.store.database import TooNewError, scratch_store, visit_store
from mailimmune.store.records import Message, Tally
from mailimmune.sync import history
from mailimmune.sync.installation import Installation
from mailimmune.sync.learner import Learner
from mailimmune.sync.round import Sync

_KEPT_FACTS = (
    Fact.PAUSED_AT,
    Fact.ACCEPTED,
    Fact.INSTRUCTIONS,
    Fact.CLAIM,
    Fact.SECRET,
    Fact.OBEYED,
    Fact.SNOOZES,
    Fact.TOPICS,
    Fact.INERT,
)
_MOST_CORRECTIONS = 2000


@dataclass
class _Salvage:
    messages: list[Message] = field(default_factory=list)
    tallies: list[Tally] = field(default_factory=list)
    facts: dict[Fact, Any] = field(default_factory=dict)


def rebuild(config: Config, backup: Path | None, progress: history.Progress) -> int:
    """Returns how many corrections were kept. The old database is replaced only once the new one is whole."""
    path = database_path(config.name)
    with ownership(config.name, config.imap.account_key), scratch_store() as store:
        salvage = _salvage(backup or path, must_be_readable=backup is not None)
        with closing(connect(config)) as mailbox:
            sync = Sync(config, mailbox, Learner(config, store), progress=progress)
            sync.scanner.scan_all()
            while sync.backfill.step(sync.layout):
                pass
            kept = _restore(sync, salvage)
            sync.catch_up(full=True)
        with _set_aside(path):
            store.copy_to(path)
        Installation(config).note_cursors(store.folders.by_name())
    return kept


def _salvage(path: Path, must_be_readable: bool) -> _Salvage:
    salvage = _Salvage()
    try:
        with visit_store(path) as old:
            salvage.messages = old.messages.handled()
            salvage.facts = {fact: old.facts[fact] for fact in _KEPT_FACTS}
            salvage.tallies = old.tallies.days()
    except MailimmuneError as error:
        if isinstance(error, TooNewError):
            raise
        if must_be_readable:
            raise MailimmuneError(
                f"{path} is not a readable backup.", "Name a file that `backup` wrote."
            ) from None
    return salvage


def _restore(sync: Sync, salvage: _Salvage) -> int:
    store = sync.store
    found = store.messages.by_fingerprint(old.fingerprint for old in salvage.messages)
    corrections, gone = [], []
    for old in salvage.messages:
        if message := found.get(old.fingerprint):
            message.pinned, message.discounted = old.pinned, old.discounted
            if message.home == old.home:
                message.moved_at, message.corrected_at = old.moved_at, old.corrected_at
            # A rescue still holds when the mail has since been archived or deleted.
            still_true = old.lesson and (
                message.home == old.home or (old.lesson.wanted and message.home != sync.layout.later)
            )
            if old.lesson and old.lesson.evidence in BY_HAND and old.lesson.weight and still_true:
                message.lesson, message.corrected_at = old.lesson, old.corrected_at
                corrections.append(message)
        elif old.corrected_at:
            gone.append(old)  # its drag still settles its stream
    # They are taught last, so that the history sample cannot talk over them.
    for rank, message in enumerate(corrections[-_MOST_CORRECTIONS:], start=2**30):
        message.sample_rank = rank
    with store.transaction():
        store.messages.save(found.values())
        store.messages.add(gone)
        store.tallies.save(salvage.tallies)
        for fact, value in salvage.facts.items():
            store.facts[fact] = value
        store.facts[Fact.INERT] = salvage.facts.get(Fact.INERT) or {}  # or snoozed mail would never return
    actions.accept(sync.learner, salvage.facts.get(Fact.ACCEPTED) or [])
    return len(corrections)


@contextmanager
def _set_aside(path: Path) -> Iterator[None]:
    """Keep the old database, with its write-ahead log, and put it back if the new one cannot be written."""
    files = {
        Path(f"{path}{suffix}"): Path(f"{path}.before-rebuild{suffix}") for suffix in ("", "-wal", "-shm")
    }
    for old, aside in files.items():
        aside.unlink(missing_ok=True)
        with suppress(FileNotFoundError):
            old.rename(aside)
    try:
        yield
    except BaseException:
        for old, aside in files.items():
            with suppress(FileNotFoundError):
                aside.rename(old)
        raise
