"""What is followed up over days: requests to unsubscribe, and questions that the user has sent."""

from collections.abc import Iterable
from dataclasses import replace

from sqlalchemy import select

from mailimmune.store.records import Progress, Question, Unsubscription
from mailimmune.store.rows import Rows, delete_among
from mailimmune.store.tables import questions, unsubscriptions

_OWED = select(unsubscriptions).where(unsubscriptions.c.progress == Progress.OWED)


class Unsubscriptions(Rows[Unsubscription]):
    table = unsubscriptions

    def of(self, stream: int) -> Unsubscription | None:
        return next(iter(self._where(unsubscriptions.c.stream == stream)), None)

    def all(self) -> list[Unsubscription]:
        return self._where(order=unsubscriptions.c.time.desc())

    def owed(self) -> list[Unsubscription]:
        return self._read(_OWED)

    def remove(self, message_ids: Iterable[int]) -> None:
        delete_among(self._connection, unsubscriptions.c.message, message_ids)

    def expire(self, before: float) -> None:
        self._delete(unsubscriptions.c.time < before)


class Questions(Rows[Question]):
    table = questions

    def all(self) -> list[Question]:
        return self._where(order=questions.c.time)

    def mark_told(self, message_ids: Iterable[int]) -> None:
        self.save([replace(each, told=True) for each in self._among(questions.c.message, message_ids)])

    def remove(self, message_ids: Iterable[int]) -> None:
        delete_among(self._connection, questions.c.message, message_ids)
