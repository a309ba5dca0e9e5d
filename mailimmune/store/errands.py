"""What is followed up over days: requests to unsubscribe, and questions that the user has sent."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select

from mailimmune.store.records import Departure, Progress, Question
from mailimmune.store.rows import Rows, delete_among
from mailimmune.store.tables import departures, questions

_OWED = select(departures).where(departures.c.progress == Progress.OWED)


class Departures(Rows[Departure]):
    table = departures

    def of(self, stream: int) -> Departure | None:
        return next(iter(self._where(departures.c.stream == stream)), None)

    def all(self) -> list[Departure]:
        return self._where(order=departures.c.time.desc())

    def owed(self) -> list[Departure]:
        return self._read(_OWED)

    def remove(self, message_ids: Iterable[int]) -> None:
        delete_among(self._connection, departures.c.message, message_ids)

    def expire(self, before: float) -> None:
        self._delete(departures.c.time < before)


class Questions(Rows[Question]):
    table = questions

    def all(self) -> list[Question]:
        return self._where(order=questions.c.time)

    def mark_told(self, message_ids: Iterable[int]) -> None:
        self.save([replace(each, told=True) for each in self._among(questions.c.message, message_ids)])

    def remove(self, message_ids: Iterable[int]) -> None:
        delete_among(self._connection, questions.c.message, message_ids)
