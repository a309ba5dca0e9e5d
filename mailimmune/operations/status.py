"""How a mailbox is doing, from its files alone."""

import time
from typing import Any

from mailimmune.antigen.wordnet import WORDNET_REMEDY, find_wordnet
from mailimmune.daemon.health import Health, read_health
from mailimmune.daemon.lock import is_running
from mailimmune.durations import DAY, HOUR, WEEK, spoken
from mailimmune.errors import StateError
from mailimmune.paths import database_path
from mailimmune.reports.decisions import listed
from mailimmune.reports.wording import iso_time
from mailimmune.store.activity import day_of
from mailimmune.store.controls import Fact
from mailimmune.store.database import NoStateError, Store, visit_store
from mailimmune.store.records import Tally

_RECENT_DECISIONS = 5
_TREND_WEEKS = 4
_REFUSAL_COUNTS = HOUR


def gather_status(name: str) -> dict[str, Any]:
    now, health, running = time.time(), read_health(name), is_running(name)
    figures = {**_counts(Tally("")), "cells": {"naive": 0, "memory": 0}, "genes": 0, "indexed": 0}
    figures |= {"paused": False, "brake": None, "held": 0, "trend": [], "recent": []}
    trouble = _sync_trouble(name, health, running, now)
    try:
        with visit_store(database_path(name)) as store:
            figures |= _figures(store, now)
            trouble = trouble or _sorting_trouble(name, store, now)
    except StateError as error:
        trouble = (error.problem, error.remedy)
    except NoStateError as error:
        trouble = trouble or (error.problem, error.remedy)
    problem, remedy = trouble or (None, None)
    wordnet = find_wordnet() is not None
    return {
        "name": name,
        "healthy": trouble is None,
        "problem": problem,
        "remedy": remedy,
        "running": running,
        "preview": health.preview,
        "last_sync": iso_time(health.synced_at),
        "seconds_since_sync": health.synced_at and round(now - health.synced_at),
        "wordnet": wordnet,
        "warnings": health.warnings + ([] if wordnet else [f"WordNet is missing. {WORDNET_REMEDY}"]),
        **figures,
    }


def _sync_trouble(name: str, health: Health, running: bool, now: float) -> tuple[str, str] | None:
    if health.problem:
        return health.problem, health.remedy
    if health.synced_at is None and running:
        return "It is still learning from the mail that was there.", "That takes up to a few minutes."
    if health.synced_at is None:
        return (
            "No sync is on record.",
            f"Start it with `mailimmune run {name}`.",
        )
    if health.synced_at > now + HOUR:
        return "The last sync is dated in the future.", "Check this machine's clock, and sync again."
    if now > health.recent_until:
        remedy = (
            "See its log."
            if running
            else f"It is not running. Start it: `mailimmune service install {name}`."
        )
        return f"The last sync was {spoken(now - health.synced_at)} ago.", remedy
    return None


def _sorting_trouble(name: str, store: Store, now: float) -> tuple[str, str] | None:
    if reason := store.facts[Fact.BRAKE]:
        remedy = f"Check `mailimmune log {name} --moved`, then release it with `mailimmune resume {name}`."
        return f"The brake has stopped sorting: {reason}.", remedy
    if (refusal := store.facts[Fact.REFUSAL]) and now - refusal["time"] < _REFUSAL_COUNTS:
        return refusal["text"], f"Then `mailimmune sweep {name}` sorts what stayed in the inbox."
    return None


def _counts(tally: Tally) -> dict[str, Any]:
    return {
        key: getattr(tally, key)
        for key in ("seen", "moved", "set_aside", "filed", "corrections", "reversals", "dragged_away")
    }


def _figures(store: Store, now: float) -> dict[str, Any]:
    ends = (now - weeks * WEEK for weeks in range(_TREND_WEEKS))
    weeks = [store.tallies.total(day_of(end - WEEK + DAY), day_of(end)) for end in ends]
    return {
        **_counts(store.tallies.total()),
        "cells": store.learned.cell_counts(),
        "genes": store.learned.gene_count(),
        "indexed": store.messages.count(),
        "paused": bool(store.facts[Fact.PAUSED_AT]),
        "brake": store.facts[Fact.BRAKE],
        "held": store.messages.count_unsorted(),
        "trend": [{"from": week.day, **_counts(week)} for week in weeks],
        "recent": listed(store, store.verdicts.newest(_RECENT_DECISIONS)),
    }
