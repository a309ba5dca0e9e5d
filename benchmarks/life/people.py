"""Simulated people, who look at their mail three times a day and run no command."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from random import Random
from typing import Protocol

from benchmarks.life.generator import Delivery
from mailimmune.durations import DAY, HOUR
from mailimmune.policy.lessons import INBOX, LATER

HISTORY_DAYS, DAYS = 45, 21
START = 1_767_225_600  # midnight, UTC
LOOKS = (8 * HOUR, 13 * HOUR, 21 * HOUR)
TOPICS = ("Receipts", "Statements", "Travel")
HABITS = {
    "leaver": "Leaves everything in the inbox",
    "archiver": "Archives everything",
    "filer": "Files, and deletes junk",
}

RESCUED = 0.5
OPENS_UNWANTED = 0.08
OPENS = {"person": 0.97, "calendar": 0.95, "security": 0.7, "receipt": 0.75}
OPENS_OTHER_WANTED = 0.75


class Sorter(Protocol):
    def deliver(self, mail: Delivery) -> None: ...

    def sort(self, now: float) -> None:
        """Mail from before the first call is history."""

    def folder_of(self, mail: Delivery) -> str: ...

    def read(self, mail: Delivery) -> None: ...

    def drag(self, mail: Delivery, folder: str) -> None: ...


@dataclass
class Fate:
    mail: Delivery
    day: int
    landed: str  # where the person first found it
    follows_a_drag: bool
    filed: str | None = None  # the topic that it reached without their help


@dataclass
class Person:
    habit: str
    drags: int  # a day
    sorter: Sorter
    chance: Random
    fates: list[Fate] = field(default_factory=list)
    _dragged: set[str] = field(default_factory=set)

    def live(self, mail: Sequence[Delivery], history_days: int = HISTORY_DAYS) -> list[Fate]:
        waiting = [
            each for each in reversed(mail) if each.arrived >= START + (HISTORY_DAYS - history_days) * DAY
        ]
        for day in range(-history_days, DAYS):
            drags_left = self.drags if day >= 0 else 0
            if day == 0:
                self.sorter.sort(START + HISTORY_DAYS * DAY)
            for look in LOOKS:
                now, new = START + (HISTORY_DAYS + day) * DAY + look, []
                while waiting and waiting[-1].arrived <= now:
                    self.sorter.deliver(each := waiting.pop())
                    new += [] if each.sent else [each]
                drags_left -= self._look(new, day, now, drags_left)
        return self.fates

    def _look(self, new: list[Delivery], day: int, now: float, drags_left: int) -> int:
        sorter = self.sorter
        if day >= 0:
            sorter.sort(now)
        fates = [Fate(each, day, sorter.folder_of(each), each.stream in self._dragged) for each in new]
        junk = [fate.mail for fate in fates if fate.landed == INBOX and not fate.mail.wanted]
        dragged = self.chance.sample(junk, min(len(junk), drags_left))
        for mail in dragged:
            sorter.drag(mail, LATER)
            self._dragged.add(mail.stream)
        for fate in fates:
            if fate.mail.wanted and fate.landed == LATER and self.chance.random() < RESCUED:
                sorter.drag(fate.mail, INBOX)
        in_view = [fate for fate in fates if sorter.folder_of(fate.mail) != LATER]
        for fate in in_view:
            if self._opens(fate.mail):
                sorter.read(fate.mail)
        if day >= 0:
            sorter.sort(now + HOUR / 4)  # mail that waits to be read is filed now
            self.fates += fates
        for fate in in_view:
            fate.filed = folder if (folder := sorter.folder_of(fate.mail)) in TOPICS else None
            self._tidy(fate.mail, folder)
        return len(dragged)

    def _opens(self, mail: Delivery) -> bool:
        if self.habit == "archiver" or (self.habit == "filer" and mail.topic):
            return True
        return self.chance.random() < (
            OPENS.get(mail.kind, OPENS_OTHER_WANTED) if mail.wanted else OPENS_UNWANTED
        )

    def _tidy(self, mail: Delivery, folder: str) -> None:
        if self.habit == "archiver" and folder == INBOX:
            self.sorter.drag(mail, "Archive")
        elif self.habit == "filer":
            place = mail.topic or (INBOX if mail.wanted else "Trash")
            if place != folder:
                self.sorter.drag(mail, place)
