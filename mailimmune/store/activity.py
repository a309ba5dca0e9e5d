"""What the daemon did and means to do: verdicts, the move journal and daily counts."""

from collections.abc import Collection, Iterable
from dataclasses import fields
from datetime import datetime

from sqlalchemy import bindparam, func, select

from mailimmune.store import tables
from mailimmune.store.index import mentions
from mailimmune.store.records import Move, Outcome, Tally, Verdict
from mailimmune.store.rows import Rows, delete_among
from mailimmune.store.tables import tallies, verdicts

_WAITING_AND_READ = (
    select(verdicts)
    .join(tables.messages, tables.messages.c.id == verdicts.c.message)
    .where(verdicts.c.outcome == Outcome.WAITING, tables.messages.c.read_at <= bindparam("before"))
)
_JOURNAL = select(tables.journal)


class Verdicts(Rows[Verdict]):
    table = verdicts

    def of(self, message_ids: Iterable[int]) -> dict[int, Verdict]:
        return {verdict.message: verdict for verdict in self._among(verdicts.c.message, message_ids)}

    def newest(
        self,
        limit: int | None = None,
        *,
        since: float = 0,
        outcomes: Collection[Outcome] = (),
        destination: str | None = None,
        words: str | None = None,
    ) -> list[Verdict]:
        query = select(verdicts).where(verdicts.c.time >= since)
        if outcomes:
            query = query.where(verdicts.c.outcome.in_(outcomes))
        if destination:
            query = query.where(func.casefold(verdicts.c.destination) == destination.casefold())
        if words:
            query = query.join(tables.messages, tables.messages.c.id == verdicts.c.message).where(
                mentions(words)
            )
        return self._read(query.order_by(verdicts.c.time.desc(), verdicts.c.message.desc()).limit(limit))

    def waiting_and_read(self, read_before: float) -> list[Verdict]:
        return self._read(_WAITING_AND_READ, before=read_before)

    def engine_moves(self, limit: int) -> list[tuple[float, bool]]:
        """When the engine last decided on new mail, and whether for a move; the oldest first."""
        query = select(verdicts.c.time, verdicts.c.by_engine & verdicts.c.destination.is_not(None))
        query = query.where(~verdicts.c.swept).order_by(verdicts.c.time.desc(), verdicts.c.message.desc())
        return [(time, moved) for time, moved in self._connection.execute(query.limit(limit))][::-1]

    def conclude(self, message_ids: Iterable[int], outcome: Outcome, *, among: Collection[Outcome]) -> None:
        changing = [verdict for verdict in self.of(message_ids).values() if verdict.outcome in among]
        for verdict in changing:
            verdict.outcome = outcome
        self.save(changing)

    def remove(self, message_ids: Iterable[int]) -> None:
        delete_among(self._connection, verdicts.c.message, message_ids)

    def expire(self, before: float, most: int) -> None:
        newest = select(verdicts.c.message).order_by(verdicts.c.time.desc()).limit(most)
        self._delete((verdicts.c.time < before) | verdicts.c.message.not_in(newest))


class Journal(Rows[Move]):
    table = tables.journal

    def pending(self) -> list[Move]:
        return self._read(_JOURNAL)

    def close(self, moves: Iterable[Move]) -> None:
        delete_among(self._connection, self.table.c.message, (move.message for move in moves))


class Tallies(Rows[Tally]):
    table = tallies

    def add(self, now: float, **counts: int) -> None:
        if any(counts.values()):
            tally = self._of_day(now)
            for name, count in counts.items():
                setattr(tally, name, getattr(tally, name) + count)
            self.save([tally])

    def note_population(self, now: float, naive: int, memory: int) -> None:
        tally = self._of_day(now)
        if (tally.naive, tally.memory) != (naive, memory):
            tally.naive, tally.memory = naive, memory
            self.save([tally])

    def days(self) -> list[Tally]:
        return self._where(order=tallies.c.day)

    def total(self, first_day: str = "", last_day: str = "9999") -> Tally:
        sums = (func.coalesce(func.sum(tallies.c[field.name]), 0) for field in fields(Tally)[1:])
        row = self._connection.execute(select(*sums).where(tallies.c.day.between(first_day, last_day))).one()
        return Tally(first_day, *row)

    def _of_day(self, now: float) -> Tally:
        day = day_of(now)
        return next(iter(self._among(tallies.c.day, [day])), Tally(day))


def day_of(time: float) -> str:
    return datetime.fromtimestamp(time).astimezone().date().isoformat()
