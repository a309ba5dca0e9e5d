"""Fetch from a server that may refuse: one bad message holds up no other, and an outage costs little."""

import random
import time
from collections.abc import Callable, Collection, Hashable, Mapping
from typing import Generic, Protocol, TypeVar

from mailimmune.batches import batched
from mailimmune.durations import HOUR
from mailimmune.imap.failures import refusal
from mailimmune.imap.replies import Items

T = TypeVar("T")

# RFC 7162 section 4 asks clients to keep commands under 8,192 bytes, and a UID takes up to 11.
UIDS_PER_COMMAND = 700
_SAMPLES = 6  # if this many messages are each refused alone, the rest are not asked for now
_WITNESSES = 2
_FIRST_REST, _LONGEST_REST = 1, HOUR


class Rests:
    """A message that was refused is not asked for again at once, and each time its rest is twice as long."""

    def __init__(self) -> None:
        self._rests: dict[Hashable, tuple[float, float]] = {}  # when it ends, and its length

    def is_resting(self, key: Hashable) -> bool:
        return key in self._rests and time.monotonic() < self._rests[key][0]

    def begin(self, key: Hashable) -> None:
        seconds = min(self._rests[key][1] * 2, _LONGEST_REST) if key in self._rests else _FIRST_REST
        self._rests[key] = (time.monotonic() + seconds, seconds)


class Server(Protocol):
    rests: Rests

    def uids(self, folder: str, first: int, last: int) -> list[int]: ...

    def fetch_once(self, folder: str, uids: list[int], items: str) -> tuple[Mapping[int, Items], str | None]:
        """What was handed over, and the server's words if it refused the rest."""

    def oldest_uids(self, folder: str, count: int) -> list[int]: ...

    def filled_folders(self) -> list[str]: ...


class Fetch(Generic[T]):
    """`read` turns a message's items into a value, or into None if they are not all there."""

    def __init__(self, server: Server, folder: str, items: str, read: Callable[[Items], T | None]) -> None:
        self._server = server
        self._folder = folder
        self._items = items
        self._read = read
        self._found: dict[int, T] = {}

    def of(self, uids: Collection[int]) -> dict[int, T]:
        due = (uid for uid in uids if not self._server.rests.is_resting((self._folder, self._items, uid)))
        for batch in batched(sorted(due), UIDS_PER_COMMAND):
            if words := self._refusal(self._folder, batch):
                self._persist(batch, words)
        return dict(sorted(self._found.items()))

    def _persist(self, batch: list[int], words: str) -> None:
        # RFC 2180 4.1.2: a server may refuse only because another client has expunged some of them.
        present = set(self._server.uids(self._folder, batch[0], batch[-1]))
        owed = [uid for uid in batch if uid in present and uid not in self._found]
        # At random, so that bad messages cannot hide the same good ones every time.
        if not self._refuses_each(self._folder, random.sample(owed, min(len(owed), _SAMPLES))):
            self._halve(owed)
        elif owed and self._refuses_others(owed):
            raise refusal(words, passing=True)
        for uid in set(owed) - self._found.keys():
            self._server.rests.begin((self._folder, self._items, uid))

    def _halve(self, uids: list[int]) -> None:
        owed = [uid for uid in uids if uid not in self._found]
        for half in (owed[: len(owed) // 2], owed[len(owed) // 2 :]):
            if half and self._refusal(self._folder, half) and len(half) > 1:
                self._halve(half)

    def _refuses_others(self, refused: list[int]) -> bool:
        """If the server hands any other message over, it is not down."""
        folder = self._folder
        oldest = self._server.oldest_uids(folder, len(refused) + _SAMPLES)
        others = sorted(set(self._found or oldest) - set(refused))
        if not others and len(refused) <= _WITNESSES:  # a folder of just one or two bad messages
            folder = next((name for name in self._server.filled_folders() if name != folder), folder)
            others = self._server.oldest_uids(folder, _SAMPLES)
        return self._refuses_each(folder, random.sample(others, min(len(others), _WITNESSES)), keep=False)

    def _refuses_each(self, folder: str, uids: list[int], keep: bool = True) -> bool:
        return all(self._refusal(folder, [uid], keep) for uid in uids)

    def _refusal(self, folder: str, uids: list[int], keep: bool = True) -> str | None:
        fetched, words = self._server.fetch_once(folder, uids, self._items)
        usable = {uid: value for uid, items in fetched.items() if (value := self._read(items)) is not None}
        if keep:
            self._found |= usable
        return words or ("it sent no content" if len(usable) < len(fetched) else None)
