"""What became of recent messages: the evidence behind thresholds and suggestions."""

import json
from collections import Counter
from typing import NamedTuple

from mailimmune.policy.lessons import Evidence

# A few months of ordinary mail. Older outcomes describe cells that have since changed.
REMEMBERED = 3000


class Entry(NamedTuple):
    """A message's scores from before its lesson, and that lesson."""

    serial: int
    evidence: str
    weight: float
    wanted: bool | None
    topic: str | None
    taught_score: float
    habit_score: float
    guess: str | None
    topic_score: float
    precedent: str | None
    sender: str
    list_id: str
    stranger: bool  # the user had opened nothing from its sender
    kind: str = ""

    @property
    def ignored(self) -> bool:
        return self.evidence == Evidence.IGNORED

    @property
    def opened(self) -> bool:
        unseen = self.evidence in (Evidence.DELIVERED, Evidence.UNCHALLENGED)
        return self.evidence == Evidence.OPENED or (self.wanted is True and not unseen)


class Ledger:
    def __init__(self, saved: dict[int, str | None]) -> None:
        entries = {origin: Entry(*json.loads(row)) for origin, row in saved.items() if row}
        self.entries = dict(sorted(entries.items(), key=lambda item: item[1].serial))  # the oldest first
        self._opened = Counter(entry.sender for entry in entries.values() if entry.opened)
        self._changed: set[int] = set()

    def is_stranger(self, sender: str) -> bool:
        return sender not in self._opened

    def next_serial(self) -> int:
        return next(reversed(self.entries.values())).serial + 1 if self.entries else 0

    def put(self, origin: int, entry: Entry) -> None:
        self.remove(origin)
        if len(self.entries) >= REMEMBERED:
            self.remove(next(iter(self.entries)))
        self.entries[origin] = entry
        if entry.opened:
            self._opened[entry.sender] += 1
        self._changed.add(origin)

    def remove(self, origin: int) -> None:
        if entry := self.entries.pop(origin, None):
            self._changed.add(origin)
            if entry.opened:
                self._opened[entry.sender] -= 1
                if not self._opened[entry.sender]:
                    del self._opened[entry.sender]

    def take_changes(self) -> dict[int, str | None]:
        changed, self._changed = self._changed, set()
        return {key: json.dumps(self.entries[key]) if key in self.entries else None for key in changed}
