"""What has been done and learned in all: the figures of the HTML report, and the cells behind them."""

from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import Any

from mailimmune.batches import batched
from mailimmune.durations import DAY, WEEK
from mailimmune.errors import MailimmuneError
from mailimmune.reports.wording import message_fields
from mailimmune.store.activity import day_of
from mailimmune.store.database import Store
from mailimmune.store.records import Message, Outcome, Tally
from mailimmune.text import printable

_MOST_COLUMNS = 60
_TOP_SENDERS = 15


@dataclass(frozen=True)
class Chart:
    """Stacked columns."""

    title: str
    series: tuple[str, ...]
    columns: list[tuple[str, list[int]]]

    @property
    def highest(self) -> int:
        return max((sum(values) for _, values in self.columns), default=0)


@dataclass(frozen=True)
class Report:
    name: str
    written: str
    week: dict[str, int]
    totals: dict[str, int]
    charts: list[Chart]
    senders: list[tuple[str, int]]
    genes: dict[str, list[str]]


def gather_report(
    store: Store, name: str, later: str, genes: Mapping[str, Sequence[tuple[str, float]]], now: float
) -> Report:
    days = _every_day(store.tallies.days(), day_of(now))
    unit, length = next(
        (unit, length)
        for unit, length in (("day", 1), ("week", 7), ("30 days", 30), ("year", 365))
        if len(days) <= length * _MOST_COLUMNS
    )
    periods = list(batched(days, length))

    def summed(title: str, series: dict[str, Callable[[Tally], int]]) -> Chart:
        columns = [
            (period[0].day, [max(0, sum(map(of, period))) for of in series.values()]) for period in periods
        ]
        return Chart(f"{title}, per {unit}", tuple(series), columns)

    volume = {
        "filed": lambda t: t.filed,
        "set aside": lambda t: t.set_aside,
        "kept": lambda t: t.seen - t.moved,
    }
    corrections = {
        "dragged away": lambda t: t.dragged_away,
        "rescued": lambda t: t.reversals,
        "filed by hand": lambda t: t.corrections - t.reversals - t.dragged_away,
    }
    population = [(period[0].day, [period[-1].memory, period[-1].naive]) for period in periods]
    total, week = store.tallies.total(), store.tallies.total(day_of(now - WEEK + DAY))
    set_aside = store.verdicts.newest(outcomes=[Outcome.MOVED], destination=later)
    senders = Counter(m.sender for m in store.messages.get(v.message for v in set_aside).values() if m.sender)
    return Report(
        name,
        day_of(now),
        {
            "new messages": week.seen,
            "kept out of the inbox": week.moved,
            "you dragged away": week.dragged_away,
            "you rescued": week.reversals,
        },
        {
            "new messages": total.seen,
            "set aside": total.set_aside,
            "filed": total.filed,
            "corrections": total.corrections,
        },
        [
            summed("New mail", volume),
            summed("Corrections", corrections),
            Chart("Cells", ("memory", "naive"), population),
        ],
        [(printable(sender), count) for sender, count in senders.most_common(_TOP_SENDERS)],
        {folder: [printable(gene) for gene, _ in strongest] for folder, strongest in genes.items()},
    )


def _every_day(tallies: Sequence[Tally], today: str) -> list[Tally]:
    """Quiet days are filled in, with the population of the day before."""
    by_day = {tally.day: tally for tally in tallies}
    days: list[Tally] = []
    day = date.fromisoformat(min(by_day, default=today))
    while day.isoformat() <= today:
        tally = by_day.get(day.isoformat(), Tally(day.isoformat()))
        if days and not tally.naive + tally.memory:
            tally.naive, tally.memory = days[-1].naive, days[-1].memory
        days.append(tally)
        day += timedelta(days=1)
    return days


def gather_repertoire(
    store: Store,
    strongest: Mapping[str, Sequence[tuple[str, float]]],
    folder: str | None,
    gene: str,
    limit: int,
) -> dict[str, Any]:
    population = store.learned.population()
    if folder and folder not in population:
        raise MailimmuneError(
            f"There are no cells for {folder!r}.", f"There are for: {', '.join(population)}."
        )
    cells = store.learned.newest_cells(limit, folder)
    origins = store.messages.get(cell.origin for cell in cells if cell.origin)
    nobody = Message("", 0, None)
    return {
        "folders": [
            {"folder": name, **counts, "genes": [gene for gene, _ in strongest.get(name, ())]}
            for name, counts in population.items()
            if folder in (None, name)
        ],
        "cells": [
            {
                "for": cell.folder,
                "kind": "memory" if cell.memory else "naive",
                **message_fields(origins.get(cell.origin or 0, nobody)),
            }
            for cell in cells
        ],
        "library_size": store.learned.gene_count(),
        "library": [
            {"gene": name, "messages": count} for name, count in store.learned.commonest_genes(limit, gene)
        ],
    }
